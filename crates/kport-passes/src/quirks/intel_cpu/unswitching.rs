//! Marks the loops that Intel's CPU compiler must not copy for each outcome of a test.
//!
//! It does so where a test stays the same all through a loop. If threads disagree on that test, it then gives all threads
//! of a vector the result of one copy, as in `for (…) if (threadIdx.x & 1) sum += j`. When in doubt, a loop is marked.

use std::collections::HashSet;

use kport_ir::*;

use crate::analysis::effects::{addressed_in, has, reads, variable_of};
use crate::analysis::uniformity::Reach;

/// The driver does not copy a loop that calls a built-in function, and drops this call before it makes code.
pub const LINES: [&str; 3] = [
    "#ifdef cl_intel_vec_len_hint",
    "__builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.",
    "#endif",
];

pub fn run(module: &mut Module, kernels: &[FunctionId]) {
    let synchronizing = Reach::of_synchronization(module, kernels.iter().copied());
    let mut choosers = HashSet::new();
    // Callees come first.
    for id in module.reachable(kernels.iter().copied()) {
        if module[id].body.is_none() {
            continue;
        }
        crate::edit(module, id, |module, function, body| {
            let mut tests = Tests {
                module,
                synchronizing: &synchronizing,
                choosers: &choosers,
                varying: addressed_in(body),
            };
            if function.kernel.is_none() {
                tests.varying.extend((0..function.parameter_count as u32).map(LocalId));
            }
            while tests.find_varying(body, false) {}
            tests.mark(body);
            if tests.has_test(body, &|_| true) {
                choosers.insert(id);
            }
        });
    }
}

struct Tests<'a> {
    module: &'a Module,
    synchronizing: &'a Reach,
    /// The functions that hold a test.
    choosers: &'a HashSet<FunctionId>,
    /// The variables that may differ between threads.
    varying: HashSet<LocalId>,
}

impl Tests<'_> {
    fn mark(&self, block: &mut Block) {
        for stmt in block {
            stmt.for_each_block_mut(|inner| self.mark(inner));
            // A barrier prevents copies, as does the mark of an inner loop.
            let is_safe = self.synchronizing.in_stmt(stmt);
            if let Stmt::Loop(looping) = stmt
                && !is_safe
                && !looping
                    .condition
                    .as_ref()
                    .is_some_and(|test| matches!(test.without_implicit_casts().kind, ExprKind::Integer(0, _)))
                && !has(
                    &looping.body,
                    |inner| matches!(inner, Stmt::Loop(inner) if inner.forbids_unswitching),
                )
            {
                let clauses = looping.condition.iter().chain(&looping.step).cloned().map(Stmt::Expr);
                let iteration: Block = looping.body.iter().cloned().chain(clauses).collect();
                let moving = moving_in(&iteration);
                looping.forbids_unswitching = self.has_test(&iteration, &|test| {
                    !reads(test, |id| moving.contains(&id)) && self.may_differ(test)
                });
            }
        }
    }

    /// A call of a function that holds any test counts, whatever `is_chosen` says.
    fn has_test(&self, block: &[Stmt], is_chosen: &dyn Fn(&Expr) -> bool) -> bool {
        let mut found = has(block, |stmt| deciding(stmt).is_some_and(is_chosen));
        walk_exprs(block, &mut |expr| {
            found |= match &expr.kind {
                ExprKind::Call(callee, _) => self.choosers.contains(callee),
                ExprKind::Conditional(test, ..) => is_chosen(test),
                ExprKind::Binary(op, left, right) if op.is_logical() => is_chosen(left) || is_chosen(right),
                ExprKind::Assign(..) => false,
                _ => expr.ty.is_bool() && is_chosen(expr),
            }
        });
        found
    }

    /// Whether it found more. `is_apart` says that only some threads may be here.
    fn find_varying(&mut self, block: &[Stmt], is_divergent: bool) -> bool {
        let before = self.varying.len();
        for stmt in block {
            let is_divergent_inside =
                is_divergent || deciding(stmt).is_some_and(|test| self.may_differ(test));
            if let Stmt::Declare(id, Some(value)) = stmt
                && self.may_differ(value)
            {
                self.varying.insert(*id);
            }
            // Threads that run a loop agree on its counter, if they agree on its bounds.
            let is_divergent = is_divergent && !matches!(stmt, Stmt::Loop(_));
            stmt.for_each_expr(|whole| {
                whole.walk(&mut |expr| {
                    if let Some(id) = assigned(expr)
                        && (is_divergent || self.may_differ(whole))
                    {
                        self.varying.insert(id);
                    }
                })
            });
            match stmt {
                Stmt::Loop(looping) => {
                    let leaves = has(&looping.body, |inner| {
                        matches!(inner, Stmt::Break | Stmt::Continue | Stmt::Goto(_))
                    });
                    self.find_varying(&looping.init, false);
                    self.find_varying(&looping.body, is_divergent_inside || leaves);
                }
                _ => stmt.for_each_block(|inner| _ = self.find_varying(inner, is_divergent_inside)),
            }
        }
        self.varying.len() > before
    }

    fn may_differ(&self, expr: &Expr) -> bool {
        expr.any(|part| match part.kind {
            ExprKind::Local(id) => self.varying.contains(&id),
            ExprKind::Call(callee, _) => {
                self.module[callee].depends_on_thread() || self.module[callee].body.is_some()
            }
            _ => false,
        })
    }
}

fn deciding(stmt: &Stmt) -> Option<&Expr> {
    match stmt {
        Stmt::If(test, ..) | Stmt::Switch(test, _) => Some(test),
        Stmt::Loop(looping) => looping.condition.as_ref(),
        _ => None,
    }
}

fn assigned(expr: &Expr) -> Option<LocalId> {
    let (ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }) = &expr.kind else { return None };
    variable_of(target)
}

/// The variables that each iteration computes from their last values, and those that follow from them.
fn moving_in(iteration: &[Stmt]) -> HashSet<LocalId> {
    let (mut moving, mut fresh) = (HashSet::new(), HashSet::new());
    for stmt in iteration {
        match stmt {
            Stmt::Declare(id, _) => drop(fresh.insert(*id)),
            Stmt::Expr(whole) => whole.walk(&mut |expr| {
                let Some(id) = assigned(expr) else { return };
                let is_reset = matches!(&expr.kind, ExprKind::Assign(None, _, value) if !reads(value, |read| read == id));
                if is_reset { fresh.insert(id) } else { moving.insert(id) };
            }),
            _ => {}
        }
    }
    moving.retain(|id| !fresh.contains(id));
    walk_stmts(iteration, &mut |stmt| {
        let (id, value) = match stmt {
            Stmt::Declare(id, Some(value)) => (Some(*id), value),
            Stmt::Expr(expr @ Expr { kind: ExprKind::Assign(_, target, value), .. })
                if matches!(target.kind, ExprKind::Local(_)) =>
            {
                (assigned(expr), &**value)
            }
            _ => return,
        };
        if reads(value, |read| moving.contains(&read)) {
            moving.extend(id);
        }
    });
    moving
}
