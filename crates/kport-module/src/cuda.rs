//! A file's kernels as CUDA. They share one binary, as under nvcc, since they share `__constant__` variables.

use kport_back::cuda::program::{self, PRELUDE, Variables};
use kport_ir::{Expr, ExprKind, FunctionId, Global, GlobalId, Module, Spaces, Storage, walk_exprs_mut};

use crate::{DeviceCode, Ir, Options, Passed};

pub struct CudaFile {
    pub source: String,
    /// The name of each kernel in the binary.
    pub entries: Vec<String>,
    pub variables: Vec<CudaVariable>,
}

pub struct CudaVariable {
    /// In the binary.
    pub name: String,
    pub stands_for: Passed,
    /// It holds the address of memory that lies outside the binary, rather than the value.
    pub is_address: bool,
}

impl DeviceCode {
    pub fn cuda(&self) -> Result<CudaFile, String> {
        self.with_ir(|mut ir| {
            ir.order_lock_step(&ir.kernels.clone());
            let is_outside = |id: &GlobalId| match ir.module[*id].identity.name.as_str() {
                "__kp_heap" => true,
                _ => self
                    .variables
                    .iter()
                    .zip(&ir.variables)
                    .any(|(it, known)| it.is_managed && *known == Some(*id)),
            };
            let outside =
                Vec::from_iter((0..ir.module.globals.len() as u32).map(GlobalId).filter(is_outside));
            let mut meanings = Vec::from_iter(outside.iter().map(|&id| (id, ir.passed(id))));
            for (id, _) in &mut meanings {
                *id = reach_through_pointer(&mut ir.module, *id);
            }
            let printed = program::print(&mut ir.module, &ir.kernels, Variables::Defined);
            let variables = printed.variables.into_iter().map(|(id, name)| {
                let pointee = meanings.iter().find(|(pointer, _)| *pointer == id).map(|(_, passed)| *passed);
                CudaVariable {
                    name,
                    stands_for: pointee.unwrap_or_else(|| ir.passed(id)),
                    is_address: pointee.is_some(),
                }
            });
            let source = format!("{PRELUDE}{}", printed.source);
            Ok(CudaFile { source, entries: printed.entries, variables: variables.collect() })
        })
    }
}

impl Ir {
    pub(crate) fn order_lock_step(&mut self, kernels: &[FunctionId]) {
        let relies =
            |id: &FunctionId| self.module[*id].kernel.as_ref().is_some_and(|it| it.relies_on_lock_step);
        let kernels = Vec::from_iter(kernels.iter().copied().filter(relies));
        // The simulation cannot follow recursion as it was written.
        kport_passes::recursion::run(&mut self.module, &kernels, self.too_deep);
        kport_passes::order_lock_step(&mut self.module, &kernels, &self.helpers);
    }
}

impl Options {
    pub fn for_nvrtc(&self) -> Vec<String> {
        let chosen = [(self.flushes_denormals, "--ftz=true"), (self.keeps_products, "--fmad=false")];
        let chosen = chosen.into_iter().filter(|(is_set, _)| *is_set).map(|(_, option)| option);
        ["-w", "--std=c++17", "-DKP_RECURSION_DEPTH=128"]
            .into_iter()
            .chain(chosen)
            .map(String::from)
            .chain(self.nvrtc.clone())
            .collect()
    }
}

/// Replaces each use of a variable with one of what a new `__constant__` pointer points to, and gives that pointer.
fn reach_through_pointer(module: &mut Module, variable: GlobalId) -> GlobalId {
    let ty = module[variable].ty.clone().pointer_in(Spaces::GLOBAL);
    let pointer = module.add_global(Global {
        identity: module[variable].identity.clone(),
        ty: ty.clone(),
        storage: Storage::ConstantSymbol,
        initializer: None,
        alignment: None,
    });
    for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        walk_exprs_mut(body, &mut |expr| {
            if matches!(expr.kind, ExprKind::Global(id) if id == variable) {
                expr.kind = ExprKind::Deref(Expr::new(ExprKind::Global(pointer), ty.clone(), expr.at).into());
            }
        });
    }
    pointer
}
