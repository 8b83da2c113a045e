//! Finds reductions and scans that pass values between work-items with no barrier, trusting a warp to move in step.
//!
//! The mark is a step such as `s[t] += s[t + 16]`, followed by another at a different distance.

use kport_ir::*;
use kport_syntax::{At, Diagnostic};

use super::{Found, HazardKind};

struct Step {
    array: Variable,
    own_index: LocalId,
    distance: Option<i128>,
    at: At,
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Local(LocalId),
    Global(GlobalId),
}

pub fn find(module: &Module, kernel: FunctionId) -> Found {
    let functions = module.reachable([kernel]).into_iter().filter(|&id| !module[id].identity.builtin);
    let places = functions.filter_map(|id| scan(module, module[id].statements(), &mut None));
    let warning = |at| {
        let warning = Diagnostic::new(
            at,
            "this reads what other work-items wrote with no barrier between, so it relies on warp lock-step",
        );
        (
            HazardKind::Lockstep,
            warning.help("put a barrier between the steps; in CUDA, __syncwarp() is enough"),
        )
    };
    places.map(warning).collect()
}

/// `last` is the latest step since anything waited.
fn scan(module: &Module, block: &[Stmt], last: &mut Option<Step>) -> Option<At> {
    for stmt in block {
        if let Stmt::Loop(looping) = stmt
            && changes_geometrically(looping)
            && !waits(module, &looping.body)
            && let Some(step) = first_step(module, &looping.body).filter(|step| step.distance.is_none())
        {
            return Some(step.at);
        }
        let mut found = None;
        stmt.for_each_block(|inner| found = found.or_else(|| scan(module, inner, last)));
        if found.is_some() {
            return found;
        }
        let Stmt::Expr(expr) = stmt else { continue };
        match (step(module, expr), &last) {
            (Some(next), Some(before))
                if (next.array, next.own_index) == (before.array, before.own_index)
                    && next.distance != before.distance =>
            {
                return Some(next.at);
            }
            (next @ Some(_), _) => *last = next,
            _ if waits(module, std::slice::from_ref(stmt)) => *last = None,
            _ => {}
        }
    }
    None
}

fn first_step(module: &Module, block: &[Stmt]) -> Option<Step> {
    let mut found = None;
    walk_exprs(block, &mut |expr| found = found.take().or_else(|| step(module, expr)));
    found
}

fn changes_geometrically(looping: &Loop) -> bool {
    use BinaryOp::*;
    matches!(
        looping.step,
        Some(Expr { kind: ExprKind::Assign(Some(ShiftLeft | ShiftRight | Multiply | Divide), ..), .. })
    )
}

fn waits(module: &Module, block: &[Stmt]) -> bool {
    let mut callees = Vec::new();
    walk_exprs(block, &mut |expr| {
        callees.extend(if let ExprKind::Call(id, _) = expr.kind { Some(id) } else { None })
    });
    module.reachable(callees).into_iter().any(|id| {
        matches!(module[id].role, Some(Role::Barrier | Role::BlockExchange | Role::WarpExchange))
            || module[id].identity.name == "sub_group_barrier"
    })
}

/// The array and the index, if this is an element in local memory, or behind a volatile pointer.
fn element<'a>(module: &Module, expr: &'a Expr) -> Option<(Variable, &'a Expr)> {
    let ExprKind::Index(base, index) = &expr.kind else { return None };
    let base = if let ExprKind::Decay(array) = &base.kind { array } else { base };
    let array = match base.kind {
        ExprKind::Global(id) if module[id].storage.space() == Spaces::LOCAL => Variable::Global(id),
        ExprKind::Local(id) if expr.ty.is_volatile() || expr.ty.qualifiers().space == Some(Space::Local) => {
            Variable::Local(id)
        }
        _ => return None,
    };
    Some((array, index.without_implicit_casts()))
}

fn step(module: &Module, expr: &Expr) -> Option<Step> {
    let ExprKind::Assign(_, target, value) = &expr.kind else { return None };
    let (array, &Expr { kind: ExprKind::Local(own_index), .. }) = element(module, target)? else {
        return None;
    };
    let mut found = None;
    value.walk(&mut |part| {
        if let Some((_, index)) = element(module, part).filter(|(other, _)| *other == array)
            && let ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::BitXor, own, distance) =
                &index.kind
            && matches!(own.without_implicit_casts().kind, ExprKind::Local(id) if id == own_index)
        {
            let distance = Evaluator::new(module).evaluate(distance).and_then(|datum| datum.as_integer());
            found = Some(Step { array, own_index, distance, at: target.at });
        }
    });
    found
}
