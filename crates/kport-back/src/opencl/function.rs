//! Functions and kernels, with the parameters that stand in for shared variables and symbols.

use kport_ir::*;

use crate::Printer;
use crate::inventory::Definition;
use crate::names::{Scopes, Variable};
use crate::types::{aligned, with_bools_as_bytes};

const SIGNATURE_WIDTH: usize = 110;
/// NVIDIA aligns a `__local` argument as its element type, and CUDA promises 16 bytes.
pub const DYNAMIC_SHARED_TYPE: &str = "__local uint4 *";
impl Printer<'_> {
    pub(crate) fn function(&mut self, id: FunctionId) {
        let function = &self.module[id];
        self.blank_line();
        self.comments(&function.identity.comments);
        if let Some(threads) = function.kernel.as_ref().and_then(|kernel| kernel.max_threads) {
            self.line(&format!("// __launch_bounds__: at most {threads} work-items in a group."));
        }
        let Some((kernel, other)) = function.kernel.as_ref().and_then(|it| Some((it, it.other_body()?)))
        else {
            return self.body(id, id);
        };
        let (test, reason) = match (kernel.without_ptx, self.hints.single_barrier_choice()) {
            (Some(_), _) => (
                self.if_ptx(true),
                "// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.",
            ),
            (None, [test, reason]) => (test.into(), reason),
        };
        self.line(&test);
        self.body(id, id);
        self.line("#else");
        self.line(reason);
        self.body(id, other);
        self.line("#endif");
    }

    /// The pointer through which a function reaches a variable that it does not own.
    pub(crate) fn pointer_to(&self, id: GlobalId) -> Type {
        let global = &self.module[id];
        global.ty.element().unwrap_or(&global.ty).clone().pointer_in(global.storage.space())
    }

    /// The variables of one storage class that a kernel uses on any device, in the order of their declaration.
    pub(crate) fn kernel_variables(
        &self,
        kernel: FunctionId,
        is_wanted: fn(Storage) -> bool,
    ) -> Vec<GlobalId> {
        let bodies = self.module.with_other_bodies(&[kernel]);
        let mut used: Vec<_> = bodies
            .iter()
            .flat_map(|body| &self.inventory.passed[body])
            .copied()
            .filter(|&id| is_wanted(self.module[id].storage))
            .collect();
        used.sort_by_key(|&id| (self.module[id].identity.at, id));
        used.dedup();
        used
    }

    /// Prints the function `named` with the body of `id`.
    fn body(&mut self, named: FunctionId, id: FunctionId) {
        let (module, function) = (self.module, &self.module[id]);
        (self.current, self.scopes) = (Some(id), Scopes::default());
        let wrapper = function.kernel.as_ref().and_then(|_| self.hints.shared_wrapper(named));
        self.owns_shared = function.kernel.is_some() && wrapper.is_none();
        self.shared_wrapper = wrapper.map_or("", |(name, _)| name);
        let mut parameters = Vec::new();
        for (index, parameter) in function.parameters().iter().enumerate() {
            let name =
                self.scopes.declare(Variable::Local(LocalId(index as u32)), &parameter.name, &self.names);
            let ty = if function.kernel.is_some() {
                with_bools_as_bytes(&parameter.ty)
            } else {
                parameter.ty.clone()
            };
            parameters.push(self.declarator(&ty, &name, Spaces::PRIVATE));
        }
        let mut passed: Vec<_> = self.inventory.passed[&id].iter().copied().collect();
        if function.kernel.is_some() {
            if !self.kernel_variables(named, |storage| storage == Storage::DynamicShared).is_empty() {
                parameters.push(format!(
                    "{DYNAMIC_SHARED_TYPE}{}",
                    self.scopes.declare(Variable::DynamicShared, "kp_dynamic_shared", &self.names)
                ));
            }
            passed = self.kernel_variables(named, is_symbol);
        }
        for global in passed {
            let name = self.scopes.declare_global(global, module, &self.names);
            parameters.push(self.declarator(&self.pointer_to(global), &name, Spaces::PRIVATE));
        }
        if function.kernel.is_some() {
            self.lines(&self.hints.before_kernel(id));
        }
        self.add_offset_parameters(id, &mut parameters);
        self.signature(named, &parameters);
        self.apply_offsets(id);
        if function.kernel.is_some() {
            self.hoisted_shared(id);
        }
        self.lines(self.hints.at_kernel_start(id));
        self.block(function.statements());
        self.line("}");
    }

    fn signature(&mut self, id: FunctionId, parameters: &[String]) {
        let function = &self.module[id];
        // LLVM may move a kernel's `__local` variable into a static function, where drivers do not expect one.
        let may_take_local = !self.inventory.passed[&id].is_empty()
            || function.parameters().iter().any(|parameter| self.module.stores_pointer(&parameter.ty));
        let prefix = match (&function.kernel, function.force_inline || function.identity.builtin) {
            (Some(_), _) => "__kernel ",
            (None, _) if function.always_inline => "__attribute__((always_inline)) ",
            _ if may_take_local => "",
            (None, true) => "static inline ",
            (None, false) => "static ",
        };
        let numbered: Vec<_> =
            parameters.iter().cloned().enumerate().map(|(index, text)| (Some(index), text)).collect();
        self.signature_line(id, prefix, "", &numbered);
    }

    /// Each parameter comes with its place in the source, which its comments follow.
    pub(crate) fn signature_line(
        &mut self,
        id: FunctionId,
        prefix: &str,
        before_name: &str,
        numbered: &[(Option<usize>, String)],
    ) {
        let function = &self.module[id];
        let parameters: Vec<_> = numbered.iter().map(|(_, text)| text.as_str()).collect();
        let spell = |list: String| {
            format!(
                "{prefix}{} {{",
                self.declarator(
                    &function.result,
                    &format!("{before_name}{}({list})", self.name_of(Definition::Function(id))),
                    Spaces::PRIVATE
                )
            )
        };
        let mut text = spell(if parameters.is_empty() { "void".into() } else { parameters.join(", ") });
        let is_commented = !function.parameter_comments.is_empty();
        if is_commented || text.len() > SIGNATURE_WIDTH && !parameters.is_empty() {
            let mut list = String::new();
            for (index, parameter) in parameters.iter().enumerate() {
                list += &format!("\n    {parameter}{}", if index + 1 < parameters.len() { "," } else { "" });
                let comments = function
                    .parameter_comments
                    .iter()
                    .filter(|(owner, _)| Some(owner.index()) == numbered[index].0);
                for (_, comment) in comments {
                    let follows_line_comment =
                        list.rsplit('\n').next().is_some_and(|line| line.contains("//"));
                    list.extend([
                        if follows_line_comment { "\n    " } else { " " },
                        &crate::harmless(comment),
                    ]);
                }
            }
            text = spell(list + if is_commented { "\n" } else { "" });
        }
        self.line(&text);
    }

    /// OpenCL allows local memory only in a kernel's outermost block.
    fn hoisted_shared(&mut self, id: FunctionId) {
        let in_place = |global: &GlobalId| {
            self.module[id]
                .statements()
                .iter()
                .any(|stmt| matches!(stmt, Stmt::Shared(declared) if declared == global))
        };
        let hoisted: Vec<_> = self.inventory.passed[&id]
            .iter()
            .copied()
            .filter(|global| !is_symbol(self.module[*global].storage) && !in_place(global))
            .collect();
        self.depth += 1;
        for global in hoisted {
            self.comments(&self.module[global].identity.comments);
            self.shared(global);
        }
        self.depth -= 1;
    }

    pub(crate) fn shared_in_place(&mut self, id: GlobalId) {
        let is_used = self.current.is_some_and(|function| self.inventory.passed[&function].contains(&id));
        if is_used && self.scopes.name(Variable::Global(id)).is_none() {
            self.shared(id);
        }
    }

    pub(crate) fn define_shared_wrapper(&mut self, kernels: &[FunctionId]) {
        let uses_shared =
            |kernel: &&FunctionId| !self.kernel_variables(**kernel, |storage| !is_symbol(storage)).is_empty();
        let wrappers =
            kernels.iter().filter(uses_shared).filter_map(|&kernel| self.hints.shared_wrapper(kernel));
        for (_, definition) in std::collections::BTreeMap::from_iter(wrappers) {
            self.lines(definition);
            self.blank_line();
        }
    }

    pub(crate) fn define_load_wrapper(&mut self) {
        if let lines @ [_, ..] = self.hints.load_wrapper_definition() {
            self.lines(lines);
            self.blank_line();
        }
    }

    /// Whether the printed code calls such a function.
    pub(crate) fn calls_any(&self, is_wanted: impl Fn(&Function) -> bool) -> bool {
        let mut calls = self.inventory.functions.iter().flat_map(|&id| self.module[id].calls());
        calls.any(|(callee, _)| is_wanted(&self.module[callee]))
    }

    fn shared(&mut self, id: GlobalId) {
        if self.names.is_cuda() {
            return self.cuda_shared(id);
        }
        let (global, name) = (&self.module[id], self.scopes.declare_global(id, self.module, &self.names));
        if !self.owns_shared {
            let pointer = self.pointer_to(id);
            let address = if global.storage == Storage::DynamicShared {
                format!("({}){}", self.type_name(&pointer), self.variable(Variable::DynamicShared))
            } else {
                let storage = self.scopes.declare(Variable::Storage, &format!("{name}_storage"), &self.names);
                self.line(&format!(
                    "{}{};",
                    self.declarator(&global.ty, &storage, Spaces::LOCAL),
                    aligned(global.alignment)
                ));
                format!("{}{storage}", if global.ty.is_array() { "" } else { "&" })
            };
            return self.line(&format!(
                "{} = {}({address});",
                self.declarator(&pointer, &name, Spaces::PRIVATE),
                self.shared_wrapper
            ));
        }
        self.line(&if global.storage == Storage::DynamicShared {
            let pointer = self.pointer_to(id);
            format!(
                "{} = ({}){};",
                self.declarator(&pointer, &name, Spaces::PRIVATE),
                self.type_name(&pointer),
                self.variable(Variable::DynamicShared)
            )
        } else {
            format!("{}{};", self.declarator(&global.ty, &name, Spaces::LOCAL), aligned(global.alignment))
        });
    }
}

pub fn is_symbol(storage: Storage) -> bool {
    matches!(storage, Storage::ConstantSymbol | Storage::DeviceSymbol)
}
