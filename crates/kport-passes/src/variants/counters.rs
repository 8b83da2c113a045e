//! Rewrites counters and positions, so that items in step share what they can and are seen to be neighbours.

use std::collections::{HashMap, HashSet};
use std::slice;

use kport_ir::*;

use crate::analysis::effects::{
    addressed_in, changed_in, has_loop, has_whole_turns, is_arithmetic, is_invariant, mentions, reads,
};

/// The variable of `for (i = first; …)`, and its first value.
fn assigned_counter(stmt: &Stmt) -> Option<(LocalId, &Expr)> {
    let Stmt::Loop(looping) = stmt else { return None };
    let [Stmt::Expr(Expr { kind: ExprKind::Assign(None, target, first), .. })] = &looping.init[..] else {
        return None;
    };
    let ExprKind::Local(counter) = target.kind else { return None };
    (has_whole_turns(looping) && !reads(first, |id| id == counter)).then_some((counter, first))
}

fn mentions_in_own_loops(block: &[Stmt], counter: LocalId) -> usize {
    let mut count = 0;
    for stmt in block {
        match assigned_counter(stmt) {
            Some((id, _)) if id == counter => count += mentions(slice::from_ref(stmt), counter),
            _ => stmt.for_each_block(|inner| count += mentions_in_own_loops(inner, counter)),
        }
    }
    count
}

/// Declares a counter in each of its loops, if nothing else uses it.
pub fn declare_in_loops(function: &mut Function, body: &mut Block) {
    fn declare(function: &mut Function, block: &mut Block, movable: &HashSet<LocalId>) {
        block.retain(|stmt| !matches!(stmt, Stmt::Declare(id, None) if movable.contains(id)));
        for stmt in block {
            if let Some((counter, first)) = assigned_counter(stmt).filter(|(id, _)| movable.contains(id)) {
                let Local { name, ty, .. } = function[counter].clone();
                let (own, first) = (function.add_variable(name.as_str(), ty), first.clone());
                replace(stmt, counter, &function.local(own, first.at));
                if let Stmt::Loop(looping) = stmt {
                    looping.init = vec![Stmt::Declare(own, Some(first))];
                }
            }
            stmt.for_each_block_mut(|inner| declare(function, inner, movable));
        }
    }
    let (addressed, mut movable) = (addressed_in(body), HashSet::new());
    walk_stmts(body, &mut |stmt| movable.extend(assigned_counter(stmt).map(|(counter, _)| counter)));
    movable.retain(|&id| !addressed.contains(&id) && mentions(body, id) == mentions_in_own_loops(body, id));
    declare(function, body, &movable);
}

/// The counter of `for (int j = first; …; j++)`, and its first value, if only the step changes it.
fn stepped_counter(looping: &Loop) -> Option<(LocalId, &Expr)> {
    let [Stmt::Declare(counter, Some(first))] = &looping.init[..] else { return None };
    let ExprKind::Step { target, op: BinaryOp::Add, .. } = &looping.step.as_ref()?.kind else { return None };
    let iteration: Block =
        looping.condition.iter().cloned().map(Stmt::Expr).chain(looping.body.clone()).collect();
    let is_wide = first.ty.is_integer() && first.ty.scalar()?.size() >= 4;
    let is_stepped = matches!(target.kind, ExprKind::Local(id) if id == *counter);
    (is_wide && is_stepped && !changed_in(&iteration).contains(counter)).then_some((*counter, first))
}

/// An outer loop that starts at an item's own place counts from zero instead, and adds that place. The compiler then
/// sees that items are neighbours.
pub fn count_from_zero(module: &Module, function: &mut Function, body: &mut Block, item: LocalId) {
    fn rebase(module: &Module, function: &mut Function, block: &mut Block, is_own: &dyn Fn(&Expr) -> bool) {
        for stmt in block {
            if let Stmt::Loop(looping) = &*stmt
                && has_loop(&looping.body)
                && let Some((counter, first)) = stepped_counter(looping)
                && is_own(first)
                && is_invariant(module, first, stmt)
            {
                // Intel's compiler would merge an `int` with the place again.
                let ty = function[counter].ty.clone();
                if ty.scalar() == Some(Scalar::Int) {
                    function[counter].ty = Scalar::Long.into();
                }
                let (iteration, step) = (function.local(counter, first.at), looping.step.clone());
                let zero = Expr::zero(&iteration.ty, iteration.at);
                let value = first.clone().cast(ty.clone()).binary(BinaryOp::Add, iteration.cast(ty));
                replace(stmt, counter, &value);
                if let Stmt::Loop(looping) = stmt {
                    (looping.init, looping.step) = (vec![Stmt::Declare(counter, Some(zero))], step);
                }
            }
            stmt.for_each_block_mut(|inner| rebase(module, function, inner, is_own));
        }
    }
    let addressed = addressed_in(body);
    let is_own = |first: &Expr| reads(first, |id| id == item) && !reads(first, |id| addressed.contains(&id));
    rebase(module, function, body, &is_own);
}

