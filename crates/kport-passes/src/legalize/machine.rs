//! The fallback for kernels whose threads do not all wait at the same places.
//!
//! A barrier that some work-items skip is silently wrong on CPU drivers. So each thread becomes a state machine:
//! it runs to its next wait, notes where it is, and jumps to the one call of the scheduler, which all threads make
//! in step and which tells it whether to resume. The scheduler is `__kp_schedule` in `kport-front/headers/warp.h`.

use std::collections::HashMap;

use kport_ir::*;
use kport_syntax::Symbol;

use crate::analysis::uniformity::Reach;
use crate::normalize::constant_branches;
use crate::normalize::inline::{Exit, Inliner, Keeps};
use crate::{Helper, Helpers};

// Shared with `kport-front/headers/warp.h`. An odd site is a warp's wait, an even one the block's.
const SITE_DONE: u32 = 0xffff_fffe;
const VERDICT_RUN: u32 = 1;
const VERDICT_FINISHED: u32 = 2;

const PAUSE: &str = "kp_pause";
pub const DONE: &str = "kp_done";
const DISPATCH: &str = "kp_dispatch";

struct Machine<'a> {
    module: &'a Module,
    site: Expr,
    /// Where an exchange leaves its last arguments: the mask and the value.
    published: Vec<Expr>,
    resumptions: Block,
    /// The labels so far, each with the length that `resumptions` had there.
    labels: HashMap<Symbol, usize>,
}

pub fn build(module: &Module, kernel: FunctionId, synchronizing: &Reach, helpers: &Helpers) -> Function {
    let (mut function, thread, mut body) =
        flatten(module, kernel, synchronizing, Keeps::Synchronization(helpers));
    let at = function.identity.at;
    let site = declare_state(&mut function, "site", &mut body);
    let [mask, value, round, verdict] = [("mask", 0), ("value", 0), ("round", 0), ("verdict", VERDICT_RUN)]
        .map(|(name, start)| declare(&mut function, name, Scalar::UInt.into(), start, &mut body));
    let published = vec![mask.clone(), value.clone()];
    let run = Machine::new(module, &site, published).resumable(thread);
    let next_round =
        round.wrap(Scalar::UInt, |target| ExprKind::Step { target, op: BinaryOp::Add, postfix: false });
    let schedule = Expr::new(
        ExprKind::Call(helpers[Helper::Schedule], vec![site, mask, value, next_round, verdict.clone()]),
        Scalar::UInt,
        at,
    );
    let is_due = verdict.clone().binary(BinaryOp::Equal, Expr::integer(VERDICT_RUN, Scalar::UInt, at));
    let rounds = vec![
        Stmt::If(is_due, run, Vec::new()),
        Stmt::Label(PAUSE.into()),
        Stmt::Expr(verdict.clone().assign(schedule)),
    ];
    body.push(repeat_until(rounds, verdict, VERDICT_FINISHED));
    Function { body: Some(body), ..function }
}

/// For a kernel whose threads all wait at the same places, so that `barrier` can stand in for the scheduler.
pub fn build_in_step(
    module: &Module,
    kernel: FunctionId,
    synchronizing: &Reach,
    barrier: FunctionId,
) -> Function {
    let (mut function, thread, mut body) = flatten(module, kernel, synchronizing, Keeps::Barriers);
    let site = declare_state(&mut function, "site", &mut body);
    let wait = Stmt::Expr(Expr::new(ExprKind::Call(barrier, Vec::new()), Type::void(), site.at));
    let run = Machine::new(module, &site, Vec::new()).resumable(thread);
    // PoCL would add the first barrier itself, and for one or two work-items it does so wrongly.
    let round = vec![wait.clone(), Stmt::Block(run), Stmt::Label(PAUSE.into()), wait];
    body.push(repeat_until(round, site, SITE_DONE));
    Function { body: Some(body), ..function }
}

/// The kernel with no body, a thread's work with the functions that synchronise inlined, and the variables that live across a barrier.
pub fn flatten(
    module: &Module,
    kernel: FunctionId,
    synchronizing: &Reach,
    keeps: Keeps,
) -> (Function, Block, Block) {
    let mut function = module[kernel].clone();
    let mut body = function.body.take().unwrap_or_default();
    constant_branches::fold(module, &mut body);
    let mut inliner = Inliner { module, synchronizing, keeps, function, hoisted: Vec::new(), labels: 0 };
    let thread = inliner.block(body, &Exit { result: None, label: DONE.into() });
    let Inliner { mut function, hoisted, .. } = inliner;
    let declarations = hoisted.into_iter().map(|id| declare_hoisted(&mut function, id)).collect();
    (function, thread, declarations)
}

