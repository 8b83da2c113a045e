//! Takes barriers out of divergent branches: `if c { a; barrier; b }` becomes `if c { a } barrier; if c { b }`.
//!
//! A barrier only ends a loop over gangs, so one that more threads reach changes nothing. The block is spared the
//! passes over its masks that a divergent branch around a barrier costs.

use foldhash::HashSet;

use super::code::*;
use super::dependence::{Dependence, Level};

/// Gives whether anything changed.
pub fn run(code: &mut Code, dependence: &Dependence) -> bool {
    let (mut body, known) = (std::mem::take(&mut code.body), code.labels);
    visit(code, dependence, &mut body);
    code.body = body;
    code.labels > known
}

fn visit(code: &mut Code, dependence: &Dependence, list: &mut Statements) {
    for mut statement in std::mem::take(list) {
        statement.lists_mut().for_each(|inner| visit(code, dependence, inner));
        match statement {
            Statement::If(label, condition, then, otherwise)
                if otherwise.is_empty() && dependence.control(label) >= Level::Gang =>
            {
                let Some((before, pieces)) = pieces(code, label, &then) else {
                    list.push(Statement::If(label, condition, then, otherwise));
                    continue;
                };
                list.extend(before);
                for piece in pieces {
                    match piece[..] {
                        [Statement::Let(value)] if code[value].op == Op::Barrier => list.extend(piece),
                        _ => guard(code, condition, piece, list),
                    }
                }
            }
            _ => list.push(statement),
        }
    }
}

/// Each piece gets a comparison of its own, which is cheaper than saving one. Of two nested guards the inner one
/// is tested first, since it is usually the stricter.
fn guard(code: &mut Code, mut condition: Value, mut piece: Statements, out: &mut Statements) {
    let Instruction { op, ty, operands, .. } = code[condition].clone();
    if let (Op::Compare(_), [Statement::Let(test), Statement::If(_, inner, body, otherwise)]) =
        (op, &mut piece[..])
        && test == inner
        && otherwise.is_empty()
        && code[*test].op.is_pure()
    {
        let mut guarded = Vec::new();
        condition = code.add(op, ty, &operands, &mut guarded);
        guarded.push(Statement::If(code.add_label(), condition, std::mem::take(body), Vec::new()));
        *body = guarded;
        return out.extend(piece);
    }
    if let Op::Compare(_) = op {
        condition = code.add(op, ty, &operands, out);
    }
    out.push(Statement::If(code.add_label(), condition, piece, Vec::new()));
}

/// The arm cut at its barriers, which are pieces too, and the values that several pieces need. `None` if those
/// cannot be computed beforehand, or if the arm has another way out or passes a value on.
fn pieces(code: &Code, label: Label, arm: &[Statement]) -> Option<(Statements, Vec<Statements>)> {
    let is_barrier =
        |statement: &Statement| matches!(statement, Statement::Let(value) if code[*value].op == Op::Barrier);
    arm.iter().find(|statement| is_barrier(statement))?;
    (!escapes(arm) && code.variables.iter().all(|variable| variable.owner != Some(label))).then_some(())?;
    let mut pieces = Vec::from_iter(
        arm.chunk_by(|left, right| !is_barrier(left) && !is_barrier(right)).map(<[_]>::to_vec),
    );
    let (mut needed, mut before) = (HashSet::<Value>::default(), Vec::new());
    for piece in pieces.iter_mut().rev() {
        for index in (0..piece.len()).rev() {
            if let Statement::Let(value) = piece[index]
                && needed.contains(&value)
            {
                code[value].op.is_pure().then_some(())?;
                needed.extend(&code[value].operands);
                before.push(piece.remove(index));
            }
        }
        walk(piece, &mut |statement| needed.extend(code.operands(statement)));
    }
    before.reverse();
    Some((before, pieces))
}
