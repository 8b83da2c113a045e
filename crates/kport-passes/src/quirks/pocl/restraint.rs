//! Finds the kernels for which two of PoCL's optimisations must be turned off.
//!
//! 1. PoCL tells LLVM that the iterations of its loop over the work-items are independent. LLVM then looks for no
//!    dependences at all, and its vectoriser reorders the strided accesses of a *single* work-item. This loses stores
//!    to `out[2 * i]`, and to a thread's own arrays and structs, which PoCL lays out side by side.
//! 2. PoCL adds barriers to the innermost loops that it believes all work-items to run together. It believes so
//!    wrongly where branches join, and it also miscompiles barriers that lie in a branch.
//!
//! No build option turns these off, but the two statements of [`LINES`] do.

use std::collections::HashSet;

use kport_ir::*;

use crate::analysis::effects::{changed_in, has, has_loop};
use crate::analysis::uniformity::Reach;

/// PoCL promises LLVM nothing about a kernel with a volatile access, and its search for loops that all work-items run
/// together ends at the first `if` and `else` that diverge.
pub const LINES: [&str; 5] = [
    super::IS_POCL,
    "    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.",
    "    volatile uint kp_restraint = get_local_id(0);",
    "    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;",
    "#endif",
];

pub fn run(module: &mut Module, kernel: FunctionId, synchronizing: &Reach) {
    if module.kernel_mut(kernel).revisits_strided_memory || is_unsafe(module, kernel, synchronizing) {
        for body in module.with_other_bodies(&[kernel]) {
            module.kernel_mut(body).forbids_reordering = true;
        }
    }
}

/// Whether anything in the kernel's text is unsafe. `simulation` finds the strided accesses to other memory.
fn is_unsafe(module: &Module, kernel: FunctionId, synchronizing: &Reach) -> bool {
    let functions = module.reachable([kernel]);
    let mut loops =
        Loops { synchronizing, has_barrier: synchronizing.includes(kernel), functions: HashSet::new() };
    for &id in &functions {
        let body = module[id].statements();
        if keeps_variables_in_memory(body) || loops.are_unsafe(body, false) {
            return true;
        }
        if loops.are_in(body) {
            loops.functions.insert(id);
        }
    }
    false
}

/// Whether a thread has arrays or structs that LLVM may fail to split into registers.
pub fn keeps_variables_in_memory(body: &[Stmt]) -> bool {
    let is_private = |expr: &Expr| expr.ty.spaces().includes(Spaces::PRIVATE);
    let known = known_variables(body);
    let mut found = false;
    walk_exprs(body, &mut |expr| {
        found |= match &expr.kind {
            ExprKind::Index(pointer, index) | ExprKind::Binary(_, pointer, index) if is_private(pointer) => {
                // A struct is copied in wider pieces than the elements of an array inside it.
                let is_member = pointer.any(|part| matches!(part.kind, ExprKind::Field(..)));
                if is_member { !index.is_c_constant() } else { !is_known(index, &known) }
            }
            ExprKind::Cast { operand, .. } if is_private(operand) => {
                let kind = |ty: &Type| ty.pointee().map(|pointee| pointee.kind.clone());
                kind(&operand.ty) != kind(&expr.ty)
            }
            ExprKind::Assign(..) | ExprKind::Step { .. } | ExprKind::Conditional(..) => is_private(expr),
            _ => false,
        }
    });
    found
}

/// The variables that are constants once the loops with constant bounds are unrolled.
fn known_variables(body: &[Stmt]) -> HashSet<LocalId> {
    let (changed, mut known) = (changed_in(body), HashSet::new());
    walk_stmts(body, &mut |stmt| match stmt {
        Stmt::Declare(id, Some(value)) if !changed.contains(id) && is_known(value, &known) => {
            known.insert(*id);
        }
        Stmt::Loop(looping) => {
            if let [Stmt::Declare(counter, Some(start))] = looping.init.as_slice()
                && let Some(Expr { kind: ExprKind::Binary(_, _, bound), .. }) = &looping.condition
                && is_known(start, &known)
                && is_known(bound, &known)
            {
                known.insert(*counter);
            }
        }
        _ => {}
    });
    known
}

fn is_known(expr: &Expr, known: &HashSet<LocalId>) -> bool {
    !expr.any(|part| match part.kind {
        ExprKind::Local(id) => !known.contains(&id),
        ExprKind::Call(..) | ExprKind::Global(_) => true,
        _ => false,
    })
}

struct Loops<'a> {
    synchronizing: &'a Reach,
    has_barrier: bool,
    /// Those that run a loop.
    functions: HashSet<FunctionId>,
}

impl Loops<'_> {
    fn are_in(&self, block: &[Stmt]) -> bool {
        let mut calls = false;
        walk_exprs(block, &mut |expr| calls |= self.is_in_call(expr));
        calls || has_loop(block)
    }

    fn is_in_call(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Call(callee, _) if self.functions.contains(&callee))
    }

    /// Whether some loop without a barrier holds a jump, or is reached through a branch. In a kernel without barriers,
    /// a guard such as `if (i < n)` does not count as a branch.
    fn are_unsafe(&self, block: &[Stmt], mut is_in_branch: bool) -> bool {
        let is_jump =
            |stmt: &Stmt| matches!(stmt, Stmt::Break | Stmt::Continue | Stmt::Return(_) | Stmt::Goto(_));
        block.iter().any(|stmt| {
            let mut found = false;
            stmt.for_each_expr(|expr| found |= is_in_branch && expr.any(|part| self.is_in_call(part)));
            found |= match stmt {
                Stmt::Label(_) => true,
                Stmt::Loop(looping) => {
                    !self.synchronizing.in_stmt(stmt) && (is_in_branch || has(&looping.body, is_jump))
                        || self.are_unsafe(&looping.body, is_in_branch)
                }
                Stmt::If(condition, then, otherwise) => {
                    let is_guard = !self.has_barrier && otherwise.is_empty() && !joins_paths(condition);
                    let is_branch = is_in_branch || !is_guard && !condition.is_c_constant();
                    self.are_unsafe(then, is_branch) || self.are_unsafe(otherwise, is_branch)
                }
                Stmt::Switch(_, body) => self.are_unsafe(body, true),
                Stmt::Block(body) | Stmt::IfPtx { without: body, .. } => self.are_unsafe(body, is_in_branch),
                _ => false,
            };
            is_in_branch |= match stmt {
                Stmt::If(condition, ..)
                    if !self.has_barrier && !joins_paths(&condition.clone().negated()) =>
                {
                    false
                }
                _ => has(std::slice::from_ref(stmt), |inner| matches!(inner, Stmt::Return(_))),
            };
            found
        })
    }
}

/// Whether the condition can hold by more than one path through its `&&` and `||`.
fn joins_paths(condition: &Expr) -> bool {
    fn has_two_ways(condition: &Expr, outcome: bool) -> bool {
        match &condition.without_implicit_casts().kind {
            ExprKind::Unary(UnaryOp::Not, operand) => has_two_ways(operand, !outcome),
            ExprKind::Binary(op, left, right) if op.is_logical() => {
                (*op == BinaryOp::Or) == outcome
                    || has_two_ways(left, outcome)
                    || has_two_ways(right, outcome)
            }
            _ => false,
        }
    }
    has_two_ways(condition, true)
}
