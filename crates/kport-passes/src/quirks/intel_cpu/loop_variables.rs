//! Gives the small variables of loops types that Intel's CPU compiler keeps right. Expressions keep their types.

use kport_ir::*;

use crate::analysis::effects::{addressed_in, changed_in};

pub fn run(function: &mut Function) {
    pin_narrow_counters(function);
    keep_flags_in_bytes(function);
}

pub fn is_narrow_integer(ty: &Type) -> bool {
    !ty.is_bool() && ty.scalar().is_some_and(|scalar| !scalar.is_float() && scalar.size() < 4)
}

/// A loop whose counter has 8 or 16 bits must not be vectorised, and one that is made with `goto` takes no pragma.
pub fn pin_narrow_counters(function: &mut Function) {
    let (mut labels, mut jumps_back, mut tested) = (Vec::new(), false, Vec::new());
    walk_stmts(function.statements(), &mut |stmt| match stmt {
        Stmt::Label(label) => labels.push(*label),
        Stmt::Goto(label) => jumps_back |= labels.contains(label),
        Stmt::If(test, ..) => test.walk(&mut |part| {
            if let ExprKind::Local(id) = part.kind {
                tested.push(id);
            }
        }),
        _ => {}
    });
    if !jumps_back {
        return;
    }
    let counters = &changed_in(function.statements()) - &addressed_in(function.statements());
    for id in tested.into_iter().filter(|id| counters.contains(id)) {
        let ty = &mut function[id].ty;
        if is_narrow_integer(ty) {
            *ty = ty.qualified(Qualifiers { is_volatile: true, ..Qualifiers::default() });
        }
    }
}

/// A `bool` that a loop sets can otherwise get a neighbouring work-item's value.
fn keep_flags_in_bytes(function: &mut Function) {
    let mut assigned = Vec::new();
    walk_stmts(function.statements(), &mut |stmt| {
        if let Stmt::Loop(looping) = stmt {
            walk_exprs(&looping.body, &mut |expr| {
                if let ExprKind::Assign(_, target, _) = &expr.kind
                    && let ExprKind::Local(id) = target.kind
                {
                    assigned.push(id.index());
                }
            });
        }
    });
    for index in assigned.into_iter().filter(|index| *index >= function.parameter_count) {
        let ty = &mut function.locals[index].ty;
        if ty.is_bool() {
            *ty = ty.with_kind(Kind::Scalar(Scalar::UChar));
        }
    }
}
