//! A cheap body for kernels in which only some threads reach the meetings that `lockstep` adds.
//!
//! The general state machine schedules each warp by itself, at many times the cost of a barrier. A meeting needs
//! less: it is enough that the whole block goes through the kernel in source order, with the threads that a branch
//! leaves out skipping ahead. Each meeting is then one barrier that all threads reach.
//!
//! 1. Branches and loops that hold a barrier are flattened into `Step`s: plain code, barriers, and labels.
//! 2. A jump to one of those labels sets `skip` to the label's number. Plain code runs only while `skip` is 0.
//! 3. A loop repeats while any thread of the block is still in it.
//!
//! ```text
//! if (t < 16) {                 if (skip == 0) { if (!(t < 16)) skip = 1; }
//!     meet();           =>      barrier();
//!     s[t] += s[t + 16];        if (skip == 0) { s[t] += s[t + 16]; }
//! }                             if (skip == 1) skip = 0;
//! ```

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::{At, Symbol};

use super::machine;
use crate::analysis::effects::has;
use crate::analysis::uniformity::{self, Reach};
use crate::normalize::inline::Keeps;
use crate::{Helper, Helpers};

enum Step {
    Plain(Stmt),
    /// True for one that the source has, rather than a meeting.
    Barrier(bool),
    Label(Symbol),
    Loop(Vec<Step>),
}

/// `None` if the kernel has no meetings, or needs the scheduler for something else.
pub fn build(
    module: &Module,
    kernel: FunctionId,
    synchronizing: &Reach,
    helpers: &Helpers,
) -> Option<Function> {
    let (reached, converge) = (module.reachable([kernel]), helpers[Helper::Converge]);
    let barrier = reached.iter().copied().find(|&id| module[id].intrinsic == Some(Intrinsic::Barrier))?;
    let calls_exchange = |&id: &FunctionId| {
        let mut roles = module[id].calls().into_iter().map(|(callee, _)| module[callee].intrinsic);
        id != converge
            && !module[id].depends_on_thread()
            && roles.any(|role| {
                matches!(role, Some(Intrinsic::WarpExchange | Intrinsic::BlockExchange | Intrinsic::Arrived))
            })
    };
    if !reached.contains(&converge) || reached.iter().any(calls_exchange) {
        return None;
    }
    let (mut function, mut thread, mut body) =
        machine::flatten(module, kernel, synchronizing, Keeps::Synchronization(helpers));
    thread.push(Stmt::Label(machine::DONE.into()));
    let mut steps = Vec::new();
    Flattener { module, synchronizing, labels: 0 }.block(thread, &mut steps)?;
    if !barriers_are_convergent(module, kernel, converge) && skips_barrier_and_goes_on(&steps) {
        return None;
    }
    let skip = machine::declare_state(&mut function, "skip", &mut body);
    let round = machine::declare(&mut function, "round", Scalar::UInt.into(), 0, &mut body);
    let numbers = number_labels(&steps);
    while matches!(steps.last(), Some(Step::Label(_))) {
        steps.pop();
    }
    let vote = helpers[Helper::AnyThread];
    let mut predicator = Predicator { skip, round, barrier, vote, numbers, passed: HashSet::new(), runs: 0 };
    body.extend(predicator.steps(steps)?);
    Some(Function { body: Some(body), ..function })
}

/// Whether all threads reach the source's own barriers together.
fn barriers_are_convergent(module: &Module, kernel: FunctionId, converge: FunctionId) -> bool {
    let mut waiting = Vec::new();
    for id in module.reachable([kernel]).into_iter().filter(|&id| id != converge) {
        let calls_one = module[id].calls().iter().any(|(callee, _)| waiting.contains(callee));
        waiting.extend((calls_one || module[id].intrinsic == Some(Intrinsic::Barrier)).then_some(id));
    }
    uniformity::is_convergent(module, kernel, &Reach::among(&waiting), &mut HashMap::new())
}

