//! Workarounds for faults in drivers' compilers. Each is one file, and runs only for a target that has its driver.
//!
//! A quirk changes no meaning. It either rewrites the IR, and is called from this file, or adds lines to the printed
//! text, and is called from [`Hints`]. `docs/drivers.md` lists the faults, with the versions that have them.

mod hints;
pub(crate) mod intel_cpu;
pub(crate) mod pocl;

use kport_ir::{FunctionId, Module};

use crate::analysis::uniformity::Reach;
use crate::{Driver, Target};

pub use hints::{Hints, Launcher};

/// The quirks that must see shifts and parameters as the source wrote them.
pub(crate) fn before_legalizing(module: &mut Module, kernels: &[FunctionId], target: &Target) {
    if target.avoids(Driver::Pocl) {
        kernels.iter().for_each(|&kernel| pocl::struct_parameters::run(&mut module[kernel]));
    }
    if target.avoids(Driver::IntelCpu) {
        intel_cpu::scaled_index::run(module, kernels);
    }
}

pub(crate) fn before_tidying(
    module: &mut Module,
    kernels: &[FunctionId],
    synchronizing: &Reach,
    target: &Target,
) {
    if target.avoids(Driver::Pocl) {
        kernels.iter().for_each(|&kernel| pocl::restraint::run(module, kernel, synchronizing));
    }
    if target.avoids(Driver::IntelCpu) {
        let without_barriers =
            Vec::from_iter(kernels.iter().copied().filter(|&kernel| !synchronizing.includes(kernel)));
        intel_cpu::single_thread_test::run(module, &without_barriers);
        intel_cpu::scheduler_calls::run(module, kernels, synchronizing);
    }
}

pub(crate) fn after_tidying(module: &mut Module, kernels: &[FunctionId], target: &Target) {
    if target.avoids(Driver::IntelCpu) {
        for id in module.reachable(module.with_other_bodies(kernels)) {
            intel_cpu::loop_variables::run(&mut module[id]);
        }
    }
    if target.avoids(Driver::Pocl) {
        let repeats_loads = target.avoids(Driver::UnconfiguredPocl);
        kernels.iter().for_each(|&kernel| pocl::single_barrier::run(module, kernel, repeats_loads));
    }
    if target.avoids(Driver::IntelCpu) {
        intel_cpu::unswitching::run(module, &module.with_other_bodies(kernels));
    }
}
