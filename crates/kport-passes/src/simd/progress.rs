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
/// thread always wins. Nor is one that takes tickets from a counter, unless a poll decides how many.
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
    let own: HashSet<_> = values.iter().copied().filter(is_own).collect();
    // A counter may stand still if a poll decides its step, as in `if (ready[j]) ++j`.
    let Taint { variables: polled, values: from_polls, .. } = Taint::spread(code, body, polls.clone(), true);
    let counters = Taint::spread_around(code, body, own.clone(), false, polls.clone()).variables;
    let always_moves = |value: &Value| !matches!(code[*value].op, Op::Get(it) if polled.contains(&it) && counters.contains(&it));
    let moving = Taint::spread(code, body, own.into_iter().filter(always_moves).collect(), false).values;
    let address = |value: Value| code[value].operands[0];
    let retried = Vec::from_iter(body.iter().filter_map(|statement| {
        let Statement::Let(value) = *statement else { return None };
        Swap::new(code, value)
            .filter(|swap| swap.is_retried_until_it_wins(body, &values))
            .map(|_| address(value))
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
        ) && code.constant(code[value].operands[1]) != Some(0)
            && !from_polls.contains(&code[value].operands[1]);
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

/// A compare-and-swap in a loop.
struct Swap<'a> {
    code: &'a Code,
    seen: Value,
    bytes: u8,
}

impl<'a> Swap<'a> {
    fn new(code: &'a Code, seen: Value) -> Option<Self> {
        let Op::Atomic(Atomic::CompareAndSwap, bytes) = code[seen].op else { return None };
        Some(Swap { code, seen, bytes })
    }

    /// Whether it expects just what the loop last read, and the loop ends when it succeeds. A lock expects something
    /// else, and a semaphore may go on after a success.
    fn is_retried_until_it_wins(&self, body: &[Statement], values: &[Value]) -> bool {
        let expected = self.expected();
        let is_as_read = matches!(self.code[expected].op, Op::Get(_) | Op::Load(_) | Op::Atomic(..));
        let leaves_on_success = |statement: &Statement| {
            let Statement::If(_, condition, then, otherwise) = statement else { return false };
            let taken = self.on_success(*condition).map(|holds| if holds { then } else { otherwise });
            taken.is_some_and(|arm| matches!(arm.last(), Some(Statement::Break(_))))
        };
        is_as_read && values.contains(&expected) && body.iter().any(leaves_on_success)
    }

    fn expected(&self) -> Value {
        self.origin(self.code[self.seen].operands[1])
    }

    /// Looks through the operations that keep the swapped bits.
    fn origin(&self, value: Value) -> Value {
        let (operands, bits) = (&self.code[value].operands, u64::MAX >> (64 - 8 * self.bytes));
        let keeps_bits = match self.code[value].op {
            Op::Reinterpret | Op::Convert { .. } => true,
            Op::Binary(Binary::And) => {
                self.code.constant(operands[1]).is_some_and(|mask| mask & bits == bits)
            }
            _ => false,
        };
        if keeps_bits { self.origin(operands[0]) } else { value }
    }

    /// The value of a condition after a success, if that decides it.
    fn on_success(&self, condition: Value) -> Option<bool> {
        let operands = &self.code[condition].operands;
        let both = || [0, 1].map(|index| self.on_success(operands[index]));
        match self.code[condition].op {
            Op::Compare(compare @ (Compare::Equal | Compare::NotEqual)) => {
                let compared = [0, 1].map(|index| self.origin(operands[index]));
                (compared.contains(&self.seen) && compared.contains(&self.expected()))
                    .then_some(compare == Compare::Equal)
            }
            Op::Binary(Binary::Xor) if self.code.constant(operands[1]) == Some(1) => {
                self.on_success(operands[0]).map(|holds| !holds)
            }
            Op::Binary(Binary::And) => both().contains(&Some(false)).then_some(false),
            Op::Binary(Binary::Or) => both().contains(&Some(true)).then_some(true),
            _ => None,
        }
    }
}

/// What depends on some values, within the body of a loop.
struct Taint<'a> {
    code: &'a Code,
    values: HashSet<Value>,
    variables: HashSet<Variable>,
    /// The blocks that a tainted branch leaves.
    blocks: HashSet<Label>,
    /// The values that it does not pass through.
    barred: HashSet<Value>,
    follows_control: bool,
    reaches_exit: bool,
}

impl<'a> Taint<'a> {
    fn spread(code: &'a Code, body: &[Statement], values: HashSet<Value>, follows_control: bool) -> Self {
        Self::spread_around(code, body, values, follows_control, HashSet::default())
    }

    fn spread_around(
        code: &'a Code,
        body: &[Statement],
        values: HashSet<Value>,
        follows_control: bool,
        barred: HashSet<Value>,
    ) -> Self {
        let (variables, blocks) = (HashSet::default(), HashSet::default());
        let mut taint =
            Taint { code, values, variables, blocks, barred, follows_control, reaches_exit: false };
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
                    self.values.extend(((reads || gets) && !self.barred.contains(value)).then_some(*value));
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
