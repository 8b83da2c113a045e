//! Gives PoCL a body with a single barrier, for kernels whose barriers are conditional.
//!
//! PoCL copies the code that follows a conditional barrier, and lets the first work-item choose the way for all. Every
//! version that was tried then crashes on some valid kernels, or computes them wrongly. One barrier at the end of one
//! loop leaves it nothing to copy or choose.
//!
//! Unless its environment says otherwise, PoCL 7 also repeats a load from a thread's own array or struct after a barrier,
//! when that has changed. The optimiser makes such loads itself, so `pinned_loads` cannot see them. In this body no
//! value crosses the barrier except in a variable.

use kport_ir::*;

use crate::analysis::uniformity::Reach;

pub const CHOICE: [&str; 2] = [
    "#ifndef POCL_DEVICE_ADDRESS_BITS",
    "// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.",
];

/// `kernel` is ready to print. One that is a state machine already needs nothing.
pub fn run(module: &mut Module, kernel: FunctionId, repeats_loads: bool) {
    module.kernel_mut(kernel).single_barrier = None;
    let (reached, is_emulated) =
        (module.reachable([kernel]), module.kernel_mut(kernel).has_divergent_barriers);
    let barrier = reached.iter().copied().find(|&id| module[id].intrinsic == Some(Intrinsic::Barrier));
    let Some(barrier) = barrier.filter(|_| !is_emulated) else { return };
    let synchronizing = Reach::reaching(module, [kernel], |intrinsic| intrinsic == Intrinsic::Barrier);
    let is_conditional = |&id: &FunctionId| {
        let search = Search { synchronizing: &synchronizing };
        let body = module[id].statements();
        synchronizing.includes(id)
            && search.block(if id == kernel { search.past_guards(body) } else { body }, Skips::default())
    };
    let has_own_memory =
        |&id: &FunctionId| super::restraint::keeps_variables_in_memory(module[id].statements());
    if reached.iter().any(is_conditional) || repeats_loads && reached.iter().any(has_own_memory) {
        let body = crate::legalize::machine::build_in_step(module, kernel, &synchronizing, barrier);
        let body = module.add_function(body);
        crate::normalize::tidy::run(module, body);
        module.kernel_mut(kernel).single_barrier = Some(body);
    }
}

/// Which jumps from here would pass over a barrier, or leave a statement that holds one.
#[derive(Clone, Copy, Default)]
struct Skips {
    returning: bool,
    breaking: bool,
    continuing: bool,
}

/// Each method gives whether it found a barrier that only some paths reach. Plain loops do not count.
struct Search<'a> {
    synchronizing: &'a Reach,
}

impl Search<'_> {
    /// The rest of a kernel, after the tests that end a whole block before its first barrier. PoCL gets those right.
    fn past_guards<'b>(&self, body: &'b [Stmt]) -> &'b [Stmt] {
        let code = |block: &'b [Stmt]| block.iter().filter(|stmt| !stmt.is_remark()).collect::<Vec<_>>();
        let is_harmless = |stmt: &'b Stmt| match stmt {
            _ if self.synchronizing.in_stmt(stmt) => false,
            Stmt::If(_, then, no) if no.is_empty() && matches!(code(then)[..], [Stmt::Return(None)]) => true,
            _ => !self.stmt(stmt, Skips { returning: true, ..Skips::default() }),
        };
        let rest = &body[body.iter().take_while(|stmt| is_harmless(stmt)).count()..];
        match code(rest)[..] {
            [Stmt::If(test, then, no)] if no.is_empty() && !self.synchronizing.in_expr(test) => {
                self.past_guards(then)
            }
            _ => rest,
        }
    }

    fn block(&self, block: &[Stmt], outer: Skips) -> bool {
        let last_wait = block.iter().rposition(|stmt| self.synchronizing.in_stmt(stmt));
        block.iter().enumerate().any(|(index, stmt)| {
            let returning = outer.returning || last_wait.is_some_and(|last| index < last);
            self.stmt(stmt, Skips { returning, ..outer })
        })
    }

    fn stmt(&self, stmt: &Stmt, skips: Skips) -> bool {
        let mut found = false;
        stmt.for_each_expr(|expr| found = found || expr.any(|part| self.chooses_to_wait(part)));
        found
            || match stmt {
                Stmt::Return(_) => skips.returning,
                Stmt::Break => skips.breaking,
                Stmt::Continue => skips.continuing,
                Stmt::Loop(looping) => {
                    let synchronizing = self.synchronizing.in_stmt(stmt);
                    self.block(
                        &looping.body,
                        Skips {
                            returning: skips.returning || synchronizing,
                            breaking: synchronizing,
                            continuing: synchronizing,
                        },
                    )
                }
                Stmt::Switch(_, body) => {
                    self.holds_wait(body) || self.block(body, Skips { breaking: false, ..skips })
                }
                Stmt::If(condition, then, otherwise) => [then, otherwise]
                    .into_iter()
                    .any(|side| self.holds_wait(side) && !is_constant(condition) || self.block(side, skips)),
                Stmt::Block(block) | Stmt::IfPtx { without: block, .. } => self.block(block, skips),
                _ => false,
            }
    }

    fn holds_wait(&self, block: &[Stmt]) -> bool {
        block.iter().any(|stmt| self.synchronizing.in_stmt(stmt))
    }

    fn chooses_to_wait(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Conditional(_, then, otherwise) => {
                self.synchronizing.in_expr(then) || self.synchronizing.in_expr(otherwise)
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, _, right) => self.synchronizing.in_expr(right),
            _ => false,
        }
    }
}

fn is_constant(condition: &Expr) -> bool {
    !condition.any(|part| matches!(part.kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Call(..)))
}
