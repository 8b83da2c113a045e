//! Keeps a `bool` that a loop sets in a byte. Intel's CPU compiler can otherwise give it a neighbouring work-item's value.
//!
//! Expressions keep their types, as they do for a struct's `bool`, which is a byte too.

use kport_ir::*;

pub fn run(function: &mut Function) {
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
