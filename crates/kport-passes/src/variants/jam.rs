//! Runs a work-item's items in step: a loop that is the same for all of them goes outside the loop over the items.
//!
//! Neighbouring items then read neighbouring memory together, which a CPU's caches and vector units need. A kernel's
//! threads may run in any order, so this is legal. The function says whether it ran: it does not if the guard at
//! the kernel's top stops any item, which is known before anything is written.
//!
//! A ragged loop, whose iteration count differs between items, also runs in step if there is a loop inside it. An item that has
//! finished sits out the remaining iterations.

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::At;

use super::{Items, counters, sums};
use crate::analysis::effects::{changed_in, has, has_loop, has_whole_turns, is_arithmetic};
use crate::quirks::intel_cpu::array_choices;

/// Beyond this, an item's variables would crowd a work-item's stack.
const MAX_BYTES_PER_ITEM: u64 = 128;

struct Jam<'a> {
    module: &'a Module,
    items: Items,
    /// The variables that differ between items, and so become arrays.
    varying: HashSet<LocalId>,
    /// Whether an item is still in the ragged loop, and how many are.
    is_active: LocalId,
    active_count: LocalId,
}

/// Where a statement stands. Ragged loops do not nest, since each doubles its body.
#[derive(Clone, Copy, PartialEq)]
enum Iteration {
    Outside,
    OfAll,
    OfSome,
}

/// The declarations before the guard, the guard, and what it lets through.
fn split_at_guard(module: &Module, mut body: Block) -> (Block, Option<Expr>, Block) {
    body.retain(|stmt| !stmt.is_remark());
    let is_harmless = |stmt: &Stmt| matches!(stmt, Stmt::Declare(_, value) if value.iter().all(|value| is_arithmetic(module, value)));
    let mut rest = body.split_off(body.iter().take_while(|stmt| is_harmless(stmt)).count());
    match rest.as_mut_slice() {
        [Stmt::If(condition, then, otherwise)]
            if otherwise.is_empty() && is_arithmetic(module, condition) =>
        {
            (body, Some(condition.take()), std::mem::take(then))
        }
        [Stmt::If(condition, then, otherwise), after @ ..]
            if matches!(then.as_slice(), [Stmt::Return(None)])
                && otherwise.is_empty()
                && is_arithmetic(module, condition) =>
        {
            (body, Some(condition.take().negated()), after.to_vec())
        }
        _ => (body, None, rest),
    }
}

/// `are_apart` tests that no two arguments overlap.
pub fn jam(module: &mut Module, item: &Function, are_apart: Option<&Expr>) -> Option<Function> {
    let mut function = Function { result: Scalar::Bool.into(), ..item.clone() };
    function.identity.name = format!("{}s", item.identity.name).as_str().into();
    let mut whole = function.body.take()?;
    counters::declare_in_loops(&mut function, &mut whole);
    let changed: HashSet<_> = [&whole, item.statements()].into_iter().flat_map(changed_in).collect();
    let (mut head, guard, mut work) = split_at_guard(module, whole);
    let has_atomics = module
        .reachable(item.calls().into_iter().map(|(callee, _)| callee))
        .iter()
        .any(|&id| module[id].is_atomic());
    if has_atomics
        || has(&work, |stmt| matches!(stmt, Stmt::Return(_) | Stmt::Goto(_)))
        || changed.iter().any(|id| id.index() < item.parameter_count)
    {
        return None;
    }
    let items = Items::new(module, &mut function);
    // Positions are spelled out where they are used, so that the compiler sees that items are neighbours.
    let first = function.local(LocalId(item.parameter_count as u32 - 3), At::END);
    let mut spelled_out = HashMap::from([(
        LocalId(item.parameter_count as u32 - 3),
        items.position(&first, items.index.clone()),
    )]);
    let mut guard = vec![Stmt::Expr(guard.unwrap_or_else(|| Expr::integer(1, Scalar::Bool, At::END)))];
    for block in [&mut head, &mut guard, &mut work] {
        counters::spell_out(module, block, &changed, &mut spelled_out, items.counter);
    }
    counters::count_from_zero(module, &mut function, &mut work, items.counter);
    let without_sums = work.clone();
    if let Some(are_apart) = are_apart {
        sums::keep_in_variables(module, &mut function, &mut work, are_apart);
    }
    counters::widen_indices(&mut work, items.counter);
    let [is_active, active_count] =
        ["kp_is_active", "kp_active_count"].map(|name| function.add_variable(name, Scalar::Int.into()));
    let mut jam = Jam { module, varying: HashSet::from([items.counter]), items, is_active, active_count };
    while jam.find_varying(&head, Iteration::Outside) | jam.find_varying(&work, Iteration::Outside) {}
    jam.varying.remove(&jam.items.counter);
    let mut arrays: Vec<_> = jam.varying.iter().copied().collect();
    arrays.sort();
    if arrays.iter().map(|&id| module.size_of(&function[id].ty)).sum::<u64>() > MAX_BYTES_PER_ITEM
        || arrays.iter().any(|&id| function[id].alignment.is_some())
        || chooses_between(&without_sums, &jam.varying)
    {
        return None;
    }
    jam.varying.insert(jam.items.counter);
    let Stmt::Expr(passes) = guard.remove(0) else { return None };
    let answer = |value: bool| Stmt::Return(Some(Expr::integer(value, Scalar::Bool, At::END)));
    let all_pass = function.add_variable("kp_all_pass", Scalar::Int.into());
    let all = function.local(all_pass, At::END);
    let passes = if passes.ty.is_bool() && !matches!(passes.kind, ExprKind::Cast { .. }) {
        passes
    } else {
        passes.negated().negated()
    };
    let vote = all.clone().wrap(Scalar::Int, |all| {
        ExprKind::Assign(Some(BinaryOp::BitAnd), all, Box::new(passes.implicit_cast(Scalar::Int)))
    });
    let mut body = jam.block(head, Iteration::Outside);
    body.extend([
        Stmt::Declare(all_pass, Some(Expr::integer(1, Scalar::Int, At::END))),
        jam.items.each_in_lanes(vec![Stmt::Expr(vote)]),
    ]);
    body.push(Stmt::If(all.negated(), vec![answer(false)], Vec::new()));
    body.extend(jam.block(work, Iteration::Outside).into_iter().chain([answer(true)]));
    if changes_arrays_in_own_loop(module, &body, &arrays) {
        return None;
    }
    make_arrays(&mut function, &mut body, &arrays, &jam.items);
    Some(Function { body: Some(body), ..function })
}

