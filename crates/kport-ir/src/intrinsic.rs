//! What a built-in function means, in terms that belong to no language.
//!
//! Each front end marks its built-in functions with one of these, and passes look at the mark and never at a name.
//! So CUDA's `threadIdx.x` and OpenCL's `get_local_id(0)` are the same thing to every pass. Plain math has no mark.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intrinsic {
    /// Its argument is the axis.
    Launch(Query),
    /// Another number that tells threads apart, such as a linear index or a lane.
    OtherThreadIndex,
    /// Waits for the block, and orders its accesses to memory.
    Barrier,
    /// A reduction, a scan or a copy that all threads of the block make together.
    BlockCollective,
    /// The same for a warp or a sub-group, where the output language has the operation itself.
    WarpCollective,
    /// Publishes a value to the block, and waits for it. Emulated block operations are built on this.
    BlockExchange,
    /// Publishes a value to the lanes in a mask, and waits for them. Emulated warp operations are built on this.
    WarpExchange,
    /// A warp operation of CUDA's. Its body serves the targets that lack the operation itself.
    Warp(WarpOperation),
    /// The lanes that took part in the last exchange.
    Arrived,
    Atomic(Atomic),
    /// An atomic exchange or compare-and-swap that has a body made of other atomics.
    EmulatedSwap,
    /// `memcpy`
    Copy,
    /// Writes through its pointer, as an assignment would.
    Store,
    /// Arithmetic that indices are made of, and that analyses therefore follow.
    Integer(IntegerFunction),
    Printf,
    /// A fence, or any other side effect that passes need only keep in place.
    Effect,
}

/// What a thread can ask about its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    /// Within its block.
    ThreadIndex,
    BlockIndex,
    BlockSize,
    /// In blocks.
    GridSize,
    /// Within the grid.
    GlobalIndex,
    /// In threads.
    GlobalSize,
}

/// Those with arguments take the mask of the lanes first, and then a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WarpOperation {
    Lane,
    Sync,
    ActiveMask,
    Ballot,
    Match,
    Shuffle(Shuffle),
    Reduce(Reduction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reduction {
    Add,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Atomic {
    /// An exchange or a compare-and-swap, of which locks are made.
    Swap,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IntegerFunction {
    Min,
    Max,
    Abs,
    Multiply24,
    MultiplyAdd24,
    PopCount,
    LeadingZeros,
}

impl Intrinsic {
    /// Whether it gives each thread of a block its own result, with no side effect.
    pub fn is_thread_index(self) -> bool {
        matches!(self, Self::Launch(Query::ThreadIndex | Query::GlobalIndex) | Self::OtherThreadIndex)
    }

    /// Whether all threads of the block must reach it, and the output language has it as it is.
    pub fn is_block_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::BlockCollective)
    }

    /// Whether it does more than its arguments and its body, if it has one, show.
    pub fn has_hidden_effect(self) -> bool {
        !matches!(
            self,
            Self::Launch(_) | Self::OtherThreadIndex | Self::Integer(_) | Self::Copy | Self::EmulatedSwap
        ) && !matches!(self, Self::Warp(_))
    }
}
