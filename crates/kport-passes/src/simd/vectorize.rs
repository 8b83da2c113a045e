//! Chooses how a kernel's threads form gangs, and makes the code of each choice.
//!
//! A gang is normally a piece of one row of the block, so `threadIdx.x` has a stride of 1 in it and the other two
//! indices are scalars. That serves a block of any shape, unless the kernel can tell which threads are a warp. Then
//! a gang must be a warp, and blocks whose rows are not whole warps need a second version.

use kport_ir::{Module, Query, Storage};

use super::code::*;
use super::deferral::{self, Deferral, Summary};
use super::dependence::{Dependence, Facts, Level};
use super::{
    Kernel, addresses, divisions, forward, interchange, is_shared, one_lane, progress, prune, settled,
    simplified, simplify, unnest,
};

/// A larger kernel would take the C++ compiler minutes as vectors.
const MAX_INSTRUCTIONS: usize = 30_000;
/// A kernel of up to this size gets gangs of two registers or more, whose work overlaps.
const MAX_WIDENED_INSTRUCTIONS: usize = 300;

/// Interchanged loops keep the arrays of all gangs in use at once.
const MAX_INTERCHANGED_MEMORY: u64 = 2048;

/// Interleaved blocks multiply the places in global memory that are in use at once.
const MAX_INTERLEAVED_STREAMS: usize = 4;

/// The blocks that a version can run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blocks {
    Any,
    /// A single row, or rows of whole warps.
    WarpsWithinRows,
    RowsOfWholeGangs,
    /// Any, with gangs that run on from one row to the next.
    WarpsAcrossRows,
}

pub struct Version {
    pub code: Code,
    pub dependence: Dependence,
    pub width: u32,
    pub blocks: Blocks,
    /// The size of `Op::GangMemory`.
    pub memory_bytes: u64,
    pub deferral: Deferral,
    pub summary: Summary,
    meets_across_arms: bool,
}

impl Version {
    /// The number of its gathers and scatters.
    pub fn gathers(&self) -> usize {
        gathers(&self.code, &self.dependence)
    }
}

/// The versions for registers of `lanes` words, best first. There is none if threads must run independently.
/// Unless it must serve every block, the one version needs whole gangs, which spares it most masks.
pub fn vectorize(module: &Module, kernel: &Kernel, lanes: u32, serves_every_block: bool) -> Vec<Version> {
    let code = &kernel.own.code;
    let size = code.values_in(&code.body).len();
    if kernel.spins || kernel.needs_coroutines || size > MAX_INSTRUCTIONS {
        return Vec::new();
    }
    let leaves = Vec::from_iter(code.leaves());
    let has_rows = leaves.iter().any(|op| matches!(op, Op::Launch(Query::ThreadIndex, 1..)));
    let sees_warps = kernel.relies_on_lock_step
        || leaves.contains(&Op::Lane)
        || kernel.callees_see_lanes
        || code.contains(&code.body, |op| matches!(op, Op::Warp(_)));
    let mut has_loop = false;
    walk(&code.body, &mut |statement| has_loop |= matches!(statement, Statement::Loop(..)));
    let has_shared = leaves.iter().any(|&op| is_shared(module, op));
    let is_small = size <= MAX_WIDENED_INSTRUCTIONS;
    let mut width = match (sees_warps, has_rows) {
        (true, _) => 32,
        (_, false) if has_shared => {
            if is_small {
                32
            } else {
                2 * lanes
            }
        }
        (_, false) if is_small => 2 * lanes,
        _ if has_loop && is_small => 16,
        _ => lanes.max(8),
    };
    let mut forwarded = super::reloads::run(code.clone(), kernel.relies_on_lock_step);
    let is_forwarded = !kernel.relies_on_lock_step && forward::run(&mut forwarded);
    let code = &if is_forwarded { settled(forwarded) } else { forwarded };
    let blocks = if sees_warps || !serves_every_block { Blocks::RowsOfWholeGangs } else { Blocks::Any };
    let mut first = version(module, code, width, blocks);
    // A kernel that makes rows of 16 threads itself, with `threadIdx.x / 16`, has fewer gathers in narrower gangs.
    if !sees_warps && width == 32 && first.gathers() > 0 {
        let narrow = version(module, code, 16, blocks);
        if narrow.gathers() < first.gathers() {
            (first, width) = (narrow, 16);
        }
    }
    if first.meets_across_arms {
        return Vec::new();
    }
    let mut versions = vec![first];
    if sees_warps && serves_every_block {
        let relaxed = Dependence::of(
            &versions[0].code,
            Facts { has_whole_gangs: false, ..versions[0].dependence.facts },
        );
        let needs_whole_warps = !relaxed.agrees_with(&versions[0].dependence);
        if !needs_whole_warps {
            versions[0].blocks = Blocks::WarpsWithinRows;
        }
        if has_rows || needs_whole_warps {
            versions.push(version(module, code, width, Blocks::WarpsAcrossRows));
        }
    }
    versions
}

fn gathers(code: &Code, dependence: &Dependence) -> usize {
    let is_gather = |value: &Value| match code[*value].op {
        Op::Load(access) | Op::Store(access) => {
            access.index.is_some() || dependence.shape(code[*value].operands[0]).is_varying()
        }
        _ => false,
    };
    code.values_in(&code.body).into_iter().filter(is_gather).count()
}

