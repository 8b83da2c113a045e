//! Functions and kernels. A kernel's `__local` parameters become parts of dynamic shared memory.

use kport_ir::*;

use crate::Printer;
use crate::inventory::Definition;
use crate::names::{Scopes, Variable};
use crate::types::aligned;
use crate::{Parameter, ParameterKind};
use kport_ir::opencl::{Entry, SAMPLER, image_name};

fn points_into(ty: &Type, space: Space) -> bool {
    ty.pointee().is_some_and(|pointee| pointee.qualifiers().space == Some(space))
}

fn offset_name(parameter: &Local) -> String {
    format!("{}_offset", parameter.name)
}

impl Printer<'_> {
    pub(super) fn cuda_function(&mut self, id: FunctionId, entry: Option<&Entry>) {
        let function = &self.module[id];
        self.blank_line();
        self.comments(&function.identity.comments);
        (self.current, self.scopes) = (Some(id), Scopes::default());
        let (mut parameters, mut carved) = (Vec::new(), Vec::new());
        for (index, parameter) in function.parameters().iter().enumerate() {
            let name =
                self.scopes.declare(Variable::Local(LocalId(index as u32)), &parameter.name, &self.names);
            if entry.is_some() && points_into(&parameter.ty, Space::Local) {
                carved.push((name, parameter));
                continue;
            }
            // Nothing writes constant memory, so its loads may take the read-only cache.
            let is_restrict = entry.is_some() && points_into(&parameter.ty, Space::Constant);
            let ty = parameter.ty.qualified(Qualifiers { is_restrict, ..Qualifiers::default() });
            parameters.push((Some(index), self.cuda_declarator(&ty, &name)));
        }
        let mut prologue = Vec::new();
        for (position, (name, parameter)) in carved.into_iter().enumerate() {
            let mut start = String::from("kp_shared");
            if position == 0 {
                prologue.push("extern __shared__ __align__(128) unsigned char kp_shared[];".into());
            } else {
                let offset = self.scopes.declare(Variable::Storage, &offset_name(parameter), &self.names);
                parameters.push((None, format!("unsigned {offset}")));
                start = format!("(kp_shared + {offset})");
            }
            prologue.push(format!(
                "{} = ({}){start};",
                self.cuda_declarator(&parameter.ty, &name),
                self.type_name(&parameter.ty)
            ));
        }
        let prefix = match entry {
            Some(_) => "extern \"C\" __global__ ",
            None => "__device__ inline ",
        };
        let sizes = entry.iter().flat_map(|entry| &entry.group_size).map(|(_, size)| size.clone());
        let bound = sizes.reduce(|product, size| product.binary(BinaryOp::Multiply, size));
        let bound =
            bound.map_or_else(String::new, |bound| format!("__launch_bounds__({}) ", self.expr(&bound)));
        self.signature_line(id, prefix, &bound, &parameters);
        self.depth += 1;
        prologue.iter().for_each(|line| self.line(line));
        self.depth -= 1;
        self.block(function.statements());
        self.line("}");
    }

    pub(crate) fn cuda_shared(&mut self, id: GlobalId) {
        let (global, name) = (&self.module[id], self.scopes.declare_global(id, self.module, &self.names));
        self.line(&format!(
            "__shared__ {}{};",
            self.cuda_declarator(&global.ty.with_const(false), &name),
            aligned(global.alignment)
        ));
    }

    pub(super) fn cuda_summary(&self, entry: &Entry) -> crate::Kernel {
        let (module, function) = (self.module, &self.module[entry.id]);
        let kernel = function.kernel.as_ref().expect("only kernels are summarised");
        let (local, own): (Vec<_>, Vec<_>) =
            function.parameters().iter().partition(|parameter| points_into(&parameter.ty, Space::Local));
        let own = own.into_iter().map(|Local { name, ty, .. }| {
            let kind = match ty.pointee() {
                Some(_) => ParameterKind::Buffer,
                None if image_name(module, ty).is_some() => ParameterKind::Image,
                None if ty.kind == SAMPLER => ParameterKind::Sampler,
                None => ParameterKind::Value,
            };
            let size = (kind != ParameterKind::Buffer).then(|| module.size_of(ty));
            Parameter { name: name.to_string(), kind, ty: self.type_name(ty), size, initial: None }
        });
        let offsets = local.iter().skip(1).map(|parameter| Parameter {
            name: offset_name(parameter),
            kind: ParameterKind::SharedOffset,
            ty: "unsigned".into(),
            size: Some(4),
            initial: None,
        });
        crate::Kernel {
            name: self.name_of(Definition::Function(entry.id)).into(),
            source_name: kernel.source_name.clone(),
            parameters: own.chain(offsets).collect(),
            dynamic_shared: !local.is_empty(),
            local_memory_bytes: self.inventory.passed[&entry.id]
                .iter()
                .map(|&shared| module.size_of(&module[shared].ty))
                .sum(),
            max_threads: kernel.max_threads,
            extensions: Vec::new(),
            needs: Vec::new(),
        }
    }
}
