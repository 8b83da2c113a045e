//! One kernel as OpenCL C, so that a device builds only what is launched.

use kport_ir::{ExprKind, FunctionId, GlobalId, Module, Spaces, Storage, Type, walk_exprs};
use kport_passes::{Ptx, Target};
use kport_syntax::Diagnostic;

use crate::describe::globals_of;
use crate::{DeviceCode, Ir, Options, Passed};

/// The `__constant` arguments that every OpenCL device allows.
const MAX_CONSTANT_ARGUMENTS: usize = 8;

pub struct KernelSource {
    /// With `KP_OFFSETS` defined it takes one more argument for each pointer: the bytes to add to it if that macro is
    /// 1, or its whole address if `KP_ADDRESS_` and the pointer's index is defined. If it recurses, it needs
    /// [`crate::DEPTH_MACRO`].
    pub source: String,
    pub signature: Signature,
    pub extensions: Vec<&'static str>,
    pub(crate) parameter_names: Vec<String>,
}

/// How a printed kernel is launched.
#[derive(Clone, Default)]
pub struct Signature {
    /// Its name in the binary.
    pub entry: String,
    pub passed: Vec<Passed>,
    /// It may reach memory that no argument points to.
    pub follows_pointers: bool,
}

impl DeviceCode {
    pub fn opencl(&self, kernel: usize, target: Target) -> Result<KernelSource, String> {
        self.with_ir(|mut ir| {
            let id = ir.legalize(&[ir.kernels[kernel]], target)?[0];
            Ok(ir.print_opencl(id, target, &self.options))
        })
    }
}

impl Options {
    pub fn for_opencl(&self) -> &'static [&'static str] {
        if self.flushes_denormals { &["-cl-denorms-are-zero"] } else { &[] }
    }

    pub(crate) fn opencl_pragma(&self) -> &'static str {
        if self.keeps_products { "#pragma OPENCL FP_CONTRACT OFF\n" } else { "" }
    }
}

impl Ir {
    /// Finds, while the source is at hand to point into, the kernels that some OpenCL device could not run. It also
    /// notes which kernels rely on lock-step, so that the others need not be simulated again for CUDA.
    pub fn check(&mut self) -> Result<(), Vec<Diagnostic>> {
        let mut trial = self.clone();
        for (&id, legal) in self.kernels.iter().zip(trial.legalize(&self.kernels, Target::RUNTIME)?) {
            self.module.kernel_mut(id).relies_on_lock_step =
                trial.module.kernel_mut(legal).relies_on_lock_step;
        }
        Ok(())
    }

    pub(crate) fn legalize(
        &mut self,
        kernels: &[FunctionId],
        target: Target,
    ) -> Result<Vec<FunctionId>, Vec<Diagnostic>> {
        let module = &mut self.module;
        kernels.iter().for_each(|&kernel| limit_constant_arguments(module, kernel));
        // Nothing overrides a macro once a program is built.
        module.constants.iter_mut().for_each(|constant| constant.pinned = true);
        kport_passes::recursion::run(module, kernels, self.too_deep);
        if target.ptx != Ptx::Yes {
            kernels.iter().for_each(|&kernel| kport_passes::stopping::run(module, kernel, self.stop));
        }
        let (kernels, failures) =
            kport_passes::cuda_to_opencl(module, kernels.into(), &self.helpers, &target);
        for body in module.with_other_bodies(&kernels) {
            // An offset may be added to each.
            let count = module[body].parameter_count;
            let parameters = module[body].locals[..count].iter_mut();
            parameters.for_each(|parameter| parameter.ty = parameter.ty.with_const(false));
        }
        if failures.is_empty() { Ok(kernels) } else { Err(failures) }
    }

    pub(crate) fn print_opencl(&self, id: FunctionId, target: Target, options: &Options) -> KernelSource {
        let kport_back::program::Printed { source, summary, passed, parameter_names } =
            kport_back::program::print(&self.module, id, target);
        let shared = summary.dynamic_shared.then_some(Passed::DynamicShared);
        let signature = Signature {
            entry: summary.name,
            passed: shared.into_iter().chain(passed.iter().map(|&global| self.passed(global))).collect(),
            follows_pointers: follows_pointers(&self.module, id, &passed),
        };
        let source = format!("{}{source}", options.opencl_pragma());
        KernelSource { source, signature, extensions: summary.extensions, parameter_names }
    }
}

fn limit_constant_arguments(module: &mut Module, kernel: FunctionId) {
    let mut constants = Vec::from_iter(globals_of(module, kernel));
    constants.retain(|&id| module[id].storage == Storage::ConstantSymbol);
    // Drivers count the program's own tables as one more.
    for id in constants.into_iter().skip(MAX_CONSTANT_ARGUMENTS - 1) {
        module[id].storage = Storage::DeviceSymbol;
    }
}

/// A pointer that was stored is an integer by now, so following one shows as a cast.
fn follows_pointers(module: &Module, kernel: FunctionId, passed: &[GlobalId]) -> bool {
    let is_image = |ty: &Type| {
        ty.pointee().and_then(Type::record).is_some_and(|id| module[id].identity.name == "__kp_image")
    };
    let own =
        module[kernel].parameters().iter().map(|parameter| parameter.ty.pointee().unwrap_or(&parameter.ty));
    let is_given_pointers =
        own.chain(passed.iter().map(|&id| &module[id].ty)).any(|ty| module.stores_pointer(ty));
    module.reachable([kernel]).into_iter().map(|id| &module[id]).any(|function| {
        let mut casts = false;
        walk_exprs(function.statements(), &mut |expr| {
            if let ExprKind::Cast { operand, .. } = &expr.kind {
                casts |= expr.ty.spaces() == Spaces::GLOBAL && operand.ty.spaces() != Spaces::GLOBAL;
            }
        });
        casts && (is_given_pointers || !function.identity.builtin)
            || function.parameters().iter().any(|parameter| is_image(&parameter.ty))
    })
}
