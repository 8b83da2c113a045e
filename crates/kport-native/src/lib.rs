//! Runs kernels on the CPU's own cores: the run-time half of the device `native`.
//!
//! `kport-back` prints a module's kernels as C++, and the system's compiler makes a shared object of that. A
//! [`Library`] loads it, and [`Kernel::launch`] picks the best version for the processor and the block's shape. The
//! calling thread and the `pool` then take blocks until none is left.
//!
//! Internal to kport: nothing here is a stable API.

mod abi;
pub mod allocations;
mod cooperative;
mod coroutine;
mod launch;
mod library;
mod mapping;
mod pool;
mod processor;
mod sanitizer;
pub mod standalone;
mod worker;

pub use library::{Kernel, Library, LoadError};
pub use pool::{for_each_part, threads};
pub use processor::{Processor, instruction_set};

/// The most shared memory that a block can have, static and dynamic together.
pub const MAX_SHARED_BYTES: usize = 227 << 10;
pub const MAX_BLOCK_THREADS: usize = 1024;

/// Why a launch did not run to its end.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error(
        "the kernel accessed an address where there is no memory{}; `kport cc --sanitize` finds the line", if *.0 == 0 { String::new() } else { format!(", {:#x}", .0) }
    )]
    IllegalAddress(usize),
    #[error("device code recursed deeper than its stack allows")]
    StackOverflow,
    /// A finding of the sanitiser about an address, with the source line and the thread.
    #[error("{0}")]
    BadAccess(String),
    /// Its other findings: a race, an uninitialised read or a skipped barrier.
    #[error("{0}")]
    Hazard(String),
    #[error("the block has more threads or shared memory than the device")]
    TooLarge,
    #[error("there is not enough memory for the kernel's threads")]
    OutOfMemory,
}
