//! Chooses how a kernel's threads form gangs, and makes the code of each choice.
//!
//! A gang is normally a piece of one row of the block, so `threadIdx.x` has a stride of 1 in it and the other two
//! indices are scalars. That serves a block of any shape, unless the kernel can tell which threads are a warp. Then
//! a gang must be a warp, and blocks whose rows are not whole warps need a second version.

use kport_ir::{Module, Query, Storage};

use super::code::*;
use super::deferral::{self, Deferral};
use super::dependence::{Dependence, Facts};
use super::{Kernel, addresses, is_shared, progress, settled, simplify};

/// A larger kernel would take the C++ compiler minutes as vectors.
const MAX_INSTRUCTIONS: usize = 30_000;
/// A kernel with loops and up to this size gets gangs of two registers or more, whose work overlaps.
const MAX_WIDENED_INSTRUCTIONS: usize = 300;

/// The blocks that a version can run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blocks {
    Any,
    /// A single row, or rows of whole warps.
    WarpsWithinRows,
    RowsOfWholeWarps,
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
}

/// The versions for registers of `lanes` words, best first. There is none if threads must run independently.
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
    let width = match (sees_warps, has_rows) {
        (true, _) => 32,
        (_, false) if leaves.iter().any(|&op| is_shared(module, op)) => 32,
        (_, false) if has_loop && size <= MAX_WIDENED_INSTRUCTIONS => 2 * lanes,
        _ if has_loop && size <= MAX_WIDENED_INSTRUCTIONS => 16,
        _ => lanes.max(8),
    };
    let first = version(module, code, width, if sees_warps { Blocks::RowsOfWholeWarps } else { Blocks::Any });
    if progress::meets_across_arms(&first.code, &first.dependence) {
        return Vec::new();
    }
    let mut versions = vec![first];
    if sees_warps {
        let relaxed = Dependence::of(&versions[0].code, Facts { width, has_whole_gangs: false });
        let needs_whole_warps = !relaxed.agrees_with(&versions[0].dependence);
        if !needs_whole_warps {
            versions[0].blocks = Blocks::WarpsWithinRows;
        }
        if serves_every_block && (has_rows || needs_whole_warps) {
            versions.push(version(module, code, width, Blocks::WarpsAcrossRows));
        }
    }
    versions
}

fn version(module: &Module, code: &Code, width: u32, blocks: Blocks) -> Version {
    let facts = Facts { width, has_whole_gangs: blocks == Blocks::RowsOfWholeWarps };
    let (mut code, memory_bytes) = addresses::place_slots(code, width.into());
    if blocks == Blocks::WarpsAcrossRows {
        code = across_rows(&code);
    }
    code = settled(code);
    let is_small = |op| {
        is_shared(module, op)
            || matches!(op, Op::GangMemory | Op::Argument(_))
            || matches!(op, Op::Global(id) if matches!(module[id].storage, Storage::Table | Storage::ConstantSymbol))
    };
    code = settled(addresses::index_gathers(&code, &Dependence::of(&code, facts), &is_small));
    super::dump("vectors", &code);
    let deferral =
        deferral::find(&code, &|op| is_small(op) || matches!(op, Op::String(_))).unwrap_or_default();
    Version { dependence: Dependence::of(&code, facts), code, width, blocks, memory_bytes, deferral }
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
