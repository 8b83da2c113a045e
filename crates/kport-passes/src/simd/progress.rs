//! Finds the code that would hang or go wrong if a gang's lanes ran in step and its block's gangs one by one.
//! Such a kernel runs with a coroutine for each thread.

use foldhash::HashSet;
use kport_ir::Module;

use super::code::*;
use super::dependence::{Dependence, Level};
use super::is_shared;

/// The loops that may wait for another thread: their exit depends on memory that they poll at one address.
///
/// A loop that tries a compare-and-swap in each iteration, from the value that it last saw, is no such loop: some
/// thread always wins. Nor is one that takes tickets from a counter.
pub fn spin_loops(module: &Module, code: &Code) -> HashSet<Label> {
    let mut found = HashSet::default();
    walk(&code.body, &mut |statement| {
        if let Statement::Loop(label, body) = statement {
            let polls = polls(module, code, *label, body);
            if !polls.is_empty() && Taint::spread(code, body, polls, true).reaches_exit {
                found.insert(*label);
            }
        }
    });
    found
}

fn polls(module: &Module, code: &Code, label: Label, body: &[Statement]) -> HashSet<Value> {
    let values = code.values_in(body);
    let has_fence = values.iter().any(|&value| matches!(code[value].op, Op::Fence { .. }));
    let may_poll = |value: &Value| match code[*value].op {
        Op::Load(access) => access.is_volatile || has_fence,
        op => matches!(op, Op::Atomic(..)),
    };
    let mut polls: HashSet<_> = values.iter().copied().filter(may_poll).collect();
    if polls.is_empty() {
        return polls;
    }
    let is_own = |value: &Value| matches!(code[*value].op, Op::Get(it) if code.variables[it.index()].owner == Some(label));
    let moving = Taint::spread(code, body, values.iter().copied().filter(is_own).collect(), false).values;
    let address = |value: Value| code[value].operands[0];
    let retried = Vec::from_iter(body.iter().filter_map(|statement| {
        let Statement::Let(value) = *statement else { return None };
        let is_swap = matches!(code[value].op, Op::Atomic(Atomic::CompareAndSwap, _));
        let expected = *code[value].operands.get(1).filter(|_| is_swap)?;
        values.contains(&expected).then_some(address(value))
    }));
    let has_barrier = values.iter().any(|&value| code[value].op == Op::Barrier);
    let all = polls.clone();
    polls.retain(|&value| {
        let counts = matches!(
            code[value].op,
            Op::Atomic(
                Atomic::Update(Binary::Add | Binary::Subtract) | Atomic::Increment | Atomic::Decrement,
                _
            )
        ) && code.constant(code[value].operands[1]) != Some(0);
        let is_alone = || all.iter().all(|&other| other == value || address(other) != address(value));
        let root = code[code.root(address(value))].op;
        // The code of `printf` never waits.
        let is_report = matches!(root, Op::Global(id) if module[id].identity.name.as_str() == "__kp_report");
        let is_harmless = counts && is_alone()
            || has_barrier && is_shared(module, root)
            || matches!(root, Op::Slot(_))
            || is_report;
        !is_harmless && !moving.contains(&address(value)) && !retried.contains(&address(value))
    });
    polls
}

/// What depends on some values, within the body of a loop.
struct Taint<'a> {
    code: &'a Code,
    values: HashSet<Value>,
    variables: HashSet<Variable>,
    /// The blocks that a tainted branch leaves.
    blocks: HashSet<Label>,
    follows_control: bool,
    reaches_exit: bool,
}

impl<'a> Taint<'a> {
    fn spread(code: &'a Code, body: &[Statement], values: HashSet<Value>, follows_control: bool) -> Self {
        let (variables, blocks) = (HashSet::default(), HashSet::default());
        let mut taint = Taint { code, values, variables, blocks, follows_control, reaches_exit: false };
        let size = |taint: &Taint| taint.values.len() + taint.variables.len() + taint.blocks.len();
        loop {
            let before = size(&taint);
            taint.visit(body, false, &mut Vec::new());
            if size(&taint) == before {
                return taint;
            }
        }
    }

    fn visit(&mut self, statements: &[Statement], is_controlled: bool, inner: &mut Vec<Label>) {
        for statement in statements {
            let reads = self.code.operands(statement).iter().any(|operand| self.values.contains(operand));
            match statement {
                Statement::Let(value) => {
                    let gets = matches!(self.code[*value].op, Op::Get(it) if self.variables.contains(&it));
                    self.values.extend((reads || gets).then_some(*value));
                }
                Statement::Set(variable, _) if reads || is_controlled => _ = self.variables.insert(*variable),
                Statement::Break(label) if is_controlled => match inner.contains(label) {
                    true => drop(self.blocks.insert(*label)),
                    false => self.reaches_exit = true,
                },
                _ => {}
            }
            let Some(label) = statement.label() else { continue };
            let is_controlled =
                is_controlled || self.follows_control && (reads || self.blocks.contains(&label));
            inner.push(label);
            statement.lists().for_each(|list| self.visit(list, is_controlled, inner));
            inner.pop();
        }
    }
}

/// Whether threads on the two sides of a branch may be meant to meet, each at a barrier or a warp operation of
/// its own.
pub fn meets_across_arms(code: &Code, dependence: &Dependence) -> bool {
    let is_barrier = |op| op == Op::Barrier;
    let meets_whole_warp = |list: &Statements| {
        code.values_in(list).into_iter().any(|value| {
            matches!(code[value].op, Op::Warp(_))
                && code.constant(code[value].operands[0]) == Some(u32::MAX.into())
        })
    };
    let mut found = false;
    walk(&code.body, &mut |statement| {
        let Statement::If(label, _, then, otherwise) = statement else { return };
        let leaves = |list: &Statements| matches!(list.last(), Some(Statement::Break(_)));
        let waits = [then, otherwise].map(|arm| code.contains(arm, is_barrier));
        let barriers_meet = waits[0] && (waits[1] || leaves(then)) || waits[1] && leaves(otherwise);
        found |= dependence.control(*label) >= Level::Gang && barriers_meet
            || dependence.control(*label) == Level::Lane
                && meets_whole_warp(then)
                && meets_whole_warp(otherwise);
    });
    found
}
