//! Removes the loads whose value the thread already has, because it has loaded or stored it.
//!
//! The C++ compiler cannot do this for masked accesses and gathers. Between two barriers, fences, atomics or warp
//! operations no other thread may write what this one reads, so only the thread's own stores matter.

use foldhash::HashMap;

use super::code::*;
use super::{settled, simplify};

/// Older values are dropped, which bounds the work and the registers that they take.
const MAX_KNOWN: usize = 48;
/// Each round follows one more level of `a[b[i]]`.
const MAX_ROUNDS: usize = 3;

#[derive(Clone, Copy)]
struct Known {
    address: Value,
    bytes: u8,
    value: Value,
}

/// Lanes that run in step also see each other's stores.
pub fn run(mut code: Code, is_in_step: bool) -> Code {
    for _ in 0..MAX_ROUNDS {
        let mut earlier = HashMap::default();
        visit(&code, is_in_step, &code.body, &mut Vec::new(), &mut earlier);
        if earlier.is_empty() {
            break;
        }
        code = settled(simplify::run(&code, false, &mut |_, old, _, new| new[earlier.get(&old)?.index()]));
    }
    code
}

fn visit(
    code: &Code,
    is_in_step: bool,
    list: &[Statement],
    known: &mut Vec<Known>,
    earlier: &mut HashMap<Value, Value>,
) {
    for statement in list {
        let Statement::Let(value) = *statement else {
            let before = known.clone();
            code.values_in(std::slice::from_ref(statement))
                .into_iter()
                .for_each(|it| forget(code, is_in_step, it, known));
            let entered = if matches!(statement, Statement::Loop(..)) { &*known } else { &before };
            statement.lists().for_each(|inner| visit(code, is_in_step, inner, &mut entered.clone(), earlier));
            continue;
        };
        forget(code, is_in_step, value, known);
        let Instruction { op, ty, operands, .. } = &code[value];
        match *op {
            Op::Load(Access { bytes, is_volatile: false, .. }) => {
                let is_same =
                    |it: &&Known| (it.address, it.bytes, code[it.value].ty) == (operands[0], bytes, *ty);
                match known.iter().find(is_same) {
                    Some(found) => _ = earlier.insert(value, found.value),
                    None => known.push(Known { address: operands[0], bytes, value }),
                }
            }
            // A narrower store drops bits.
            Op::Store(Access { bytes, is_volatile: false, .. })
                if bytes >= 4
                    && (!is_in_step || matches!(code[code.root(operands[0])].op, Op::ReadArgument(_)))
                    && u32::from(bytes) * 8 == code[operands[1]].ty.bits()
                    && !code[operands[1]].op.is_leaf() =>
            {
                known.push(Known { address: operands[0], bytes, value: operands[1] })
            }
            _ => {}
        }
        known.drain(..known.len().saturating_sub(MAX_KNOWN));
    }
}

/// Drops what this instruction may change, or let another thread change.
fn forget(code: &Code, is_in_step: bool, value: Value, known: &mut Vec<Known>) {
    match code[value].op {
        Op::Store(Access { bytes, is_volatile: false, .. }) if !is_in_step => {
            known.retain(|it| are_disjoint(code, (it.address, it.bytes), (code[value].operands[0], bytes)))
        }
        op if op.has_effect() => known.clear(),
        _ => {}
    }
}

fn are_disjoint(code: &Code, (left, left_bytes): (Value, u8), (right, right_bytes): (Value, u8)) -> bool {
    let ((left, left_offset), (right, right_offset)) = (code.split(left), code.split(right));
    if left == right {
        let distance = right_offset.wrapping_sub(left_offset) as i64;
        return distance >= left_bytes.into() || distance <= -i64::from(right_bytes);
    }
    // Neither a variable nor a pointer that was passed lies in a slot.
    match [left, right].map(|address| code[code.root(address)].op) {
        [Op::Slot(left), Op::Slot(right)] => left != right,
        [Op::Slot(_), other] | [other, Op::Slot(_)] => matches!(other, Op::Global(_) | Op::ReadArgument(_)),
        _ => false,
    }
}
