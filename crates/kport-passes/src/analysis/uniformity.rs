//! Decides whether all threads of a block reach every barrier and warp operation of a kernel together.
//!
//! Only then may they become OpenCL barriers. When in doubt the answer is no, which costs speed and nothing else.
//!
//! `Walk` goes through a function in the order in which it runs, and keeps two facts:
//!
//! 1. Which variables are *varying*, that is, may differ between threads. A value varies if it comes from the thread's
//!    index, an atomic, private memory or another varying value, or if it is assigned in divergent code.
//! 2. Whether the current place is *divergent*, that is, reached by some threads only. A varying condition makes its
//!    branch divergent. A jump in divergent code extends that to the end of its switch, loop or function.
//!
//! A loop is walked until neither fact changes, and a function once for each pattern of varying arguments.
//!
//! ```text
//! int i = threadIdx.x;     i is varying
//! i = n;                   i is uniform again
//! if (threadIdx.x) i = 1;  i is varying, because some threads skip the assignment
//! while (i++ < n)          so the loop is divergent,
//!     __syncthreads();     and so is this barrier
//! ```

use std::collections::{HashMap, HashSet};

use kport_ir::*;

use kport_syntax::At;

use crate::analysis::effects::space_of;

/// The functions from which some kind of intrinsic can be reached.
pub struct Reach(HashSet<FunctionId>);

impl Reach {
    /// Those that synchronise with other threads where warps are emulated, or that ask which threads did.
    pub fn of_synchronization(module: &Module, roots: impl IntoIterator<Item = FunctionId>) -> Self {
        Self::reaching(module, roots, |intrinsic| {
            intrinsic.is_block_barrier()
                || matches!(
                    intrinsic,
                    Intrinsic::BlockExchange | Intrinsic::WarpExchange | Intrinsic::Arrived
                )
        })
    }

    /// Those that have one of the chosen intrinsics, or call one that has.
    pub fn reaching(
        module: &Module,
        roots: impl IntoIterator<Item = FunctionId>,
        is_chosen: fn(Intrinsic) -> bool,
    ) -> Self {
        let mut synchronizing = Reach(HashSet::new());
        for id in module.reachable(roots) {
            let is_primitive = module[id].intrinsic.is_some_and(is_chosen);
            if is_primitive || module[id].statements().iter().any(|stmt| synchronizing.in_stmt(stmt)) {
                synchronizing.0.insert(id);
            }
        }
        synchronizing
    }

    /// Exactly these functions.
    pub fn among(functions: &[FunctionId]) -> Self {
        Reach(functions.iter().copied().collect())
    }

    pub fn includes(&self, function: FunctionId) -> bool {
        self.0.contains(&function)
    }

    pub fn in_expr(&self, expr: &Expr) -> bool {
        expr.any(|part| matches!(part.kind, ExprKind::Call(callee, _) if self.includes(callee)))
    }

    pub fn in_stmt(&self, stmt: &Stmt) -> bool {
        if let Stmt::IfPtx { without: portable, .. } = stmt {
            return portable.iter().any(|stmt| self.in_stmt(stmt));
        }
        let mut found = false;
        stmt.for_each_expr(|expr| found = found || self.in_expr(expr));
        stmt.for_each_block(|block| found = found || block.iter().any(|stmt| self.in_stmt(stmt)));
        found
    }
}

#[derive(Clone, Copy)]
pub struct Verdict {
    /// The first barrier or warp operation that only some threads may reach.
    divergent_barrier: Option<At>,
    result_varies: bool,
}

/// A function, and which of its arguments differ between threads.
pub type Verdicts = HashMap<(FunctionId, Vec<bool>), Verdict>;

pub fn is_convergent(
    module: &Module,
    kernel: FunctionId,
    synchronizing: &Reach,
    known: &mut Verdicts,
) -> bool {
    !synchronizing.includes(kernel)
        || analyse(module, kernel, vec![false; module[kernel].parameter_count], synchronizing, known)
            .divergent_barrier
            .is_none()
}

/// The first barrier of the whole block that some threads may skip. `kernel` must reach no recursion.
pub fn first_divergent_barrier(module: &Module, kernel: FunctionId) -> Option<At> {
    let mut synchronizing = Reach(HashSet::new());
    for id in module.reachable([kernel]) {
        // A warp's exchange has barriers only in its emulation.
        let function = &module[id];
        let is_warps = function.intrinsic == Some(Intrinsic::WarpExchange);
        if function.is_block_barrier()
            || !is_warps && function.statements().iter().any(|stmt| synchronizing.in_stmt(stmt))
        {
            synchronizing.0.insert(id);
        }
    }
    let arguments = vec![false; module[kernel].parameter_count];
    synchronizing
        .includes(kernel)
        .then(|| analyse(module, kernel, arguments, &synchronizing, &mut Verdicts::new()).divergent_barrier)?
}

