//! Finds the loops whose iterations Intel's CPU driver must not make into vectors.
//!
//! Where it makes no vectors of work-items, it makes them of a loop's iterations. That rounds a sum of floats differently,
//! and in some loops it also gives wrong values.

use std::slice;

use kport_ir::{Expr, ExprKind, Loop, Module, Stmt, walk_exprs};

use super::loop_variables::is_narrow_integer;
use crate::analysis::effects::has;
use crate::variants;

pub const LINES: [&str; 1] = ["#ifdef cl_intel_vec_len_hint\n#pragma clang loop vectorize(disable)\n#endif"];

/// `is_scalar` says that the loop's kernel gets no vectors at all, and `keeps_order` that sums must keep their order.
pub fn are_forbidden(module: &Module, looping: &Loop, is_scalar: bool, keeps_order: bool) -> bool {
    // The driver also loses the last values of coarsened threads that run a loop together.
    let is_order_at_risk = || may_sum_floats(module, looping) || variants::holds_items(module, looping);
    !variants::is_over_items(module, looping)
        && (is_scalar || has_narrow_counter(looping) || keeps_order && is_order_at_risk())
}

fn may_sum_floats(module: &Module, looping: &Loop) -> bool {
    let mut may_sum = false;
    let mut note = |expr: &Expr| {
        may_sum |= match &expr.kind {
            ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => !target.ty.is_integer(),
            ExprKind::Call(callee, _) => module[*callee].body.is_some(),
            _ => false,
        }
    };
    walk_exprs(&looping.body, &mut note);
    looping.condition.iter().chain(&looping.step).for_each(|clause| clause.walk(&mut note));
    may_sum
}

/// Intel's CPU driver vectorises such a loop, and then takes the wrong iteration's values for the last.
fn has_narrow_counter(looping: &Loop) -> bool {
    let is_narrow = |part: &Expr| matches!(part.kind, ExprKind::Local(_)) && is_narrow_integer(&part.ty);
    let leaves =
        |block: &[Stmt]| has(block, |stmt| matches!(stmt, Stmt::Break | Stmt::Return(_) | Stmt::Goto(_)));
    let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::If(test, ..) if test.any(is_narrow) && leaves(slice::from_ref(stmt)));
    looping.condition.iter().any(|condition| condition.any(is_narrow)) || has(&looping.body, is_exit)
}
