//! Makes the lowered code read as a person would have written it. It changes no meaning.

use std::collections::HashSet;

use kport_ir::*;

pub fn run(module: &mut Module, id: FunctionId) {
    crate::edit(module, id, |module, _, body| {
        let mut has_labels = false;
        walk_stmts(body, &mut |stmt| has_labels |= matches!(stmt, Stmt::Label(_)));
        tidy(module, body, has_labels);
        let mut wanted = HashSet::new();
        walk_stmts(body, &mut |stmt| {
            wanted.extend(if let Stmt::Goto(label) = stmt { Some(*label) } else { None })
        });
        drop_labels(body, &wanted);
    });
}

fn tidy(module: &Module, block: &mut Block, has_labels: bool) {
    let mut out = Vec::with_capacity(block.len());
    for mut stmt in std::mem::take(block) {
        stmt.for_each_block_mut(|inner| tidy(module, inner, has_labels));
        if !matches!(stmt, Stmt::Loop(_)) {
            let mut steps = Vec::new();
            stmt.for_each_expr_mut(|expr| take_leading_steps(expr, &mut steps));
            steps.into_iter().for_each(|step| push(module, Stmt::Expr(step), &mut out));
        }
        match stmt {
            Stmt::Block(inner) if !inner.iter().any(|stmt| matches!(stmt, Stmt::Declare(..))) => {
                inner.into_iter().for_each(|stmt| push(module, stmt, &mut out))
            }
            stmt => push(module, stmt, &mut out),
        }
    }
    // The block of an `if constexpr` often is all that is left of its parent.
    if let ([Stmt::Block(inner)], false) = (out.as_mut_slice(), has_labels) {
        out = std::mem::take(inner);
    }
    *block = out;
}

fn push(module: &Module, stmt: Stmt, out: &mut Block) {
    match stmt {
        Stmt::Expr(expr) if expr.is_pure(module) => {}
        Stmt::Label(label) if matches!(out.last(), Some(Stmt::Goto(target)) if *target == label) => {
            *out.last_mut().expect("just matched") = stmt
        }
        Stmt::Expr(Expr { kind: ExprKind::Assign(None, target, value), ty, at }) => {
            let is_target = |id: &LocalId| matches!(target.kind, ExprKind::Local(local) if local == *id);
            // A temporary is declared just before its statement, and can take its value there.
            let mut recent = out
                .iter()
                .enumerate()
                .rev()
                .take_while(|(_, stmt)| matches!(stmt, Stmt::Declare(..)))
                .take(16);
            let declared = recent
                .find(|(_, stmt)| matches!(stmt, Stmt::Declare(id, None) if is_target(id)))
                .map(|(index, _)| index);
            let mentions_target =
                |expr: &Expr| expr.any(|part| matches!(&part.kind, ExprKind::Local(id) if is_target(id)));
            let is_used_since = |index: usize| {
                out[index..]
                    .iter()
                    .any(|stmt| matches!(stmt, Stmt::Declare(_, Some(value)) if mentions_target(value)))
            };
            match (declared.filter(|&index| !is_used_since(index) && !mentions_target(&value)), &target.kind)
            {
                (Some(index), ExprKind::Local(id)) => {
                    out.remove(index);
                    out.push(Stmt::Declare(*id, Some(*value)));
                }
                _ => out.push(Stmt::Expr(Expr::new(ExprKind::Assign(None, target, value), ty, at))),
            }
        }
        stmt => out.push(stmt),
    }
}

/// Takes the `a` out of each `(a, b)` that is evaluated unconditionally, and that nothing must precede.
fn take_leading_steps(expr: &mut Expr, steps: &mut Vec<Expr>) {
    match &mut expr.kind {
        ExprKind::Comma(first, last) => {
            take_leading_steps(first, steps);
            steps.push(first.take());
            *expr = last.take();
            take_leading_steps(expr, steps);
        }
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) | ExprKind::Conditional(first, ..) => {
            take_leading_steps(first, steps)
        }
        ExprKind::Aggregate(parts) => {
            parts.iter_mut().take(1).for_each(|first| take_leading_steps(first, steps))
        }
        _ => expr.for_each_operand_mut(|operand| take_leading_steps(operand, steps)),
    }
}

fn drop_labels(block: &mut Block, wanted: &HashSet<kport_syntax::Symbol>) {
    block.retain(|stmt| !matches!(stmt, Stmt::Label(label) if !wanted.contains(label)));
    block.iter_mut().for_each(|stmt| stmt.for_each_block_mut(|inner| drop_labels(inner, wanted)));
}