fn analyse(
    module: &Module,
    id: FunctionId,
    arguments: Vec<bool>,
    synchronizing: &Reach,
    known: &mut Verdicts,
) -> Verdict {
    let key = (id, arguments);
    if let Some(&verdict) = known.get(&key) {
        return verdict;
    }
    let function = &module[id];
    let varying = (0..key.1.len()).filter(|&index| key.1[index]).map(|index| LocalId(index as u32)).collect();
    let mut walk = Walk {
        module,
        synchronizing,
        known,
        varying,
        ever: HashSet::new(),
        exposed: HashSet::new(),
        divergence: Divergence::default(),
        verdict: Verdict { divergent_barrier: None, result_varies: false },
    };
    walk_stmts(function.statements(), &mut |stmt| {
        walk.divergence.function |= matches!(stmt, Stmt::Goto(_));
        stmt.for_each_expr(|expr| note_exposed(expr, &mut walk.exposed));
    });
    walk.block(function.statements());
    let verdict = walk.verdict;
    known.insert(key, verdict);
    verdict
}

/// Finds the variables that may be changed through a pointer.
pub fn note_exposed(expr: &Expr, exposed: &mut HashSet<LocalId>) {
    match &expr.kind {
        ExprKind::Index(base, index) if matches!(base.kind, ExprKind::Decay(_)) => {
            base.for_each_operand(|array| note_exposed(array, exposed));
            return note_exposed(index, exposed);
        }
        ExprKind::AddressOf(object) | ExprKind::Decay(object) if !object.ty.is_const() => {
            exposed.extend(if let ExprKind::Local(id) = object.root().kind { Some(id) } else { None });
        }
        _ => {}
    }
    expr.for_each_operand(|operand| note_exposed(operand, exposed));
}

/// Why only some threads may be here, by how long that lasts.
#[derive(Clone, Copy, Default, PartialEq)]
struct Divergence {
    branch: bool,
    switch: bool,
    iteration: bool,
    function: bool,
    in_switch: bool,
}

impl Divergence {
    fn any(self) -> bool {
        self.branch || self.switch || self.iteration || self.function
    }
}

struct Walk<'a> {
    module: &'a Module,
    synchronizing: &'a Reach,
    known: &'a mut Verdicts,
    varying: HashSet<LocalId>,
    /// What has varied at any point of the innermost loop or switch, which a jump may carry anywhere in it.
    ever: HashSet<LocalId>,
    exposed: HashSet<LocalId>,
    divergence: Divergence,
    verdict: Verdict,
}

