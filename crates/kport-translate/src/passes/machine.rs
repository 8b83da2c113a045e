//! The fallback for kernels whose threads do not all wait at the same places.
//!
//! A barrier that some work-items skip is silently wrong on CPU drivers. So each thread becomes a state machine:
//! it runs to its next wait, notes where it is, and jumps to the one call of the scheduler, which all threads make
//! in step and which tells it whether to resume. The scheduler is `__kp_schedule` in `headers/warp.h`.

use kport_ir::*;
use kport_syntax::Symbol;

use super::inline::{Exit, Inliner};
use super::uniformity::Waits;
use super::{Helper, Helpers};

// Shared with `headers/warp.h`. An odd site is a warp's wait, an even one the block's.
const SITE_DONE: u32 = 0xffff_fffe;
const VERDICT_RUN: u32 = 1;
const VERDICT_FINISHED: u32 = 2;

const PAUSE: &str = "kp_pause";
const DISPATCH: &str = "kp_dispatch";

struct Machine<'a> {
    module: &'a Module,
    site: Expr,
    mask: Expr,
    value: Expr,
    resumptions: Block,
}

pub fn build(module: &Module, kernel: FunctionId, waits: &Waits, helpers: &Helpers) -> Function {
    let mut function = module[kernel].clone();
    let (body, at) = (function.body.take().unwrap_or_default(), function.identity.at);
    let mut inliner =
        Inliner { module, waits, helpers, function, hoisted: Vec::new(), labels: 0, keeps_calls: false };
    let exit = Exit { result: None, label: "kp_done".into() };
    let mut thread = inliner.block(body, &exit);
    let Inliner { mut function, hoisted, .. } = inliner;

    let number = |value: u32| Expr::integer(value, Scalar::UInt, at);
    let mut body: Block = hoisted.into_iter().map(|id| Stmt::Declare(id, None)).collect();
    let [site, mask, value, round, verdict] =
        [("site", 0), ("mask", 0), ("value", 0), ("round", 0), ("verdict", VERDICT_RUN)].map(
            |(name, start)| {
                let id = function.add_variable(&format!("kp_{name}"), Scalar::UInt.into());
                body.push(Stmt::Declare(id, Some(number(start))));
                function.local(id, at)
            },
        );
    let mut machine = Machine {
        module,
        site: site.clone(),
        mask: mask.clone(),
        value: value.clone(),
        resumptions: Vec::new(),
    };
    machine.replace_waits(&mut thread);

    let mut run = vec![Stmt::Label(DISPATCH.into()), Stmt::Switch(site.clone(), machine.resumptions)];
    run.extend(
        thread
            .into_iter()
            .chain([Stmt::Label(exit.label), Stmt::Expr(site.clone().assign(number(SITE_DONE)))]),
    );
    let next_round =
        round.wrap(Scalar::UInt, |target| ExprKind::Step { target, op: BinaryOp::Add, postfix: false });
    let schedule = Expr::new(
        ExprKind::Call(helpers[Helper::Schedule], vec![site, mask, value, next_round, verdict.clone()]),
        Scalar::UInt,
        at,
    );
    let rounds = vec![
        Stmt::If(verdict.clone().binary(BinaryOp::Equal, number(VERDICT_RUN)), run, Vec::new()),
        Stmt::Label(PAUSE.into()),
        Stmt::Expr(verdict.clone().assign(schedule)),
    ];
    let condition = Some(verdict.binary(BinaryOp::NotEqual, number(VERDICT_FINISHED)));
    body.push(Stmt::Loop(Box::new(Loop { condition, body: rounds, tests_last: true, ..Loop::default() })));
    Function { body: Some(body), ..function }
}

impl Machine<'_> {
    fn replace_waits(&mut self, block: &mut Block) {
        for stmt in block {
            match stmt {
                Stmt::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) => {
                    let targets = match self.module[*callee].role {
                        Some(Role::Barrier) => vec![],
                        Some(Role::BlockExchange) => vec![self.value.clone()],
                        Some(Role::WarpExchange) => vec![self.mask.clone(), self.value.clone()],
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
