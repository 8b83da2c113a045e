//! Gives addresses the forms that vector instructions take.

use super::builder::Builder;
use super::code::*;
use super::dependence::Dependence;
use super::{promote, simplify};

/// Places the slots in the gang's memory, and gives the size of that.
///
/// If all accesses to a slot have one size, the lanes' elements are interleaved, so that `array[i]` with the same
/// `i` in each lane is one vector. Otherwise each lane has its whole object in one piece.
pub fn place_slots(old: &Code, width: u64) -> (Code, u64) {
    let mut end = 0u64;
    let places = Vec::from_iter(promote::slot_usages(old).iter().zip(&old.slots).map(|(usage, slot)| {
        let element = usage.accesses.first().map(|&(_, bytes, _)| bytes);
        let is_interleaved =
            !usage.escapes && usage.accesses.iter().all(|&(_, bytes, _)| Some(bytes) == element);
        let (start, bytes) =
            (end.next_multiple_of(slot.alignment.max(64)), slot.bytes.next_multiple_of(slot.alignment));
        if usage.escapes || element.is_some() {
            end = start + bytes * width;
        }
        (start, bytes, is_interleaved)
    }));
    let lane_address = |new: &mut Builder, start, stride| {
        let (memory, lane) = (new.leaf(Op::GangMemory, Ty::I64), new.leaf(Op::Lane, Ty::I32));
        let lane = new.convert(lane, Ty::I64, false);
        let offset = new.binary_with(Binary::Multiply, lane, stride);
        let address = new.binary(Binary::Add, memory, offset);
        new.binary_with(Binary::Add, address, start)
    };
    let code = simplify::run(old, false, &mut |new, value, operands, _| match old[value].op {
        Op::Slot(slot) => Some(match places[slot.index()] {
            (_, _, true) => new.constant(Ty::I64, 0),
            (start, bytes, false) => lane_address(new, start, bytes),
        }),
        op @ (Op::Load(access) | Op::Store(access)) => {
            let Op::Slot(slot) = old[old.root(old[value].operands[0])].op else { return None };
            let (start, _, true) = places[slot.index()] else { return None };
            let base = lane_address(new, start, access.bytes.into());
            let offset = new.binary_with(Binary::Multiply, operands[0], width);
            let address = new.binary(Binary::Add, base, offset);
            Some(new.emit(op, old[value].ty, &[&[address], &operands[1..]].concat()))
        }
        _ => None,
    });
    (code, end.next_multiple_of(64))
}

