//! Leaves only one driver's code, where the output is for that driver alone.
//!
//! The library writes `if (__kport_has_ptx) … else …`, and a kernel may have gained a second body. For the target `any`
//! both forms are printed under an `#ifdef`. For every other target this pass makes the choice.

use kport_ir::*;
use kport_syntax::{Diagnostic, Result};

use crate::{Ptx, Target};

/// Fails if the kernel has PTX of the user's that the library has no portable form of.
pub fn refuse_ptx(module: &Module, kernel: FunctionId, target: &Target) -> Result<FunctionId> {
    let mut refusal = None;
    for id in module.reachable([kernel]) {
        walk_stmts(module[id].statements(), &mut |stmt| {
            if let Stmt::IfPtx { with, without } = stmt
                && let ([Stmt::Asm(asm)], [Stmt::Refusal(why)]) = (with.as_slice(), without.as_slice())
            {
                let help = "write it in C, or guard it with `#ifndef __KPORT__`";
                refusal.get_or_insert_with(|| {
                    Diagnostic::refusal(asm.at, format!("{why}, not `{}`", target.name), help)
                });
            }
        });
    }
    refusal.map_or(Ok(kernel), Err)
}

pub fn choose_branches(module: &mut Module, kernels: &[FunctionId], target: &Target) {
    fn choose(block: &mut Block, has_ptx: bool) {
        for stmt in block {
            if let Stmt::IfPtx { with, without } = stmt {
                *stmt = Stmt::Block(std::mem::take(if has_ptx { with } else { without }));
            }
            stmt.for_each_block_mut(|inner| choose(inner, has_ptx));
        }
    }
    if target.is_one_driver() {
        for id in module.reachable(module.with_other_bodies(kernels)) {
            module[id].body.iter_mut().for_each(|body| choose(body, target.ptx == Ptx::Yes));
        }
    }
}

/// A kernel has a second body only if the target needs it, so that body replaces the first.
pub fn choose_bodies(module: &mut Module, kernels: &[FunctionId], target: &Target) {
    for &id in kernels.iter().filter(|_| target.is_one_driver()) {
        let first = module.kernel_mut(id).clone();
        if let Some(other) = first.other_body() {
            module[id] = module[other].clone();
            let kernel = module.kernel_mut(id);
            (kernel.without_ptx, kernel.single_barrier) = (None, None);
            kernel.has_divergent_barriers = first.has_divergent_barriers;
        }
    }
}
