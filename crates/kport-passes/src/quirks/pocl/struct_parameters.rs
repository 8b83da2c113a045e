//! Copies a struct parameter that a kernel may change, since PoCL 3 gives all work-items the same one.

use std::collections::HashSet;

use kport_ir::*;

pub fn run(kernel: &mut Function) {
    let mut changed = HashSet::new();
    walk_stmts(kernel.statements(), &mut |stmt| {
        stmt.for_each_expr(|expr| crate::analysis::uniformity::note_exposed(expr, &mut changed))
    });
    walk_exprs(kernel.statements(), &mut |expr| {
        if let ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } = &expr.kind
            && let ExprKind::Local(id) = target.root().kind
        {
            changed.insert(id);
        }
    });
    for id in (0..kernel.parameter_count as u32).map(LocalId).filter(|id| changed.contains(id)) {
        if kernel[id].ty.record().is_none() {
            continue;
        }
        let (given, name) = (kernel.local(id, kernel.identity.at), format!("own_{}", kernel[id].name));
        let copy = kernel.add_variable(&name, given.ty.clone());
        let body = kernel.body.get_or_insert_default();
        walk_exprs_mut(body, &mut |expr| {
            if matches!(expr.kind, ExprKind::Local(local) if local == id) {
                expr.kind = ExprKind::Local(copy);
            }
        });
        body.insert(0, Stmt::Declare(copy, Some(given)));
    }
}
