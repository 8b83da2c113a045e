//! Hides a test that stays the same all through a loop from Intel's CPU compiler, if threads may disagree on it.
//!
//! It makes a copy of the loop for each outcome, and then gives all threads of a vector the result of one copy, as in
//! `for (…) if (threadIdx.x & 1) sum += j`. It does not copy a loop for a test that passes through `convert_int`.

use std::collections::HashSet;
use std::slice;

use kport_ir::*;

use super::early_exit::{hide, hider};
use super::effects::{changed_in, is_arithmetic, reads};

pub fn run(module: &mut Module, kernels: &[FunctionId]) {
    let (hider, mut called_in_loops) = (hider(module), HashSet::new());
    // Callers come first.
    for id in module.reachable(kernels.iter().copied()).into_iter().rev() {
        if module[id].identity.builtin || module[id].body.is_none() {
            continue;
        }
        super::edit(module, id, |module, function, body| {
            let changed = changed_in(body);
            let uniform = (0..function.parameter_count as u32).map(LocalId);
            let uniform = uniform.filter(|id| function.kernel.is_some() && !changed.contains(id)).collect();
            let moving = called_in_loops.contains(&id).then_some(changed);
            Tests { module, hider, uniform, called_in_loops: &mut called_in_loops }
                .block(body, moving.as_ref());
        });
    }
}

struct Tests<'a> {
    module: &'a Module,
    hider: FunctionId,
    /// The variables that are known to be the same in all threads.
    uniform: HashSet<LocalId>,
    called_in_loops: &'a mut HashSet<FunctionId>,
}

impl Tests<'_> {
    /// `moving` are the variables that the loop around it changes, if there is one.
    fn block(&mut self, block: &mut Block, moving: Option<&HashSet<LocalId>>) {
        for stmt in block {
            if matches!(stmt, Stmt::Loop(_)) {
                let moving = self.moving_in(slice::from_ref(stmt));
                stmt.for_each_block_mut(|inner| self.block(inner, Some(&moving)));
                continue;
            }
            if let Some(moving) = moving {
                let is_test = matches!(stmt, Stmt::If(..));
                stmt.for_each_expr_mut(|expr| self.expr(expr, is_test, moving));
                if let Stmt::Switch(choice, _) = stmt
                    && self.module.size_of(&choice.ty) <= 4
                    && self.is_at_risk(choice, moving)
                {
                    let ty = choice.ty.unqualified();
                    *choice = choice
                        .take()
                        .wrap(Scalar::Int, |choice| ExprKind::Call(self.hider, vec![*choice]))
                        .cast(ty);
                }
            }
            stmt.for_each_block_mut(|inner| self.block(inner, moving));
        }
    }

    fn moving_in(&self, looping: &[Stmt]) -> HashSet<LocalId> {
        let mut moving = changed_in(looping);
        walk_stmts(looping, &mut |inner| {
            if let Stmt::Declare(id, Some(value)) = inner
                && (!value.is_pure(self.module) || reads(value, |other| moving.contains(&other)))
            {
                moving.insert(*id);
            }
        });
        moving
    }

    fn expr(&mut self, expr: &mut Expr, is_test: bool, moving: &HashSet<LocalId>) {
        // A `bool` in memory may be an assignment's target.
        let is_truth = expr.ty.is_bool()
            && (matches!(expr.kind, ExprKind::Binary(..)) || is_arithmetic(self.module, expr));
        if (is_test && expr.ty.scalar().is_some() || is_truth) && self.is_at_risk(expr, moving) {
            return hide(expr, self.hider);
        }
        if let ExprKind::Call(callee, _) = expr.kind {
            self.called_in_loops.insert(callee);
        }
        let mut is_test = matches!(expr.kind, ExprKind::Conditional(..));
        expr.for_each_operand_mut(|operand| self.expr(operand, std::mem::take(&mut is_test), moving));
    }

    fn is_at_risk(&self, test: &Expr, moving: &HashSet<LocalId>) -> bool {
        test.is_pure(self.module) && !reads(test, |id| moving.contains(&id)) && self.may_differ(test)
    }

    fn may_differ(&self, expr: &Expr) -> bool {
        expr.any(|part| match part.kind {
            ExprKind::Local(id) => !self.uniform.contains(&id),
            ExprKind::Call(callee, _) => self.module[callee].role == Some(Role::ThreadIndex),
            _ => false,
        })
    }
}