fn version(module: &Module, code: &Code, width: u32, blocks: Blocks) -> Version {
    let mut facts = Facts {
        width,
        has_whole_gangs: blocks == Blocks::RowsOfWholeGangs,
        joins_blocks: false,
        interleaves_blocks: false,
    };
    let (mut code, memory_bytes) = addresses::place_slots(code, width.into());
    if blocks == Blocks::WarpsAcrossRows {
        code = across_rows(&code);
    }
    code = settled(code);
    let mut dependence = Dependence::of(&code, facts);
    if one_lane::run(&mut code, &dependence) {
        code = settled(simplified(&code, false));
        dependence = Dependence::of(&code, facts);
    }
    if blocks != Blocks::WarpsAcrossRows && divisions::run(&mut code, &dependence, width) {
        code = settled(simplified(&code, false));
    }
    let is_small = |op| {
        is_shared(module, op)
            || matches!(op, Op::GangMemory | Op::Argument(_))
            || matches!(op, Op::Global(id) if matches!(module[id].storage, Storage::Table | Storage::ConstantSymbol))
    };
    let is_private = |op| is_small(op) || matches!(op, Op::String(_));
    let summary = deferral::summary(&code, &is_private);
    code = settled(addresses::index_gathers(&code, &Dependence::of(&code, facts), &is_small));
    super::dump("vectors", &code);
    let has_calls = code.contains(&code.body, |op| super::lower::is_opaque_call(module, op));
    let deferral = deferral::find(&code, &is_private).filter(|_| !has_calls).unwrap_or_default();
    let mut dependence = Dependence::of(&code, facts);
    let meets_across_arms = progress::meets_across_arms(&code, &dependence);
    if unnest::run(&mut code, &dependence) {
        prune::run(&mut code);
        dependence = Dependence::of(&code, facts);
    }
    let is_stream = |value: &Value| {
        matches!(code[*value].op, Op::Load(_) | Op::Store(_))
            && !is_small(code[code.root(code[*value].operands[0])].op)
    };
    let streams = code.values_in(&code.body).into_iter().filter(is_stream).count();
    let is_independent = !has_calls
        && !code.contains(&code.body, |op| op == Op::Barrier)
        && !code.leaves().any(|op| is_shared(module, op));
    if memory_bytes <= MAX_INTERCHANGED_MEMORY && interchange::run(&mut code, &dependence) {
        facts.joins_blocks = is_independent;
        dependence = Dependence::of(&code, facts);
    } else if blocks != Blocks::WarpsAcrossRows
        && narrows(&code)
        && streams <= MAX_INTERLEAVED_STREAMS
        && !has_calls
    {
        let joined = Dependence::of(&code, Facts { joins_blocks: true, interleaves_blocks: true, ..facts });
        let mut stays_uniform = true;
        walk(&code.body, &mut |statement| {
            let has_changed = statement.label().is_some_and(|label| {
                dependence.control(label) == Level::Block && joined.control(label) != Level::Block
            });
            stays_uniform &=
                !has_changed || !code.contains(std::slice::from_ref(statement), |op| op == Op::Barrier);
        });
        if stays_uniform {
            dependence = joined;
        }
    }
    Version { meets_across_arms, dependence, code, width, blocks, memory_bytes, deferral, summary }
}

/// Whether few gangs work between some barriers, as in a tree. Each such step must wait for the one before it, so
/// the processor needs the steps of several blocks at once to keep busy.
fn narrows(code: &Code) -> bool {
    let mut steps = 0;
    let mut count = |list: &Statements, weight: usize| {
        let is_guard = |statement: &&Statement| {
            matches!(statement, Statement::If(_, condition, ..)
                if matches!(code[*condition].op, Op::Compare(Compare::Less | Compare::UnsignedLess))
                    && code[code[*condition].operands[0]].op == Op::Launch(Query::ThreadIndex, 0))
        };
        if list.iter().any(|it| matches!(it, Statement::Let(value) if code[*value].op == Op::Barrier)) {
            steps += weight * list.iter().filter(is_guard).count();
        }
    };
    count(&code.body, 1);
    walk(&code.body, &mut |statement| {
        statement
            .lists()
            .for_each(|list| count(list, if let Statement::Loop(..) = statement { 4 } else { 1 }))
    });
    steps >= 3
}

/// Computes each thread's indices from its place in the block.
fn across_rows(old: &Code) -> Code {
    simplify::run(old, false, &mut |new, value, _, _| {
        let Op::Launch(Query::ThreadIndex, axis) = old[value].op else { return None };
        let (start, lane) = (new.leaf(Op::GangStart, Ty::I32), new.leaf(Op::Lane, Ty::I32));
        let mut index = new.binary(Binary::Add, start, lane);
        for earlier in 0..=axis.min(1) {
            let size = new.leaf(Op::Launch(Query::BlockSize, earlier), Ty::I32);
            index = new.binary(if earlier == axis { Binary::Remainder } else { Binary::Divide }, index, size);
        }
        Some(index)
    })
}