/// Adds up an index such as `row + position + k` in 64 bits. Compilers reorder so long a sum of `int`s, forget that it
/// cannot wrap, and then load neighbours one by one.
pub fn widen_indices(body: &mut Block, item: LocalId) {
    /// A position is two of them: the first item's, and an offset.
    const LEAST_TERMS: usize = 4;
    fn terms<'a>(sum: &'a Expr, op: BinaryOp, found: &mut Vec<(BinaryOp, &'a Expr)>) {
        let is_int = |expr: &Expr| expr.ty.scalar() == Some(Scalar::Int);
        match &sum.kind {
            ExprKind::Binary(next @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if op == BinaryOp::Add && is_int(left) && is_int(right) =>
            {
                terms(left, op, found);
                terms(right, *next, found);
            }
            // Any other cast may be all that shows a conversion.
            ExprKind::Cast { operand, .. }
                if is_int(sum) && is_int(operand) && matches!(operand.kind, ExprKind::Binary(..)) =>
            {
                terms(operand, op, found)
            }
            _ => found.push((op, sum)),
        }
    }
    let is_offset = |term: &Expr| matches!(&term.kind, ExprKind::Binary(BinaryOp::Multiply, left, _) if matches!(left.kind, ExprKind::Local(id) if id == item));
    walk_exprs_mut(body, &mut |expr| {
        let ExprKind::Index(_, index) = &mut expr.kind else { return };
        let mut found = Vec::new();
        terms(index, BinaryOp::Add, &mut found);
        if found.len() >= LEAST_TERMS && found.iter().any(|(_, term)| is_offset(term)) {
            let first = found[0].1.clone().cast(Scalar::Long);
            **index = found[1..]
                .iter()
                .fold(first, |sum, &(op, term)| sum.binary(op, term.clone().implicit_cast(Scalar::Long)));
        }
    });
}

/// Replaces the variables that are plain arithmetic on the position by that arithmetic.
pub fn spell_out(
    module: &Module,
    block: &mut Block,
    changed: &HashSet<LocalId>,
    values: &mut HashMap<LocalId, Expr>,
    counter: LocalId,
) {
    const MAX_NODES: usize = 60;
    for stmt in block {
        let is_loop = matches!(stmt, Stmt::Loop(_));
        if is_loop {
            stmt.for_each_block_mut(|inner| spell_out(module, inner, changed, values, counter));
        }
        stmt.for_each_expr_mut(|expr| {
            expr.walk_mut(&mut |part| {
                if let ExprKind::Local(id) = part.kind
                    && let Some(value) = values.get(&id)
                {
                    *part = value.clone();
                }
            })
        });
        if let Stmt::Declare(id, Some(value)) = stmt {
            let mut nodes = 0;
            value.walk(&mut |_| nodes += 1);
            let is_stable = !changed.contains(id)
                && !reads(value, |other| changed.contains(&other))
                && is_arithmetic(module, value);
            if is_stable
                && value.ty.is_integer()
                && nodes <= MAX_NODES
                && reads(value, |other| other == counter)
            {
                let is_converted = matches!(value.kind, ExprKind::Cast { implicit: true, .. });
                values.insert(
                    *id,
                    if is_converted { value.clone().cast(value.ty.clone()) } else { value.clone() },
                );
                *stmt = Stmt::BlankLine;
            }
        } else if !is_loop {
            stmt.for_each_block_mut(|inner| spell_out(module, inner, changed, values, counter));
        }
    }
}

fn replace(stmt: &mut Stmt, variable: LocalId, value: &Expr) {
    walk_exprs_mut(slice::from_mut(stmt), &mut |expr| {
        if matches!(expr.kind, ExprKind::Local(id) if id == variable) {
            *expr = value.clone();
        }
    });
}
