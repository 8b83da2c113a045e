//! Makes the body of `if (threadIdx.x == k)` scalar code. One lane runs it, so each affine value is just that lane's.

use foldhash::{HashMap, HashSet};

use super::code::*;
use super::dependence::Dependence;

/// The result needs `simplify`. Gives whether anything changed.
pub fn run(code: &mut Code, dependence: &Dependence) -> bool {
    let (mut body, known) = (std::mem::take(&mut code.body), code.instructions.len());
    visit(code, dependence, &mut body);
    code.body = body;
    code.instructions.len() > known
}

fn visit(code: &mut Code, dependence: &Dependence, list: &mut Statements) {
    for statement in list {
        if let Statement::If(_, condition, then, _) = statement
            && let Some((index, wanted)) = picked_lane(code, dependence, *condition)
            && !code.contains(then, |op| matches!(op, Op::Barrier | Op::FirstLane))
        {
            rewrite(code, dependence, then, index, wanted);
        } else {
            statement.lists_mut().for_each(|inner| visit(code, dependence, inner));
        }
    }
}

/// The two sides of an equality that the condition needs, and that holds in one lane at most.
fn picked_lane(code: &Code, dependence: &Dependence, condition: Value) -> Option<(Value, Value)> {
    let Instruction { op, operands, .. } = &code[condition];
    match op {
        Op::Binary(Binary::And) => operands.iter().find_map(|&part| picked_lane(code, dependence, part)),
        Op::Compare(Compare::Equal) => {
            let (index, wanted) = (dependence.shape(operands[0]), dependence.shape(operands[1]));
            (index.is_exact && index.stride == 1 && wanted.is_scalar()).then_some((operands[0], operands[1]))
        }
        _ => None,
    }
}

fn rewrite(code: &mut Code, dependence: &Dependence, body: &mut Statements, index: Value, wanted: Value) {
    let (inside, mut start) = (code.values_in(body), Vec::new());
    let (own, mut scalars) = (HashSet::from_iter(inside.iter().copied()), HashMap::default());
    for user in inside {
        for (position, operand) in code[user].operands.clone().into_iter().enumerate() {
            let shape = dependence.shape(operand);
            if own.contains(&operand) || !shape.is_exact || shape.stride == 0 {
                continue;
            }
            let scalar = *scalars.entry(operand).or_insert_with(|| {
                let (from, ty) = (code[index].ty, code[operand].ty);
                let first_index = code.add(Op::FirstLane, from, &[index], &mut start);
                let mut lane =
                    code.add(Op::Binary(Binary::Subtract), from, &[wanted, first_index], &mut start);
                if from != ty {
                    lane = code.add(Op::Convert { is_signed: true }, ty, &[lane], &mut start);
                }
                let stride = code.add(Op::Constant(shape.stride as u64 & ty.all_ones()), ty, &[], &mut start);
                let offset = code.add(Op::Binary(Binary::Multiply), ty, &[lane, stride], &mut start);
                let first = code.add(Op::FirstLane, ty, &[operand], &mut start);
                if operand == index {
                    wanted
                } else {
                    code.add(Op::Binary(Binary::Add), ty, &[first, offset], &mut start)
                }
            });
            code.instructions[user.index()].operands[position] = scalar;
        }
    }
    body.splice(..0, start);
}