impl Walk<'_> {
    fn set(&mut self, variable: LocalId, varies: bool) {
        if varies || self.divergence.any() {
            self.varying.insert(variable);
            self.ever.insert(variable);
        } else {
            self.varying.remove(&variable);
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn branches(&mut self, varies: bool, first: impl FnOnce(&mut Self), second: impl FnOnce(&mut Self)) {
        let (outer, before) = (self.divergence.branch, self.varying.clone());
        self.divergence.branch |= varies;
        first(self);
        let after_first = std::mem::replace(&mut self.varying, before);
        second(self);
        self.varying.extend(after_first);
        self.divergence.branch = outer;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => drop(self.varies(expr)),
            Stmt::Declare(id, value) => {
                let varies = value.as_ref().is_some_and(|value| self.varies(value));
                self.set(*id, varies);
            }
            Stmt::Block(block) | Stmt::IfPtx { without: block, .. } => self.block(block),
            Stmt::If(condition, then, otherwise) => {
                let varies = self.varies(condition);
                self.branches(varies, |walk| walk.block(then), |walk| walk.block(otherwise));
            }
            Stmt::Switch(selector, body) => {
                let (varies, outer) = (self.varies(selector), self.divergence);
                (self.divergence.switch, self.divergence.in_switch) = (outer.switch || varies, true);
                self.with_jumps(|walk| walk.block(body));
                (self.divergence.switch, self.divergence.in_switch) = (outer.switch, outer.in_switch);
            }
            Stmt::Case(_) => self.varying.extend(self.ever.clone()),
            Stmt::Loop(looping) => self.iterate(looping),
            Stmt::Break if self.divergence.in_switch => self.divergence.switch |= self.divergence.any(),
            Stmt::Break | Stmt::Continue => self.divergence.iteration |= self.divergence.any(),
            Stmt::Return(result) => {
                self.verdict.result_varies |=
                    result.as_ref().is_some_and(|result| self.varies(result)) || self.divergence.any();
                self.divergence.function |= self.divergence.any();
            }
            _ => {}
        }
    }

    fn with_jumps(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.ever, self.varying.clone());
        body(self);
        self.varying.extend(self.ever.iter().copied());
        self.ever.extend(outer);
    }

    fn iterate(&mut self, looping: &Loop) {
        self.block(&looping.init);
        let outer = self.divergence;
        self.divergence.in_switch = false;
        self.with_jumps(|walk| {
            loop {
                let before = (walk.ever.len(), walk.divergence);
                walk.divergence.iteration |=
                    looping.condition.as_ref().is_some_and(|condition| walk.varies(condition));
                walk.block(&looping.body);
                walk.varying.extend(walk.ever.clone());
                if let Some(step) = &looping.step {
                    walk.varies(step);
                }
                walk.varying.extend(walk.ever.clone());
                if before == (walk.ever.len(), walk.divergence) {
                    break;
                }
            }
        });
        (self.divergence.iteration, self.divergence.in_switch) = (outer.iteration, outer.in_switch);
    }

    /// Whether the value may differ between threads.
    fn varies(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Local(id) => self.varying.contains(id) || self.exposed.contains(id),
            ExprKind::Assign(op, target, value) => {
                let varies = self.varies(value);
                self.store(target, varies, op.is_none())
            }
            ExprKind::Step { target, .. } => self.store(target, false, false),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                let (first, mut second) = (self.varies(left), false);
                self.branches(first, |walk| second = walk.varies(right), |_| {});
                first || second
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let (choice, mut first, mut second) = (self.varies(condition), false, false);
                self.branches(
                    choice,
                    |walk| first = walk.varies(then),
                    |walk| second = walk.varies(otherwise),
                );
                choice || first || second
            }
            ExprKind::Comma(first, last) => {
                self.varies(first);
                self.varies(last)
            }
            ExprKind::Call(callee, arguments) => self.call(*callee, arguments, expr.at),
            _ => {
                let is_load = matches!(expr.kind, ExprKind::Index(..) | ExprKind::Deref(_))
                    && !matches!(expr.root().kind, ExprKind::Local(_));
                let is_own = is_load && space_of(self.module, expr).includes(Spaces::PRIVATE);
                let mut varies =
                    is_own || expr.ty.is_volatile() && space_of(self.module, expr) != Spaces::LOCAL;
                expr.for_each_operand(|operand| varies |= self.varies(operand));
                varies
            }
        }
    }

    fn store(&mut self, target: &Expr, value_varies: bool, replaces: bool) -> bool {
        let is_whole = replaces && matches!(target.kind, ExprKind::Local(_));
        let varies = value_varies | (!is_whole && self.varies(target));
        if let ExprKind::Local(id) = target.root().kind {
            self.set(id, varies);
        }
        varies
    }

    fn call(&mut self, id: FunctionId, arguments: &[Expr], at: At) -> bool {
        let is_own_memory = arguments.iter().any(|argument| argument.ty.spaces().includes(Spaces::PRIVATE));
        let arguments: Vec<_> = arguments.iter().map(|argument| self.varies(argument)).collect();
        self.verdict.divergent_barrier = self
            .verdict
            .divergent_barrier
            .or((self.synchronizing.includes(id) && self.divergence.any()).then_some(at));
        if self.module[id].body.is_none() {
            return self.module[id].depends_on_thread() || is_own_memory || arguments.contains(&true);
        }
        let verdict = analyse(self.module, id, arguments, self.synchronizing, self.known);
        self.verdict.divergent_barrier = self.verdict.divergent_barrier.or(verdict.divergent_barrier);
        verdict.result_varies
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::lower;

    fn is_divergent(body: &str) -> bool {
        let file =
            lower(&format!("#include <cooperative_groups.h>\n__global__ void k(int *p, int n) {{ {body} }}"));
        super::first_divergent_barrier(&file.module, file.kernels[0]).is_some()
    }

    #[test]
    fn a_barrier_that_all_threads_reach_is_not_divergent() {
        for body in [
            "if (blockIdx.x < n) __syncthreads();",
            "for (int s = blockDim.x / 2; s > 0; s /= 2) { if (threadIdx.x < s) p[s] = 1; __syncthreads(); }",
            "int i = threadIdx.x; i = n; if (i) __syncthreads();",
            "if (threadIdx.x < 32) __syncwarp();",
        ] {
            assert!(!is_divergent(body), "{body}");
        }
    }

    #[test]
    fn a_barrier_after_a_thread_dependent_branch_or_jump_is_divergent() {
        for body in [
            "if (threadIdx.x < n) __syncthreads();",
            "if (threadIdx.x >= n) return; __syncthreads_or(n);",
            "int i = 0; if (threadIdx.x) i = 1; while (i++ < n) __syncthreads();",
            "if (atomicAdd(p, 1)) cooperative_groups::this_thread_block().sync();",
        ] {
            assert!(is_divergent(body), "{body}");
        }
    }
}
