//! The kernels that Intel's CPU driver must run one work-item at a time.

use kport_ir::*;

use crate::quirks::intel_cpu::array_choices;

pub const ATTRIBUTE: [&str; 2] = [
    "#ifdef cl_intel_vec_len_hint\n#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable",
    "__attribute__((intel_vec_len_hint(1)))\n#endif",
];

/// The comment that says why, if the kernel is one of them.
pub fn reason(module: &Module, kernel: FunctionId) -> Option<&'static str> {
    let (mut has_private_integer, mut swaps_constant) = (false, false);
    let (mut swaps, mut unread_swaps) = (0, 0);
    for function in module.reachable([kernel]).into_iter().map(|id| &module[id]) {
        walk_exprs(function.statements(), &mut |expr| {
            has_private_integer |= makes_private_address_an_integer(expr);
            if let Some(value) = swapped_in(module, expr).filter(|_| !function.identity.builtin) {
                swaps += 1;
                swaps_constant |= value.is_c_constant();
            }
        });
        walk_stmts(function.statements(), &mut |stmt| {
            let is_unread = matches!(stmt, Stmt::Expr(expr) if swapped_in(module, expr).is_some());
            unread_swaps += usize::from(is_unread && !function.identity.builtin);
        });
    }
    // A lock is taken or given back with a constant, and taking it reads the old value.
    let may_lock = swaps_constant && swaps > unread_swaps;
    if has_private_integer {
        Some("// Intel's vectoriser loses stores through a private address that has been an integer.")
    } else if may_lock {
        Some("// In Intel's vectors, a work-item that holds a lock would wait for those that want it.")
    } else if array_choices::in_kernel(module, kernel) {
        Some("// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.")
    } else {
        None
    }
}

fn makes_private_address_an_integer(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Cast { operand, .. } if operand.ty.spaces() == Spaces::PRIVATE && expr.ty.is_integer())
}

fn swapped_in<'a>(module: &Module, expr: &'a Expr) -> Option<&'a Expr> {
    let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
    let is_swap =
        matches!(module[*callee].intrinsic, Some(Intrinsic::Atomic(Atomic::Swap) | Intrinsic::EmulatedSwap));
    arguments.last().filter(|_| is_swap)
}
