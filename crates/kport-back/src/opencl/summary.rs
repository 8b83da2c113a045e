//! Describes a kernel for the manifest.

use kport_ir::*;

use super::function::{DYNAMIC_SHARED_TYPE, is_symbol};
use crate::Printer;
use crate::inventory::Definition;
use crate::types::with_bools_as_bytes;
use crate::{Parameter, ParameterKind};

impl Printer<'_> {
    pub(crate) fn summary(&self, id: FunctionId) -> crate::Kernel {
        let (module, function) = (self.module, &self.module[id]);
        let kernel = function.kernel.as_ref().expect("only kernels are summarised");
        let mut parameters: Vec<_> =
            function.parameters().iter().map(|parameter| self.own_parameter(parameter)).collect();
        let dynamic_shared =
            !self.kernel_variables(id, |storage| storage == Storage::DynamicShared).is_empty();
        if dynamic_shared {
            let name = "kp_dynamic_shared".into();
            parameters.push(Parameter {
                name,
                kind: ParameterKind::DynamicShared,
                ty: DYNAMIC_SHARED_TYPE.into(),
                size: None,
                initial: None,
            });
        }
        parameters.extend(
            self.kernel_variables(id, is_symbol).into_iter().map(|symbol| self.symbol_parameter(symbol)),
        );

        let callees = module.reachable([id]);
        let mut is_refused_elsewhere = false;
        callees.iter().for_each(|&callee| {
            walk_stmts(module[callee].statements(), &mut |stmt| {
                is_refused_elsewhere |= matches!(stmt, Stmt::Refusal(_))
            })
        });
        let needs = [
            (
                "warps",
                callees.iter().any(|&callee| module[callee].intrinsic == Some(Intrinsic::WarpExchange)),
            ),
            ("divergent-barriers", kernel.has_divergent_barriers),
            ("nvidia-ptx", is_refused_elsewhere),
        ];
        crate::Kernel {
            name: self.name_of(Definition::Function(id)).into(),
            source_name: kernel.source_name.clone(),
            parameters,
            dynamic_shared,
            local_memory_bytes: self
                .kernel_variables(id, |storage| storage == Storage::Shared)
                .iter()
                .map(|&shared| module.size_of(&module[shared].ty))
                .sum(),
            max_threads: kernel.max_threads,
            extensions: self.inventory.extensions(module, &[id]),
            needs: needs.into_iter().filter(|(_, is_needed)| *is_needed).map(|(need, _)| need).collect(),
        }
    }

    fn own_parameter(&self, parameter: &Local) -> Parameter {
        let is_buffer = parameter.ty.pointee().is_some();
        Parameter {
            name: parameter.name.to_string(),
            kind: if is_buffer { ParameterKind::Buffer } else { ParameterKind::Value },
            ty: self.type_name(&with_bools_as_bytes(&parameter.ty)),
            size: (!is_buffer).then(|| self.module.size_of(&parameter.ty)),
            initial: None,
        }
    }

    fn symbol_parameter(&self, id: GlobalId) -> Parameter {
        let (global, size) = (&self.module[id], self.module.size_of(&self.module[id].ty));
        let initial = global
            .initializer
            .as_ref()
            .and_then(|value| Evaluator::new(self.module).evaluate(value))
            .and_then(|datum| {
                let mut bytes = vec![0; size as usize];
                datum.write(&global.ty, self.module, &mut bytes);
                bytes
                    .iter()
                    .any(|&byte| byte != 0)
                    .then(|| bytes.iter().map(|byte| format!("{byte:02x}")).collect())
            });
        Parameter {
            name: global.identity.name.to_string(),
            kind: ParameterKind::Symbol,
            ty: self.type_name(&self.pointer_to(id)),
            size: Some(size),
            initial,
        }
    }
}
