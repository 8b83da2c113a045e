//! What statements read and change.

use std::collections::HashSet;

use kport_ir::*;

pub fn has(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk_stmts(block, &mut |stmt| found |= test(stmt));
    found
}

fn changed_by(expr: &Expr) -> Option<LocalId> {
    let (ExprKind::Assign(_, target, _)
    | ExprKind::Step { target, .. }
    | ExprKind::AddressOf(target)
    | ExprKind::Decay(target)) = &expr.kind
    else {
        return None;
    };
    variable_of(target)
}

pub fn variable_of(place: &Expr) -> Option<LocalId> {
    if let ExprKind::Local(id) = place.root().kind { Some(id) } else { None }
}

pub fn changed_in(block: &[Stmt]) -> HashSet<LocalId> {
    let mut changed = HashSet::new();
    walk_stmts(block, &mut |stmt| {
        if let Stmt::Asm(asm) = stmt {
            changed.extend(asm.outputs.iter().filter_map(|(_, target)| variable_of(target)));
        }
    });
    walk_exprs(block, &mut |expr| changed.extend(changed_by(expr)));
    changed
}

/// Whether it has no effect, and gives the same value whatever memory holds.
pub fn is_arithmetic(module: &Module, expr: &Expr) -> bool {
    expr.is_pure(module)
        && !expr
            .any(|part| matches!(part.kind, ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_)))
}

pub fn has_loop(block: &[Stmt]) -> bool {
    has(block, |stmt| matches!(stmt, Stmt::Loop(_)))
}

/// Whether each iteration is tested first, and runs from the body's top to its end.
pub fn has_whole_turns(looping: &Loop) -> bool {
    !looping.tests_last
        && !has(&looping.body, |stmt| matches!(stmt, Stmt::Break | Stmt::Continue | Stmt::Case(_)))
}

pub fn reads(expr: &Expr, test: impl Fn(LocalId) -> bool) -> bool {
    expr.any(|part| matches!(part.kind, ExprKind::Local(id) if test(id)))
}

pub fn mentions(block: &[Stmt], variable: LocalId) -> usize {
    let mut count = 0;
    walk_exprs(block, &mut |expr| {
        count += usize::from(matches!(expr.kind, ExprKind::Local(id) if id == variable))
    });
    count
}

/// Whether it has one value all through the statement.
pub fn is_invariant(module: &Module, expr: &Expr, stmt: &Stmt) -> bool {
    let whole = std::slice::from_ref(stmt);
    let changed = changed_in(whole);
    let is_declared = |variable| has(whole, |inner| matches!(inner, Stmt::Declare(id, _) if *id == variable));
    is_arithmetic(module, expr) && !reads(expr, |id| changed.contains(&id) || is_declared(id))
}

/// The variables that a pointer may reach.
pub fn addressed_in(block: &[Stmt]) -> HashSet<LocalId> {
    let mut addressed = HashSet::new();
    walk_exprs(block, &mut |expr| {
        addressed.extend(
            changed_by(expr).filter(|_| matches!(expr.kind, ExprKind::AddressOf(_) | ExprKind::Decay(_))),
        )
    });
    addressed
}

/// Where an object lies.
pub fn space_of(module: &Module, object: &Expr) -> Spaces {
    match &object.root().kind {
        ExprKind::Global(id) => module[*id].storage.space(),
        ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) => pointer.ty.spaces(),
        _ => Spaces::PRIVATE,
    }
}