/// Intel's CPU compiler vectorises a choice between two arrays wrongly. A function may choose between its arguments.
fn chooses_between(work: &[Stmt], arrays: &HashSet<LocalId>) -> bool {
    let is_private = |expr: &&Expr| expr.ty.spaces().includes(Spaces::PRIVATE);
    let mut chooses = array_choices::among(work, arrays);
    walk_exprs(work, &mut |expr| {
        chooses |= match &expr.kind {
            ExprKind::Call(_, parts) | ExprKind::Aggregate(parts) => {
                parts.iter().filter(is_private).count() > 1
            }
            ExprKind::Conditional(..) | ExprKind::Assign(None, ..) => is_private(&expr),
            _ => false,
        }
    });
    chooses
}

/// Intel's CPU compiler vectorises a loop that one item runs alone wrongly, if it assigns to that item's array elements.
fn changes_arrays_in_own_loop(module: &Module, body: &[Stmt], arrays: &[LocalId]) -> bool {
    let changes = |stmt: &Stmt| {
        matches!(stmt, Stmt::Loop(_))
            && changed_in(std::slice::from_ref(stmt)).iter().any(|id| arrays.contains(id))
    };
    has(
        body,
        |stmt| matches!(stmt, Stmt::Loop(looping) if super::is_over_items(module, looping) && has(&looping.body, changes)),
    )
}