/// To a compiler every label is reachable from the start, and reading an unset variable there is undefined. So the
/// variable starts as zero.
fn declare_hoisted(function: &mut Function, id: LocalId) -> Stmt {
    let (at, ty) = (function.identity.at, &mut function[id].ty);
    // Intel's CPU driver drops the stores to a shared array if it sees that the pointer which reads it may be null.
    if ty.spaces() == Spaces::LOCAL {
        *ty = ty.qualified(Qualifiers { is_volatile: true, ..Qualifiers::default() });
    }
    Stmt::Declare(id, Some(Expr::zero(ty, at)))
}

/// Declares the variable that says where a thread goes on. It is volatile, because an optimiser that knows its values
/// copies the barriers into divergent paths, where PoCL crashes and Intel's CPU driver computes wrongly.
pub fn declare_state(function: &mut Function, name: &str, body: &mut Block) -> Expr {
    function.kernel.iter_mut().for_each(|kernel| kernel.forbids_reordering = true);
    let volatile = Qualifiers { is_volatile: true, ..Qualifiers::default() };
    declare(function, name, Type::from(Scalar::UInt).qualified(volatile), 0, body)
}

pub fn declare(function: &mut Function, name: &str, ty: Type, start: u32, body: &mut Block) -> Expr {
    let (id, at) = (function.add_variable(&format!("kp_{name}"), ty), function.identity.at);
    body.push(Stmt::Declare(id, Some(Expr::integer(start, Scalar::UInt, at))));
    function.local(id, at)
}

fn repeat_until(body: Block, variable: Expr, end: u32) -> Stmt {
    let end = Expr::integer(end, Scalar::UInt, variable.at);
    let condition = Some(variable.binary(BinaryOp::NotEqual, end));
    Stmt::Loop(Box::new(Loop { condition, body, tests_last: true, ..Loop::default() }))
}

impl<'a> Machine<'a> {
    fn new(module: &'a Module, site: &Expr, published: Vec<Expr>) -> Self {
        Machine { module, site: site.clone(), published, resumptions: Vec::new(), labels: HashMap::new() }
    }

    /// Runs `thread` from where it stopped to its next wait.
    fn resumable(mut self, mut thread: Block) -> Block {
        self.replace_waits(&mut thread);
        let finish = self.site.clone().assign(Expr::integer(SITE_DONE, Scalar::UInt, self.site.at));
        let dispatch = [Stmt::Label(DISPATCH.into()), Stmt::Switch(self.site, self.resumptions)];
        dispatch.into_iter().chain(thread).chain([Stmt::Label(DONE.into()), Stmt::Expr(finish)]).collect()
    }

    fn replace_waits(&mut self, block: &mut Block) {
        for stmt in block {
            match stmt {
                Stmt::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) => {
                    let targets = match self.module[*callee].intrinsic {
                        Some(Intrinsic::Barrier) => vec![],
                        Some(Intrinsic::BlockExchange) => self.published[1..].to_vec(),
                        Some(Intrinsic::WarpExchange) => self.published.clone(),
                        _ => continue,
                    };
                    let jump = self.jump_and_resume(PAUSE, targets.len() == 2);
                    let published = targets
                        .into_iter()
                        .zip(arguments.drain(..))
                        .map(|(target, value)| Stmt::Expr(target.assign(value)));
                    *stmt = Stmt::Block(published.chain(jump).collect());
                }
                Stmt::Loop(looping) => {
                    let before = self.resumptions.len();
                    self.replace_waits(&mut looping.body);
                    // A loop with a second way in crashes PoCL 3, so each round goes through the one dispatch.
                    if self.resumptions.len() > before {
                        looping.body.splice(..0, self.jump_and_resume(DISPATCH, false));
                    }
                }
                Stmt::Label(label) => drop(self.labels.insert(*label, self.resumptions.len())),
                // So does a loop that is made with `goto`.
                Stmt::Goto(label)
                    if self.labels.get(label).is_some_and(|&before| before < self.resumptions.len()) =>
                {
                    let jump = stmt.clone();
                    *stmt = Stmt::Block(
                        self.jump_and_resume(DISPATCH, false).into_iter().chain([jump]).collect(),
                    );
                }
                _ => stmt.for_each_block_mut(|inner| self.replace_waits(inner)),
            }
        }
    }

    /// Leaves for `label`, and comes back just after.
    fn jump_and_resume(&mut self, label: &str, waits_for_warp: bool) -> [Stmt; 3] {
        // Sites grow in source order, which is how the scheduler knows which lanes are behind.
        let number = self.resumptions.len() as u32 + 2 + u32::from(waits_for_warp);
        let site = Expr::integer(number, Scalar::UInt, self.site.at);
        let resume = Symbol::from(&format!("kp_resume_{number}"));
        self.resumptions.extend([Stmt::Case(Some(site.clone())), Stmt::Goto(resume)]);
        [Stmt::Expr(self.site.clone().assign(site)), Stmt::Goto(label.into()), Stmt::Label(resume)]
    }
}