/// Turns a varying address into a scalar base and a 32-bit index, where that is exact. `is_small` tells the objects
/// in which any offset fits 32 bits.
pub fn index_gathers(old: &Code, dependence: &Dependence, is_small: &dyn Fn(Op) -> bool) -> Code {
    simplify::run(old, false, &mut |new, value, operands, values| {
        if dependence.is_lane(value) && old[value].ty == Ty::I32 {
            return Some(new.leaf(Op::Lane, Ty::I32));
        }
        let (Op::Load(access) | Op::Store(access)) = old[value].op else { return None };
        let address = old[value].operands[0];
        if !dependence.shape(address).is_varying() {
            let address = with_constant_last(old, dependence, address, new, values)?;
            return Some(new.emit(old[value].op, old[value].ty, &[&[address], &operands[1..]].concat()));
        }
        let (root, mut terms) = (old.root(address), Vec::new());
        collect_terms(old, address, 1, &mut terms);
        let (scalars, varying): (Vec<_>, Vec<_>) = match is_small(old[root].op) {
            true => terms.into_iter().partition(|&(term, _)| term == root),
            false => terms.into_iter().partition(|&(term, _)| dependence.shape(term).is_scalar()),
        };
        let is_extension = |term: Value| {
            matches!(old[term].op, Op::Convert { .. }) && old[old[term].operands[0]].ty == Ty::I32
        };
        let scale = match varying[..] {
            _ if is_small(old[root].op) => {
                let zeros = |&(term, factor): &(Value, u64)| {
                    factor.wrapping_mul(old.constant(term).unwrap_or(1)).trailing_zeros()
                };
                Scale {
                    bytes: access.bytes.min(1 << varying.iter().map(zeros).min()?.min(3)),
                    is_signed: true,
                }
            }
            [(term, bytes @ (1 | 2 | 4 | 8))] if is_extension(term) => Scale {
                bytes: bytes as u8,
                is_signed: old[term].op == Op::Convert { is_signed: true }
                    || dependence.is_never_negative(old[term].operands[0]),
            },
            _ => return None,
        };
        let mut sum = |terms: &[(Value, u64)], ty: Ty, unit: u8| {
            let zero = new.constant(ty, 0);
            terms.iter().fold(zero, |sum, &(term, factor)| {
                let (term, factor) = match old.constant(term) {
                    Some(bits) => (new.constant(ty, 1), bits.wrapping_mul(factor)),
                    None => {
                        (values[term.index()].unwrap_or_else(|| new.leaf(old[term].op, old[term].ty)), factor)
                    }
                };
                let term = new.convert(term, ty, true);
                let product =
                    new.binary_with(Binary::Multiply, term, (factor as i64 / i64::from(unit)) as u64);
                new.binary(Binary::Add, sum, product)
            })
        };
        let parts = [sum(&scalars, Ty::I64, 1), sum(&varying, Ty::I32, scale.bytes)];
        let access = Access { index: Some(scale), ..access };
        let op = if operands.len() == 1 { Op::Load(access) } else { Op::Store(access) };
        Some(new.emit(op, old[value].ty, &[&parts, &operands[1..]].concat()))
    })
}

/// Takes the 1 out of `a[i + 1]`, so that neighbouring elements are one base with different displacements.
fn with_constant_last(
    old: &Code,
    dependence: &Dependence,
    address: Value,
    new: &mut Builder,
    values: &[Option<Value>],
) -> Option<Value> {
    let inner = |term: Value| {
        let Op::Convert { is_signed } = old[term].op else { return None };
        let sum = Some(old[term].operands[0]).filter(|&sum| old[sum].ty == Ty::I32)?;
        let (index, bits) = old.split(sum);
        // A signed index that overflowed upwards would be 2³¹ elements before its array.
        let is_exact = match bits as i32 {
            0 => false,
            1..0x10000 => is_signed || dependence.is_never_negative(index),
            added => is_signed && added > -0x10000 && added < 0 && dependence.is_never_negative(index),
        };
        is_exact.then_some((index, is_signed, Ty::I32.signed(bits) as u64))
    };
    let mut terms = Vec::new();
    collect_terms(old, address, 1, &mut terms);
    terms.iter().find_map(|&(term, _)| inner(term))?;
    let zero = new.constant(Ty::I64, 0);
    Some(terms.into_iter().fold(zero, |sum, (term, factor)| {
        let (index, is_signed, added) = inner(term).unwrap_or((term, true, 0));
        let index = values[index.index()].unwrap_or_else(|| new.leaf(old[index].op, old[index].ty));
        let wide = new.convert(index, Ty::I64, is_signed);
        let wide = new.binary_with(Binary::Add, wide, added);
        let product = new.binary_with(Binary::Multiply, wide, factor);
        new.binary(Binary::Add, sum, product)
    }))
}

/// Writes an address as a sum of constant multiples.
fn collect_terms(code: &Code, value: Value, factor: u64, terms: &mut Vec<(Value, u64)>) {
    const MAX_TERMS: usize = 16;
    let product =
        code.as_binary(value, Binary::Multiply).and_then(|(left, right)| Some((left, code.constant(right)?)));
    match (code.as_binary(value, Binary::Add), product) {
        (Some((left, right)), _) if terms.len() < MAX_TERMS => {
            [left, right].into_iter().for_each(|term| collect_terms(code, term, factor, terms))
        }
        (_, Some((term, constant))) => collect_terms(code, term, factor.wrapping_mul(constant), terms),
        _ => terms.push((value, factor)),
    }
}
