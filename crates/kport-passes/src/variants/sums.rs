//! Keeps an inner loop's `p[i] += …` in a variable, where no two arguments overlap.
//!
//! Compilers do this for one thread, but not for many in step, whose sums lie far apart in memory.

use std::collections::HashSet;
use std::slice;

use kport_ir::*;

use crate::analysis::effects::{addressed_in, has, has_loop, has_whole_turns, is_invariant, mentions, reads};

struct Sums<'a> {
    module: &'a Module,
    function: &'a mut Function,
    are_apart: &'a Expr,
    addressed: HashSet<LocalId>,
}

/// The body must not change a parameter, or leave a loop by `return` or `goto`.
pub fn keep_in_variables(module: &Module, function: &mut Function, body: &mut Block, are_apart: &Expr) {
    Sums { module, function, are_apart, addressed: addressed_in(body) }.rewrite(body, false);
}

pub fn may_apply(body: &[Stmt]) -> bool {
    has(body, |stmt| matches!(stmt, Stmt::Loop(looping) if has_loop(&looping.body)))
}

impl Sums<'_> {
    fn rewrite(&mut self, block: &mut Block, is_in_loop: bool) {
        for stmt in block {
            if is_in_loop && let Some(kept) = self.kept(stmt) {
                *stmt = Stmt::If(self.are_apart.clone(), kept, vec![stmt.clone()]);
            } else {
                let is_in_loop = is_in_loop || matches!(stmt, Stmt::Loop(_));
                stmt.for_each_block_mut(|inner| self.rewrite(inner, is_in_loop));
            }
        }
    }

    fn parameter(&self, expr: &Expr) -> Option<LocalId> {
        let ExprKind::Local(id) = expr.kind else { return None };
        (id.index() < self.function.parameter_count).then_some(id)
    }

    /// Any other pointer might be a copy of the sum's.
    fn reaches_memory_by_parameters(&self, stmt: &Stmt) -> bool {
        let mut is_plain = true;
        walk_exprs(slice::from_ref(stmt), &mut |expr| {
            is_plain &= match expr.kind {
                ExprKind::Global(_) => false,
                ExprKind::Call(..) => expr.is_pure(self.module),
                _ => expr.ty.pointee().is_none() || self.parameter(expr).is_some(),
            }
        });
        walk_stmts(slice::from_ref(stmt), &mut |inner| is_plain &= !matches!(inner, Stmt::Asm(_)));
        is_plain
    }

    fn is_sum(&self, place: &Expr, looping: &Stmt) -> bool {
        let ExprKind::Index(pointer, index) = &place.kind else { return false };
        place.ty.scalar().is_some()
            && self.parameter(pointer).is_some_and(|id| mentions(slice::from_ref(looping), id) == 1)
            && is_invariant(self.module, index, looping)
            && !reads(index, |id| self.addressed.contains(&id))
    }

    fn kept(&mut self, stmt: &Stmt) -> Option<Block> {
        let Stmt::Loop(looping) = stmt else { return None };
        let enters = looping.condition.clone().filter(|condition| condition.is_pure(self.module))?;
        if !has_whole_turns(looping) || !self.reaches_memory_by_parameters(stmt) {
            return None;
        }
        let (mut looping, mut loads, mut stores) = (looping.clone(), Vec::new(), Vec::new());
        for each in &mut looping.body {
            if let Stmt::Expr(Expr { kind: ExprKind::Assign(Some(_), place, _), .. }) = each
                && self.is_sum(place, stmt)
            {
                let sum = self.function.add_variable("kp_sum", place.ty.unqualified());
                let variable = self.function.local(sum, place.at);
                let place = std::mem::replace(&mut **place, variable.clone());
                loads.push(Stmt::Declare(sum, Some(place.clone())));
                stores.push(Stmt::Expr(place.assign(variable)));
            }
        }
        if loads.is_empty() {
            return None;
        }
        // A loop of no iterations does not touch the place, which may then be out of bounds.
        let mut kept = std::mem::take(&mut looping.init);
        kept.push(Stmt::If(enters, [loads, vec![Stmt::Loop(looping)], stores].concat(), Vec::new()));
        Some(kept)
    }
}
