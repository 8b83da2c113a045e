//! Hides the test in `if (threadIdx.x == 3) …` from Intel's CPU compiler.
//!
//! In a kernel with no barrier it turns that test into the bounds of its loop over the work-items, and then gives
//! the 32-bit index a wrong value in the branch. It cannot see through `convert_int`. Hiding the index itself
//! instead would make ordinary kernels 20 times slower there.

use std::collections::HashMap;

use kport_ir::*;

/// What a value is computed from.
#[derive(Clone, Copy, Default)]
struct Inputs {
    thread: bool,
    block: bool,
}

type Variables = HashMap<(FunctionId, LocalId), Inputs>;

pub fn run(module: &mut Module, kernels: &[FunctionId]) {
    let (hide, mut variables) =
        (crate::spelled(module, "convert_int((int)$0)", Scalar::Int.into()), Variables::new());
    for id in module.reachable(kernels.iter().copied()).into_iter().rev() {
        trace(module, id, &mut variables);
        let is_hidden = |condition: &Expr| singles_out_thread(module, id, condition, &variables);
        let is_guard = |stmt: &Stmt| matches!(stmt, Stmt::If(condition, ..) if is_hidden(condition));
        let guards: Vec<_> = module[id].statements().iter().map(is_guard).collect();
        for (stmt, _) in module[id].body.iter_mut().flatten().zip(guards).filter(|(_, is_guard)| *is_guard) {
            stmt.for_each_expr_mut(|condition| {
                let truth = if condition.ty.is_bool() {
                    condition.take()
                } else {
                    condition.take().negated().negated()
                };
                *condition = truth.wrap(Scalar::Int, |truth| ExprKind::Call(hide, vec![*truth]));
            });
        }
    }
}

fn trace(module: &Module, id: FunctionId, variables: &mut Variables) {
    let note = |variables: &mut Variables, variable, value: &Expr| {
        let found = inputs(module, id, value, variables);
        let known = variables.entry(variable).or_default();
        if !known.thread || known.block {
            *known = found;
        }
    };
    walk_stmts(module[id].statements(), &mut |stmt| {
        stmt.for_each_expr(|expr| {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Call(callee, arguments) => (0..)
                    .zip(arguments)
                    .for_each(|(index, argument)| note(variables, (*callee, LocalId(index)), argument)),
                ExprKind::Assign(None, target, value) => {
                    if let ExprKind::Local(local) = target.root().kind {
                        note(variables, (id, local), value)
                    }
                }
                _ => {}
            });
            if let Stmt::Declare(local, _) = stmt {
                note(variables, (id, *local), expr);
            }
        })
    });
}

fn inputs(module: &Module, id: FunctionId, expr: &Expr, variables: &Variables) -> Inputs {
    let mut found = Inputs::default();
    let mut add = |more: Inputs| {
        found = Inputs { thread: found.thread || more.thread, block: found.block || more.block }
    };
    match &expr.kind {
        ExprKind::Local(local) => add(variables.get(&(id, *local)).copied().unwrap_or_default()),
        ExprKind::Index(..) | ExprKind::Deref(_) => {}
        ExprKind::Call(callee, _) => {
            // A short function may be one that returns an index.
            let is_short = module[*callee].statements().len() < 4;
            let direct = if is_short { module[*callee].calls() } else { Vec::new() };
            for function in direct.into_iter().map(|(id, _)| id).chain([*callee]).map(|id| &module[id]) {
                add(Inputs {
                    thread: function.is_thread_index(),
                    block: function.intrinsic == Some(Intrinsic::Launch(Query::BlockIndex)),
                });
            }
            expr.for_each_operand(|operand| add(inputs(module, id, operand, variables)));
        }
        _ => expr.for_each_operand(|operand| add(inputs(module, id, operand, variables))),
    }
    found
}

fn singles_out_thread(module: &Module, id: FunctionId, condition: &Expr, variables: &Variables) -> bool {
    let is_small = |side: &Expr| matches!(side.without_implicit_casts().kind, ExprKind::Integer(0 | 1, _));
    let inner = |condition| singles_out_thread(module, id, condition, variables);
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => inner(operand),
        ExprKind::Binary(op, left, right) if op.is_logical() => inner(left) || inner(right),
        ExprKind::Binary(op, left, right) if op.is_comparison() => {
            let may_be_equality =
                matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) || is_small(left) || is_small(right);
            may_be_equality && (inner(left) || inner(right))
        }
        _ => matches!(inputs(module, id, condition, variables), Inputs { thread: true, block: false }),
    }
}