/// Whether a thread may jump past one of the source's barriers and still have work to do. In CUDA that work would run
/// before the barrier opens, and here it would run after.
fn skips_barrier_and_goes_on(steps: &[Step]) -> bool {
    let (mut targets, mut past_barrier) = (HashSet::new(), HashSet::new());
    let (mut has_landed, mut found) = (false, false);
    walk_steps(steps, &mut |step| match step {
        Step::Plain(stmt) => {
            found |= has_landed && !stmt.is_remark();
            targets.extend(jumps_in(stmt));
        }
        Step::Barrier(is_own) => {
            found |= has_landed;
            past_barrier.extend(targets.iter().filter(|_| *is_own).copied());
        }
        Step::Label(label) => {
            has_landed |= past_barrier.contains(label);
            targets.remove(label);
        }
        // A thread that leaves a loop skips the barriers of its later iterations.
        Step::Loop(inner) => walk_steps(inner, &mut |step| found |= matches!(step, Step::Barrier(true))),
    });
    found
}

/// Numbers from 1 the labels that some step jumps to.
fn number_labels(steps: &[Step]) -> HashMap<Symbol, u32> {
    let (mut labels, mut targets) = (Vec::new(), HashSet::new());
    walk_steps(steps, &mut |step| match step {
        Step::Label(label) => labels.push(*label),
        Step::Plain(stmt) => targets.extend(jumps_in(stmt)),
        _ => {}
    });
    labels.into_iter().filter(|label| targets.contains(label)).zip(1..).collect()
}

fn jumps_in(stmt: &Stmt) -> Vec<Symbol> {
    let mut labels = Vec::new();
    walk_stmts(std::slice::from_ref(stmt), &mut |inner| {
        labels.extend(if let Stmt::Goto(label) = inner { Some(*label) } else { None })
    });
    labels
}

fn walk_steps(steps: &[Step], visit: &mut impl FnMut(&Step)) {
    for step in steps {
        visit(step);
        if let Step::Loop(inner) = step {
            walk_steps(inner, visit);
        }
    }
}

struct Flattener<'a> {
    module: &'a Module,
    synchronizing: &'a Reach,
    labels: u32,
}

impl Flattener<'_> {
    fn label(&mut self) -> Symbol {
        self.labels += 1;
        format!("kp_join_{}", self.labels).as_str().into()
    }

    fn block(&mut self, block: Block, out: &mut Vec<Step>) -> Option<()> {
        // Its variables were not hoisted, so it must stay in one piece.
        if !block.iter().any(|stmt| self.synchronizing.in_stmt(stmt)) {
            out.push(Step::Plain(Stmt::Block(block)));
            return Some(());
        }
        block.into_iter().try_for_each(|stmt| self.stmt(stmt, out))
    }

    fn stmt(&mut self, stmt: Stmt, out: &mut Vec<Step>) -> Option<()> {
        let unless = |condition: Expr, label| {
            Step::Plain(Stmt::If(condition.negated(), vec![Stmt::Goto(label)], Vec::new()))
        };
        match stmt {
            Stmt::Label(label) => out.push(Step::Label(label)),
            Stmt::Expr(expr) if expr.is_pure(self.module) => {}
            _ if !self.synchronizing.in_stmt(&stmt) => out.push(Step::Plain(stmt)),
            Stmt::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => {
                out.push(Step::Barrier(self.module[callee].intrinsic == Some(Intrinsic::Barrier)))
            }
            Stmt::Block(block) => self.block(block, out)?,
            Stmt::If(condition, then, otherwise) => {
                let [second, end] = [self.label(), self.label()];
                out.push(unless(condition, second));
                self.block(then, out)?;
                out.extend((!otherwise.is_empty()).then_some(Step::Plain(Stmt::Goto(end))));
                out.push(Step::Label(second));
                if !otherwise.is_empty() {
                    self.block(otherwise, out)?;
                    out.push(Step::Label(end));
                }
            }
            Stmt::Loop(looping) => {
                let Loop { condition, step, mut body, tests_last, .. } = *looping;
                let ([next, end], mut inner) = ([self.label(), self.label()], Vec::new());
                redirect(&mut body, Some(end), next);
                self.block(body, &mut inner)?;
                inner.push(Step::Label(next));
                inner.extend(step.map(|step| Step::Plain(Stmt::Expr(step))));
                if let Some(condition) = condition {
                    inner.insert(if tests_last { inner.len() } else { 0 }, unless(condition, end));
                }
                out.extend([Step::Loop(inner), Step::Label(end)]);
            }
            _ => return None,
        }
        Some(())
    }
}

