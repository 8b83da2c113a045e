//! What the runtime must know of kernels and variables on any device.

use std::collections::BTreeSet;

use kport_ir::{Evaluator, Expr, ExprKind, FunctionId, GlobalId, Kind, Module, Storage, Type, walk_exprs};

use crate::{DeviceCode, Ir, Kernel, Options, Parameter, Passed, Variable};

impl DeviceCode {
    /// `named` are the variables that host code names. This also numbers the variables of `ir`.
    pub fn describe<'a>(ir: &mut Ir, named: impl IntoIterator<Item = (&'a str, &'a Expr)>) -> Self {
        let mut variables = Vec::new();
        for (name, value) in named {
            let id = if let ExprKind::Global(id) = value.kind { Some(id) } else { None };
            // A variable that became a constant still has a copy for the host to read.
            let initializer = id.map_or(Some(value), |id| ir.module[id].initializer.as_ref());
            variables.push(variable(&ir.module, name, &value.ty, initializer));
            ir.variables.push(id);
        }
        let mut kernels = Vec::new();
        for &id in &ir.kernels {
            let (module, mut used) = (&ir.module, Vec::new());
            for global in globals_of(module, id) {
                let is_symbol =
                    matches!(module[global].storage, Storage::ConstantSymbol | Storage::DeviceSymbol);
                if !is_symbol || runtime_buffer(module, global).is_some() {
                    continue;
                }
                used.push(ir.variables.iter().position(|known| *known == Some(global)).unwrap_or_else(
                    || {
                        let found = &module[global];
                        variables.push(variable(
                            module,
                            &found.identity.name,
                            &found.ty,
                            found.initializer.as_ref(),
                        ));
                        ir.variables.push(Some(global));
                        variables.len() - 1
                    },
                ));
            }
            let children = used.iter().copied().find(|&index| variables[index].name == "__kp_children");
            kernels.push(Kernel { children, ..kernel(module, id, used) });
        }
        DeviceCode {
            options: Options::default(),
            variables,
            kernels,
            ir: crate::encode(ir),
            native: Default::default(),
        }
    }
}

impl Ir {
    /// What the runtime passes for a variable that kernels take as an argument.
    pub fn passed(&self, global: GlobalId) -> Passed {
        runtime_buffer(&self.module, global).unwrap_or_else(|| {
            let index = self.variables.iter().position(|known| *known == Some(global));
            Passed::Variable(index.expect("each variable of a kernel was numbered when the file was built"))
        })
    }
}

/// The two variables of `program.h` for which the runtime has buffers.
fn runtime_buffer(module: &Module, global: GlobalId) -> Option<Passed> {
    match module[global].identity.name.as_str() {
        "__kp_report" => Some(Passed::Report),
        "__kp_heap" => Some(Passed::Heap),
        _ => None,
    }
}

fn variable(module: &Module, name: &str, ty: &Type, value: Option<&Expr>) -> Variable {
    let (bytes, mut initial) = (module.size_of(ty) as usize, Vec::new());
    if let Some(datum) = value.and_then(|value| Evaluator::new(module).evaluate(value)) {
        initial.resize(bytes, 0);
        datum.write(ty, module, &mut initial);
        initial.truncate(initial.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    }
    Variable { name: name.into(), bytes, initial, is_managed: false }
}

fn kernel(module: &Module, id: FunctionId, variables: Vec<usize>) -> Kernel {
    let kernel = module[id].kernel.as_ref().expect("the function is a kernel");
    let parameters = module[id].parameters().iter().map(|parameter| {
        let is_pointer = parameter.ty.pointee().is_some();
        let pointer_offsets = if is_pointer { Vec::new() } else { pointer_offsets(module, &parameter.ty) };
        Parameter { bytes: module.size_of(&parameter.ty) as usize, is_pointer, pointer_offsets }
    });
    let used = globals_of(module, id);
    let globals = used.iter().map(|&id| &module[id]);
    let shared = globals.filter(|global| global.storage == Storage::Shared && !global.identity.builtin);
    Kernel {
        key: String::new(),
        source_name: kernel.source_name.clone(),
        parameters: parameters.collect(),
        max_threads: kernel.max_threads.map(|threads| threads as usize),
        shared_bytes: shared.map(|global| module.size_of(&global.ty) as usize).sum(),
        variables,
        recurses: recurses(module, id),
        children: None,
        child_number: kernel.child_number,
        syncs_grid: used.iter().any(|&global| module[global].identity.name == "__kp_grid_arrivals"),
        allocates: used.iter().any(|&global| runtime_buffer(module, global) == Some(Passed::Heap)),
    }
}

/// Callees come before their callers, unless they are on a cycle.
fn recurses(module: &Module, kernel: FunctionId) -> bool {
    let mut earlier = BTreeSet::new();
    module.reachable([kernel]).into_iter().any(|id| {
        let calls_back = module[id].calls().iter().any(|(callee, _)| !earlier.contains(callee));
        earlier.insert(id);
        calls_back
    })
}

pub(crate) fn globals_of(module: &Module, kernel: FunctionId) -> BTreeSet<GlobalId> {
    let mut used = BTreeSet::new();
    for function in module.reachable([kernel]) {
        walk_exprs(module[function].statements(), &mut |expr| {
            used.extend(if let ExprKind::Global(id) = expr.kind { Some(id) } else { None })
        });
    }
    used
}

fn pointer_offsets(module: &Module, ty: &Type) -> Vec<usize> {
    let shifted =
        |ty: &Type, by: u64| pointer_offsets(module, ty).into_iter().map(move |offset| offset + by as usize);
    match &ty.kind {
        Kind::Pointer(..) => vec![0],
        _ if !module.stores_pointer(ty) => Vec::new(),
        Kind::Array(element, length) => {
            (0..length.value).flat_map(|index| shifted(element, index * module.size_of(element))).collect()
        }
        // A union may hold a number where it could hold a pointer.
        Kind::Record(id) if !module[*id].is_union => {
            module[*id].fields.iter().flat_map(|field| shifted(&field.ty, field.offset)).collect()
        }
        _ => Vec::new(),
    }
}
