//! Runs a work-item's items in step: a loop that is the same for all of them goes outside the loop over the items.
//!
//! Neighbouring items then read neighbouring memory together, which a CPU's caches and vector units need. A kernel's
//! threads may run in any order, so this is legal. The function says whether it ran: it does not if the guard at
//! the kernel's top stops any item, which is known before anything is written.

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::At;

use super::Items;

/// Beyond this, an item's variables would crowd a work-item's stack.
const MAX_BYTES_PER_ITEM: u64 = 128;

struct Jam<'a> {
    module: &'a Module,
    items: Items,
    /// The variables that differ between items, and so become arrays.
    varying: HashSet<LocalId>,
}

fn has(block: &[Stmt], test: impl Fn(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk_stmts(block, &mut |stmt| found |= test(stmt));
    found
}

fn changed_by(expr: &Expr) -> Option<LocalId> {
    let (ExprKind::Assign(_, target, _)
    | ExprKind::Step { target, .. }
    | ExprKind::AddressOf(target)
    | ExprKind::Decay(target)) = &expr.kind
    else {
        return None;
    };
    if let ExprKind::Local(id) = target.root().kind { Some(id) } else { None }
}

fn changed_in(block: &[Stmt]) -> HashSet<LocalId> {
    let mut changed = HashSet::new();
    walk_exprs(block, &mut |expr| changed.extend(changed_by(expr)));
    changed
}

/// Whether it has no effect, and gives the same value whatever memory holds.
fn is_arithmetic(module: &Module, expr: &Expr) -> bool {
    expr.is_pure(module)
        && !expr
            .any(|part| matches!(part.kind, ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_)))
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

pub fn jam(module: &mut Module, item: &Function) -> Option<Function> {
    let mut function = Function { result: Scalar::Bool.into(), ..item.clone() };
    function.identity.name = format!("{}s", item.identity.name).as_str().into();
    let changed = changed_in(item.statements());
    let (mut head, guard, mut work) = split_at_guard(module, function.body.take()?);
    let has_atomics = module
        .reachable(item.calls().into_iter().map(|(callee, _)| callee))
        .iter()
        .any(|&id| module[id].role == Some(Role::Atomic));
    // Intel's CPU compiler vectorises a choice between two such arrays wrongly.
    let mut chooses_variable = false;
    walk_exprs(&work, &mut |expr| {
        chooses_variable |=
            matches!(expr.kind, ExprKind::Conditional(..)) && expr.ty.spaces().includes(Spaces::PRIVATE);
    });
    if has_atomics
        || chooses_variable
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
        spell_out(module, block, &changed, &mut spelled_out, items.counter);
    }
    let mut jam = Jam { module, varying: HashSet::from([items.counter]), items };
    while jam.find_varying(&head) | jam.find_varying(&work) {}
    jam.varying.remove(&jam.items.counter);
    let mut arrays: Vec<_> = jam.varying.iter().copied().collect();
    arrays.sort();
    if arrays.iter().map(|&id| module.size_of(&function[id].ty)).sum::<u64>() > MAX_BYTES_PER_ITEM
        || arrays.iter().any(|&id| function[id].alignment.is_some())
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
    let mut body = jam.block(head);
    body.extend([
        Stmt::Declare(all_pass, Some(Expr::integer(1, Scalar::Int, At::END))),
        jam.items.each_in_lanes(vec![Stmt::Expr(vote)]),
    ]);
    body.push(Stmt::If(all.negated(), vec![answer(false)], Vec::new()));
    body.extend(jam.block(work).into_iter().chain([answer(true)]));
    make_arrays(&mut function, &mut body, &arrays, &jam.items);
    Some(Function { body: Some(body), ..function })
}

/// Replaces the variables that are plain arithmetic on the position by that arithmetic.
fn spell_out(
    module: &Module,
    block: &mut Block,
    changed: &HashSet<LocalId>,
    values: &mut HashMap<LocalId, Expr>,
    counter: LocalId,
) {
    const MAX_NODES: usize = 60;
    for stmt in block {
        let is_loop = matches!(stmt, Stmt::Loop(_));
        if is_loop {
            stmt.for_each_block_mut(|inner| spell_out(module, inner, changed, values, counter));
        }
        stmt.for_each_expr_mut(|expr| {
            expr.walk_mut(&mut |part| {
                if let ExprKind::Local(id) = part.kind
                    && let Some(value) = values.get(&id)
                {
                    *part = value.clone();
                }
            })
        });
        if let Stmt::Declare(id, Some(value)) = stmt {
            let mut nodes = 0;
            value.walk(&mut |_| nodes += 1);
            let reads = |test: &dyn Fn(LocalId) -> bool| {
                value.any(|part| matches!(part.kind, ExprKind::Local(other) if test(other)))
            };
            let is_stable = !changed.contains(id)
                && !reads(&|other| changed.contains(&other))
                && is_arithmetic(module, value);
            if is_stable && value.ty.is_integer() && nodes <= MAX_NODES && reads(&|other| other == counter) {
                let is_converted = matches!(value.kind, ExprKind::Cast { implicit: true, .. });
                values.insert(
                    *id,
                    if is_converted { value.clone().cast(value.ty.clone()) } else { value.clone() },
                );
                *stmt = Stmt::BlankLine;
            }
        } else if !is_loop {
            stmt.for_each_block_mut(|inner| spell_out(module, inner, changed, values, counter));
        }
    }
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
    fn find_varying(&mut self, block: &[Stmt]) -> bool {
        let before = self.varying.len();
        for stmt in block.iter().filter(|stmt| !stmt.is_remark()) {
            if self.is_shared_stmt(stmt) {
                stmt.for_each_block(|inner| _ = self.find_varying(inner));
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
        }
        self.varying.len() > before
    }

    fn block(&self, block: Block) -> Block {
        let (mut out, mut run) = (Vec::new(), Vec::new());
        for mut stmt in block.into_iter().filter(|stmt| !stmt.is_remark()) {
            if !self.is_shared_stmt(&stmt) {
                run.push(stmt);
                continue;
            }
            out.extend((!run.is_empty()).then(|| self.items.each_in_lanes(std::mem::take(&mut run))));
            stmt.for_each_block_mut(|inner| *inner = self.block(std::mem::take(inner)));
            out.push(stmt);
        }
        out.extend((!run.is_empty()).then(|| self.items.each_in_lanes(run)));
        out
    }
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