/// Turns the `break` and `continue` of one loop into jumps to labels.
fn redirect(block: &mut Block, end: Option<Symbol>, next: Symbol) {
    for stmt in block {
        match (&mut *stmt, end) {
            (Stmt::Break, Some(end)) => *stmt = Stmt::Goto(end),
            (Stmt::Continue, _) => *stmt = Stmt::Goto(next),
            (Stmt::Loop(_), _) => {}
            (Stmt::Switch(_, cases), _) => redirect(cases, None, next),
            _ => stmt.for_each_block_mut(|inner| redirect(inner, end, next)),
        }
    }
}

struct Predicator {
    skip: Expr,
    round: Expr,
    barrier: FunctionId,
    vote: FunctionId,
    numbers: HashMap<Symbol, u32>,
    /// The labels that lie behind.
    passed: HashSet<Symbol>,
    runs: u32,
}

impl Predicator {
    fn at(&self) -> At {
        self.skip.at
    }

    fn skip_is(&self, number: u32) -> Expr {
        self.skip.clone().binary(BinaryOp::Equal, Expr::integer(number, Scalar::UInt, self.at()))
    }

    fn set_skip(&self, number: u32) -> Stmt {
        Stmt::Expr(self.skip.clone().assign(Expr::integer(number, Scalar::UInt, self.at())))
    }

    /// `None` if a jump goes backwards, or into the middle of a plain statement.
    fn steps(&mut self, steps: Vec<Step>) -> Option<Block> {
        let (mut out, mut plain) = (Vec::new(), Vec::new());
        for step in steps {
            if !matches!(step, Step::Plain(_)) {
                out.extend(self.guarded(std::mem::take(&mut plain))?);
            }
            match step {
                Step::Plain(stmt) => plain.push(stmt),
                Step::Barrier(_) => out.push(Stmt::Expr(Expr::new(
                    ExprKind::Call(self.barrier, Vec::new()),
                    Type::void(),
                    self.at(),
                ))),
                Step::Label(label) => {
                    self.passed.insert(label);
                    let lands = |&number| Stmt::If(self.skip_is(number), vec![self.set_skip(0)], Vec::new());
                    out.extend(self.numbers.get(&label).map(lands));
                }
                Step::Loop(inner) => {
                    let round = self.round.clone().wrap(Scalar::UInt, |target| ExprKind::Step {
                        target,
                        op: BinaryOp::Add,
                        postfix: false,
                    });
                    let any = Expr::new(
                        ExprKind::Call(self.vote, vec![self.skip_is(0), round]),
                        Scalar::Bool,
                        self.at(),
                    );
                    let body = self.steps(inner)?;
                    out.push(Stmt::Loop(Box::new(Loop {
                        condition: Some(any),
                        body,
                        tests_last: true,
                        ..Loop::default()
                    })));
                }
            }
        }
        out.extend(self.guarded(plain)?);
        Some(out)
    }

    fn guarded(&mut self, mut plain: Block) -> Option<Block> {
        let stays_inside =
            |label: &Symbol| has(&plain, |stmt| matches!(stmt, Stmt::Label(own) if own == label));
        let is_possible = |label| {
            stays_inside(&label) || self.numbers.contains_key(&label) && !self.passed.contains(&label)
        };
        if !plain.iter().flat_map(jumps_in).all(is_possible) {
            return None;
        }
        if plain.iter().all(Stmt::is_remark) {
            return Some(Vec::new());
        }
        self.runs += 1;
        let end = format!("kp_end_{}", self.runs).as_str().into();
        self.replace_jumps(&mut plain, end);
        Some(vec![Stmt::If(self.skip_is(0), plain, Vec::new()), Stmt::Label(end)])
    }

    fn replace_jumps(&self, block: &mut Block, end: Symbol) {
        for stmt in block {
            match stmt {
                Stmt::Goto(label) if self.numbers.contains_key(label) => {
                    *stmt = Stmt::Block(vec![self.set_skip(self.numbers[label]), Stmt::Goto(end)])
                }
                _ => stmt.for_each_block_mut(|inner| self.replace_jumps(inner, end)),
            }
        }
    }
}
