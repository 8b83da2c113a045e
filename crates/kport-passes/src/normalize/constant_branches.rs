//! Removes the sides of `if` and `switch` that a constant rules out.
//!
//! A state machine resumes through labels, so a driver cannot tell that a barrier in such a side is never reached.
//! PoCL finds the variables there uninitialised instead, and then miscompiles the whole kernel.

use kport_ir::*;

use crate::analysis::effects::has;

pub fn fold(module: &Module, block: &mut Block) {
    for stmt in block {
        match stmt {
            Stmt::If(condition, then, otherwise) => {
                if let Some(value) = constant(module, condition) {
                    let (taken, dead) = if value != 0 { (then, otherwise) } else { (otherwise, then) };
                    if !has_entry(dead) {
                        *stmt = Stmt::Block(std::mem::take(taken));
                    }
                }
            }
            Stmt::Switch(selector, body) => drop(fold_switch(module, selector, body)),
            _ => {}
        }
        stmt.for_each_block_mut(|inner| fold(module, inner));
    }
}

/// Keeps the statements from the chosen label to the first `break`. The `switch` stays, for any `break` inside them.
fn fold_switch(module: &Module, selector: &Expr, body: &mut Block) -> Option<()> {
    let value = constant(module, selector)?;
    let mut labels = Vec::new();
    for (index, stmt) in body.iter().enumerate() {
        match stmt {
            Stmt::Case(Some(label)) => labels.push((Some(constant(module, label)?), index)),
            Stmt::Case(None) => labels.push((None, index)),
            _ if has_entry(std::slice::from_ref(stmt)) => return None,
            _ => {}
        }
    }
    let find = |wanted| labels.iter().find(|(label, _)| *label == wanted).map(|&(_, index)| index);
    let start = find(Some(value)).or(find(None)).unwrap_or(body.len());
    let length =
        body[start..].iter().position(|stmt| matches!(stmt, Stmt::Break)).unwrap_or(body.len() - start);
    let mut kept = vec![Stmt::Case(None)];
    for (index, stmt) in body.drain(..start + length).enumerate() {
        match stmt {
            Stmt::Declare(id, _) if index < start => kept.push(Stmt::Declare(id, None)),
            Stmt::Case(_) => {}
            _ if index < start => {}
            _ => kept.push(stmt),
        }
    }
    *body = kept;
    Some(())
}

/// Whether a jump from outside may land in the block.
fn has_entry(block: &[Stmt]) -> bool {
    fn has_outer_case(block: &[Stmt]) -> bool {
        block.iter().any(|stmt| {
            let mut found = matches!(stmt, Stmt::Case(_));
            if !matches!(stmt, Stmt::Switch(..)) {
                stmt.for_each_block(|inner| found |= has_outer_case(inner));
            }
            found
        })
    }
    has(block, |stmt| matches!(stmt, Stmt::Label(_))) || has_outer_case(block)
}

/// `None` also for a value that depends on a macro which `-D` may still override.
fn constant(module: &Module, expr: &Expr) -> Option<i128> {
    let mut evaluator = Evaluator::new(module);
    let value = expr.is_pure(module).then(|| evaluator.evaluate(expr))??.as_integer()?;
    evaluator.used.iter().all(|&id| module[id].pinned || !module[id].is_macro).then_some(value)
}
