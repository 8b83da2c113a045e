//! Finds the atomics that a processor may put off and combine.
//!
//! A locked update of a line that other processors also update takes as long as hundreds of additions, and a GPU's
//! reductions and histograms end in many of those. If no thread can tell when an update happens, each processor can
//! keep its own totals and apply them after its last block. That holds if the results are unused, the kernel has no
//! fence, and nothing else in it touches the same allocation. The last is for the runtime to check, from the
//! pointers that this analysis lists.

use std::collections::{BTreeMap, BTreeSet};

use kport_ir::{GlobalId, Query};

use super::code::*;

/// Where a pointer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// With its offset in the argument.
    Argument(u32, u64),
    Symbol(GlobalId),
    /// Memory that no argument can point to.
    Private,
    Unknown,
}

#[derive(Default)]
pub struct Deferral {
    pub atomics: Vec<Value>,
    /// Pointers with different numbers must be into different allocations. Those of plain accesses have 0.
    pub groups: BTreeMap<Origin, usize>,
}

/// `is_private` tells the leaves that are addresses of shared memory, tables and the like. Calls are not looked into.
pub fn find(code: &Code, is_private: &dyn Fn(Op) -> bool) -> Option<Deferral> {
    code.contains(&code.body, |op| matches!(op, Op::Atomic(..))).then_some(())?;
    let (origins, uses) = (origins(code, is_private), code.use_counts(&code.body));
    let (mut kinds, mut accesses) = (Vec::new(), Vec::new());
    for value in code.values_in(&code.body) {
        let Instruction { op, ty, operands, .. } = &code[value];
        let origin = || origins[operands[0].index()].unwrap_or(Origin::Unknown);
        let group = match *op {
            Op::Fence { .. } => return None,
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) if origin() == Origin::Private => continue,
            Op::Atomic(Atomic::Update(op), _) if uses[value.index()] == 0 && op != Binary::Subtract => {
                kinds.push((op, *ty));
                1 + kinds.iter().position(|&kind| kind == (op, *ty))?
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => 0,
            _ => continue,
        };
        accesses.push((value, Some(origin()).filter(|&origin| origin != Origin::Unknown)?, group));
    }
    let mut groups = BTreeMap::new();
    for &(_, origin, group) in &accesses {
        groups.entry(origin).and_modify(|known| *known *= usize::from(*known == group)).or_insert(group);
    }
    let atomics =
        Vec::from_iter(accesses.iter().filter(|(_, origin, _)| groups[origin] > 0).map(|access| access.0));
    (!atomics.is_empty()).then_some(Deferral { atomics, groups })
}

/// The pointers of a kernel that leaves one result for each block, as a reduction does.
#[derive(Default)]
pub struct Summary {
    /// Stored to at the block's index.
    pub results: BTreeSet<Origin>,
    pub inputs: BTreeSet<Origin>,
}

/// Programs often pass one buffer as both. That is a race, which a GPU wins because its first blocks start together.
pub fn summary(code: &Code, is_private: &dyn Fn(Op) -> bool) -> Summary {
    fn is_of_block_index(code: &Code, value: Value) -> bool {
        match (code[value].op, &code[value].operands[..]) {
            (Op::Convert { .. }, &[operand]) => is_of_block_index(code, operand),
            (Op::Binary(_), &[left, right]) => {
                code.constant(right).is_some() && is_of_block_index(code, left)
            }
            (op, _) => matches!(op, Op::Launch(Query::BlockIndex, _)),
        }
    }
    let (origins, mut summary) = (origins(code, is_private), Summary::default());
    for value in code.values_in(&code.body) {
        let Instruction { op: op @ (Op::Load(_) | Op::Store(_)), operands, .. } = &code[value] else {
            continue;
        };
        let Some(origin @ (Origin::Argument(..) | Origin::Symbol(_))) = origins[operands[0].index()] else {
            continue;
        };
        let sum = code.as_binary(operands[0], Binary::Add);
        match (op, sum.is_some_and(|(_, offset)| is_of_block_index(code, offset))) {
            (Op::Store(_), true) => summary.results.insert(origin),
            (Op::Load(_), false) => summary.inputs.insert(origin),
            _ => continue,
        };
    }
    if summary.results.is_empty() { Summary::default() } else { summary }
}

fn origins(code: &Code, is_private: &dyn Fn(Op) -> bool) -> Vec<Option<Origin>> {
    let join = |left: Option<Origin>, right: Option<Origin>| match (left, right) {
        (Some(left), Some(right)) if left != right => Some(Origin::Unknown),
        _ => left.or(right),
    };
    let mut values = Vec::from_iter(code.instructions.iter().map(|instruction| match instruction.op {
        op if is_private(op) => Some(Origin::Private),
        Op::Global(id) => Some(Origin::Symbol(id)),
        op => op.is_leaf().then_some(Origin::Unknown),
    }));
    let mut variables = vec![None; code.variables.len()];
    loop {
        let before = variables.clone();
        walk(&code.body, &mut |statement| match *statement {
            Statement::Set(variable, value) => {
                variables[variable.index()] = join(variables[variable.index()], values[value.index()])
            }
            Statement::Let(value) => {
                let operands = &code[value].operands;
                values[value.index()] = match code[value].op {
                    Op::Binary(Binary::Add) => values[operands[0].index()],
                    Op::Select => join(values[operands[1].index()], values[operands[2].index()]),
                    Op::Get(variable) => variables[variable.index()],
                    Op::ReadArgument(8) => {
                        let (base, offset) = code.split(operands[0]);
                        Some(if let Op::Argument(index) = code[base].op {
                            Origin::Argument(index, offset)
                        } else {
                            Origin::Unknown
                        })
                    }
                    _ => Some(Origin::Unknown),
                }
            }
            _ => {}
        });
        if variables == before {
            return values;
        }
    }
}
