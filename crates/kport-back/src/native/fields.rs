//! Finds accesses to the fields of one small struct, as a `float4` has, which can share whole registers of memory.

use std::collections::HashMap;

use kport_passes::simd::code::*;
use kport_passes::simd::dependence::Dependence;

/// The largest stride, in elements, for which whole registers and permutes beat a gather.
pub const MAX_PERMUTED_STRIDE: i64 = 4;

/// The accesses of a group, by their place in the struct. Stores have all places, and are made at the last one.
#[derive(Clone)]
pub struct Group {
    pub members: Vec<Option<Value>>,
    pub last: Value,
}

/// The address without its constant offset, the stride in elements, and the operation.
type Key = (Value, i64, Op);

pub fn groups(code: &Code, dependence: &Dependence) -> HashMap<Value, Group> {
    let mut groups = HashMap::new();
    let mut in_list = |list: &Statements| {
        // A run has only loads or only stores, with nothing between them that touches memory.
        let mut run: Vec<(Key, i64, Value)> = Vec::new();
        for statement in list.iter().map(Some).chain([None]) {
            let value = if let Some(Statement::Let(value)) = statement { Some(*value) } else { None };
            let op = value.map(|value| code[value].op);
            let member = value.and_then(|value| member(code, dependence, value));
            let goes_on = match (op, run.first()) {
                (Some(op), Some(((.., Op::Load(_)), ..))) => !op.has_effect(),
                (Some(op), Some((key, ..))) => op.is_pure() || member.is_some_and(|member| member.0 == *key),
                _ => false,
            };
            if !goes_on {
                close(std::mem::take(&mut run), &mut groups);
            }
            run.extend(member);
        }
    };
    in_list(&code.body);
    walk(&code.body, &mut |statement| statement.lists().for_each(&mut in_list));
    groups
}

/// The access's key, and its offset in elements.
fn member(code: &Code, dependence: &Dependence, value: Value) -> Option<(Key, i64, Value)> {
    let op @ (Op::Load(access) | Op::Store(access)) = code[value].op else { return None };
    let (address, bytes) = (code[value].operands[0], i64::from(access.bytes));
    let (stride, (base, offset)) = (dependence.shape(address).stride, code.split(address));
    let is_member = bytes >= 4 && !access.is_volatile && stride % bytes == 0 && offset as i64 % bytes == 0;
    (is_member && (2..=MAX_PERMUTED_STRIDE).contains(&(stride / bytes))).then_some((
        (base, stride / bytes, op),
        offset as i64 / bytes,
        value,
    ))
}

fn close(run: Vec<(Key, i64, Value)>, groups: &mut HashMap<Value, Group>) {
    let mut structs: HashMap<(Key, i64), Vec<(usize, Value)>> = HashMap::new();
    for (key @ (_, stride, _), offset, value) in run {
        structs
            .entry((key, offset.div_euclid(stride)))
            .or_default()
            .push((offset.rem_euclid(stride) as usize, value));
    }
    let is_alone = structs.len() == 1;
    for (((_, stride, op), _), fields) in structs {
        let mut group = Group { members: vec![None; stride as usize], last: fields[fields.len() - 1].1 };
        fields.iter().for_each(|&(place, value)| group.members[place] = Some(value));
        let is_whole =
            is_alone && fields.len() == group.members.len() && group.members.iter().all(Option::is_some);
        if is_whole || matches!(op, Op::Load(_)) {
            groups.extend(group.members.iter().flatten().map(|&value| (value, group.clone())));
        }
    }
}