impl Jam<'_> {
    /// Whether it may be evaluated once for all items.
    fn is_shared(&self, expr: &Expr) -> bool {
        !expr.any(|part| match &part.kind {
            ExprKind::Local(id) => self.varying.contains(id),
            ExprKind::Call(..) => !part.is_pure(self.module),
            kind => matches!(
                kind,
                ExprKind::Index(..)
                    | ExprKind::Deref(_)
                    | ExprKind::Global(_)
                    | ExprKind::AddressOf(_)
                    | ExprKind::Decay(_)
            ),
        })
    }

    fn is_shared_stmt(&self, stmt: &Stmt) -> bool {
        let mut is_shared = true;
        stmt.for_each_expr(|expr| is_shared &= self.is_shared(expr));
        is_shared
            && match stmt {
                Stmt::Declare(id, _) => !self.varying.contains(id),
                Stmt::Loop(looping) => {
                    looping.init.iter().all(|stmt| self.is_shared_stmt(stmt))
                        && !has(&looping.body, |stmt| matches!(stmt, Stmt::Break | Stmt::Continue))
                }
                Stmt::Expr(_) | Stmt::If(..) | Stmt::Block(_) => true,
                _ => false,
            }
    }

    /// Gives whether it found more.
    fn find_varying(&mut self, block: &[Stmt], iteration: Iteration) -> bool {
        let before = self.varying.len();
        for stmt in block.iter().filter(|stmt| !stmt.is_remark()) {
            if self.is_shared_stmt(stmt) {
                stmt.for_each_block(|inner| _ = self.find_varying(inner, iteration));
                continue;
            }
            // What it declares within itself lives for one item alone.
            let (mut changed, whole) = (changed_in(std::slice::from_ref(stmt)), std::slice::from_ref(stmt));
            walk_stmts(whole, &mut |inner| {
                if let Stmt::Declare(id, _) = inner {
                    if std::ptr::eq(inner, stmt) {
                        changed.insert(*id)
                    } else {
                        changed.remove(id)
                    };
                }
            });
            self.varying.extend(changed);
            if let Some(looping) = ragged(stmt, iteration) {
                self.varying.insert(self.is_active);
                let test = Vec::from_iter(looping.condition.clone().map(Stmt::Expr));
                self.varying.extend(changed_in(&test));
                self.find_varying(
                    &[looping.init.clone(), whole_iteration(looping)].concat(),
                    Iteration::OfSome,
                );
            }
        }
        self.varying.len() > before
    }

    fn block(&self, block: Block, iteration: Iteration) -> Block {
        let (mut out, mut run) = (Vec::new(), Vec::new());
        for mut stmt in block.into_iter().filter(|stmt| !stmt.is_remark()) {
            if self.is_shared_stmt(&stmt) {
                stmt.for_each_block_mut(|inner| *inner = self.block(std::mem::take(inner), iteration));
            } else if let Some(looping) = ragged(&stmt, iteration) {
                stmt = self.ragged_loop(looping);
            } else {
                run.push(stmt);
                continue;
            }
            out.extend(self.for_each_item(std::mem::take(&mut run), iteration));
            out.push(stmt);
        }
        out.extend(self.for_each_item(run, iteration));
        out
    }

    fn for_each_item(&self, run: Block, iteration: Iteration) -> Option<Stmt> {
        (!run.is_empty()).then(|| match iteration {
            Iteration::OfSome => {
                self.items.each_in_lanes(vec![Stmt::If(integer(self.is_active), run, Vec::new())])
            }
            _ => self.items.each_in_lanes(run),
        })
    }

    fn ragged_loop(&self, looping: &Loop) -> Stmt {
        let (is_active, count) = (integer(self.is_active), integer(self.active_count));
        let number = |value: i32| Expr::integer(value, Scalar::Int, At::END);
        let set = |value| vec![Stmt::Expr(is_active.clone().assign(number(value)))];
        let goes_on = looping.condition.clone().unwrap_or_else(|| number(1));
        let tally = count.clone().wrap(Scalar::Int, |count| {
            ExprKind::Assign(Some(BinaryOp::Add), count, Box::new(is_active.clone()))
        });
        let test =
            Stmt::If(is_active.clone(), vec![Stmt::If(goes_on.negated(), set(0), Vec::new())], Vec::new());
        let [of_all, of_some] = [Iteration::OfAll, Iteration::OfSome]
            .map(|iteration| self.block(whole_iteration(looping), iteration));
        let body = vec![
            Stmt::Declare(self.active_count, Some(number(0))),
            self.items.each(vec![test, Stmt::Expr(tally)]),
            Stmt::If(count.clone().negated(), vec![Stmt::Break], Vec::new()),
            Stmt::If(count.binary(BinaryOp::Equal, self.items.count.clone()), of_all, of_some),
        ];
        let mut block = self.block(looping.init.clone(), Iteration::OfAll);
        let in_step = Loop { body, forbids_unswitching: looping.forbids_unswitching, ..Loop::default() };
        block.extend([self.items.each(set(1)), Stmt::Loop(Box::new(in_step))]);
        Stmt::Block(block)
    }
}

fn integer(variable: LocalId) -> Expr {
    Expr::new(ExprKind::Local(variable), Scalar::Int, At::END)
}

/// For a statement that items do not share.
fn ragged(stmt: &Stmt, iteration: Iteration) -> Option<&Loop> {
    let Stmt::Loop(looping) = stmt else { return None };
    (iteration == Iteration::Outside && has_whole_turns(looping) && has_loop(&looping.body))
        .then_some(looping)
}

fn whole_iteration(looping: &Loop) -> Block {
    looping.body.iter().cloned().chain(looping.step.clone().map(Stmt::Expr)).collect()
}

fn make_arrays(function: &mut Function, body: &mut Block, arrays: &[LocalId], items: &Items) {
    fn assign_declarations(function: &Function, block: &mut Block, arrays: &[LocalId]) {
        for stmt in block {
            if let Stmt::Declare(id, value) = stmt
                && arrays.contains(id)
            {
                *stmt = value
                    .take()
                    .map_or(Stmt::BlankLine, |value| Stmt::Expr(function.local(*id, value.at).assign(value)));
            }
            stmt.for_each_block_mut(|inner| assign_declarations(function, inner, arrays));
        }
    }
    assign_declarations(function, body, arrays);
    for &id in arrays {
        function[id].ty = function[id]
            .ty
            .with_const(false)
            .array(Length { value: 1, spelled: Some(items.count.clone().into()) });
    }
    walk_exprs_mut(body, &mut |expr| match expr.kind {
        ExprKind::Local(id) if arrays.contains(&id) => {
            let first =
                function[id].ty.element().cloned().unwrap_or_else(Type::void).pointer_in(Spaces::PRIVATE);
            expr.kind =
                function.local(id, expr.at).wrap(first, ExprKind::Decay).index(items.index.clone()).kind;
        }
        _ => {}
    });
    body.splice(..0, arrays.iter().map(|&id| Stmt::Declare(id, None)));
}
