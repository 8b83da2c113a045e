//! The structs and numbers of `kport-back/headers/native/abi.h`, which explains them.

use std::ffi::c_char;

pub const VERSION: u32 = 1;

/// Why a thread calls `wait`.
pub mod reason {
    pub const BARRIER: u32 = 0;
    pub const WARP: u32 = 1;
    pub const SPIN: u32 = 2;
    pub const STOP: u32 = 3;
    pub const OVERFLOW: u32 = 4;
}

/// What a thread has `check` look at.
pub mod access {
    pub const READ: u32 = 0;
    pub const WRITE: u32 = 1;
    pub const VOLATILE_READ: u32 = 2;
    pub const ATOMIC: u32 = 4;
}

pub mod flag {
    pub const COOPERATES: u32 = 1;
    pub const SPINS: u32 = 2;
    pub const RECURSES: u32 = 4;
    pub const HAS_DOUBLES: u32 = 8;
    pub const SANITIZED: u32 = 16;
    pub const DEBUGGED: u32 = 32;
    pub const FLUSHES_DENORMALS: u32 = 64;
}

/// The blocks that a version can run, where those are not all.
pub mod blocks {
    pub const WARPS_WITHIN_ROWS: u32 = 1;
    pub const ROWS_OF_WHOLE_GANGS: u32 = 2;
    pub const WARPS_ACROSS_ROWS: u32 = 3;
}

pub mod joining {
    pub const IN_ORDER: u32 = 1;
    pub const INTERLEAVED: u32 = 2;
}

pub const SHARED_BYTES: usize = 256 << 10;
pub const MAX_GRID_THREADS: u64 = (1 << 31) - (1 << 16);
pub const DEFERRED_ENTRIES: usize = 1 << 14;

#[repr(C)]
pub struct Gang {
    pub index: [u32; 3],
    pub lanes: u32,
}

#[repr(C)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: *const *const u8,
    pub gangs: *const Gang,
    pub gangs_per_block: u32,
    pub joined_blocks: u32,
    pub shared_stride: u32,
    pub is_one_row: u32,
}

#[repr(C)]
pub struct Services {
    pub wait: unsafe extern "C" fn(*mut Thread, u32, u32, u32, u32) -> u32,
    pub check: unsafe extern "C" fn(*mut Thread, u32, u32, usize, u32),
}

#[repr(C)]
pub struct Deferred {
    pub address: u64,
    pub bits: u64,
    pub apply: Option<unsafe extern "C" fn(u64, u64)>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thread {
    pub launch: *const Launch,
    pub services: *const Services,
    pub places: *const u32,
    pub shared: usize,
    pub stack_limit: usize,
    pub words: *const u32,
    pub deferred: *mut Deferred,
    pub block: [u32; 3],
    pub index: [u32; 3],
    pub lane: u32,
    pub deferred_count: u32,
}

#[repr(C)]
pub struct Pointer {
    pub argument: u32,
    pub offset: u32,
    pub group: u32,
}

#[repr(C)]
pub struct Version {
    pub run: unsafe extern "C" fn(*mut Thread, *mut u8, u64, u64),
    pub instruction_set: u32,
    pub width: u32,
    pub blocks: u32,
    pub index_scale: u32,
    pub gang_bytes: u64,
    pub least_wrapping_bytes: u64,
    pub pointers: *const Pointer,
    pub pointer_count: u32,
    pub summary_count: u32,
    pub scatters_updates: u32,
    pub joining: u32,
}

#[repr(C)]
pub struct Kernel {
    pub thread: Option<unsafe extern "C" fn(*mut Thread)>,
    pub versions: *const *const Version,
    pub places: *const u32,
    pub extents: *const u32,
    pub flags: u32,
    pub static_shared_bytes: u32,
    pub stack_bytes: u64,
}

#[repr(C)]
pub struct Library {
    pub version: u32,
    pub kernel_count: u32,
    pub kernels: *const Kernel,
    pub sites: *const *const c_char,
}
