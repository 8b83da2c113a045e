//! Which loops to unroll fully. That pays where it turns a thread's array into registers, or a shuffle's distance
//! into a constant. Elsewhere it mostly costs compile time, so the limit is far lower.

use foldhash::HashMap;

use super::code::*;
use super::fold::evaluate;

const MAX_ITERATIONS: usize = 64;
const MAX_INSTRUCTIONS: usize = 200;
/// The places in a shared array become constants, so most of each copy folds away.
const MAX_INSTRUCTIONS_OVER_TILE: usize = 600;
const MAX_INSTRUCTIONS_FOR_GAIN: usize = 1000;

/// How many copies of `body` reach the loop's exit, or 0 to leave it a loop. The functions give what is constant
/// before the loop.
pub fn copies(
    code: &Code,
    body: &[Statement],
    initial: &dyn Fn(Variable) -> Option<u64>,
    outside: &dyn Fn(Value) -> Option<u64>,
) -> usize {
    let (values, mut is_innermost) = (code.values_in(body), true);
    walk(body, &mut |statement| is_innermost &= !matches!(statement, Statement::Loop(..)));
    if !is_innermost || code.contains(body, |op| matches!(op, Op::Barrier | Op::Call(_) | Op::Atomic(..))) {
        return 0;
    }
    let gains = values.iter().any(|&value| match code[value].op {
        Op::Load(_) | Op::Store(_) => matches!(code[code.root(code[value].operands[0])].op, Op::Slot(_)),
        op => op == Op::Warp(Warp::Shuffle),
    });
    let reads_tile = values.iter().any(|&value| {
        matches!(code[value].op, Op::Load(_))
            && matches!(code[code.root(code[value].operands[0])].op, Op::Global(_))
    });
    let budget = match (gains, reads_tile) {
        (true, _) => MAX_INSTRUCTIONS_FOR_GAIN,
        (_, true) => MAX_INSTRUCTIONS_OVER_TILE,
        _ => MAX_INSTRUCTIONS,
    };
    let mut known: HashMap<Value, Option<u64>> = values.iter().map(|&value| (value, None)).collect();
    let mut variables: HashMap<Variable, Option<u64>> = HashMap::default();
    for copies in 1..=1 + MAX_ITERATIONS.min(budget / values.len().max(1)) {
        for statement in body {
            let constant = |value: Value| {
                code.constant(value).or_else(|| known.get(&value).copied().unwrap_or_else(|| outside(value)))
            };
            match statement {
                Statement::Let(value) => {
                    let Instruction { op, ty, operands, .. } = &code[*value];
                    let bits = match (op, operands.first()) {
                        (Op::Get(variable), _) => match variables.get(variable) {
                            Some(bits) => *bits,
                            None => initial(*variable),
                        },
                        (_, Some(&first)) => {
                            (operands.iter().map(|&it| constant(it)).collect::<Option<Vec<_>>>())
                                .and_then(|operands| evaluate(*op, *ty, code[first].ty, &operands))
                        }
                        _ => None,
                    };
                    known.insert(*value, bits);
                }
                Statement::Set(variable, value) => drop(variables.insert(*variable, constant(*value))),
                _ => {
                    if let Statement::If(_, condition, then, otherwise) = statement
                        && let Some(holds) = constant(*condition)
                        && let Some(Statement::Break(_)) =
                            if holds != 0 { then.last() } else { otherwise.last() }
                    {
                        return copies;
                    }
                    walk(std::slice::from_ref(statement), &mut |inner| {
                        if let Statement::Set(variable, _) = inner {
                            variables.insert(*variable, None);
                        }
                    });
                }
            }
        }
    }
    0
}
