//! Inlines the scheduler of state machines.
//!
//! Where several kernels of a file call it, Intel's CPU driver keeps it a function with barriers of its own, and
//! some work-items then never store their results.

use kport_ir::{FunctionId, Module};

use crate::analysis::uniformity::Reach;

pub fn run(module: &mut Module, kernels: &[FunctionId], synchronizing: &Reach) {
    let bodies = Vec::from_iter(kernels.iter().filter_map(|&id| module[id].kernel.as_ref()?.without_ptx));
    for id in module.reachable(bodies) {
        module[id].always_inline |=
            synchronizing.includes(id) && module[id].kernel.is_none() && module[id].body.is_some();
    }
}
