//! What the runtime needs of a device. Each folder here implements these traits for one API.
//!
//! A back end knows nothing of default streams, graphs, pools or handles. It allocates memory, loads kernels, and runs
//! [`Command`]s on in-order queues that do not wait for each other unless a command says so.

mod cuda;
mod native;
mod opencl;
pub mod select;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use kport_module::{Language, Passed, Signature};

use crate::error::{Attribute, Error, Result};
use crate::module::{Kernel, Module};

/// On the host or on a device: all memory has one address space.
pub type Address = usize;

pub struct Description {
    /// As `KPORT_DEVICE` takes it, such as `opencl:1`.
    pub id: String,
    pub identity: ktune_model::Device,
    /// As the driver spells it.
    pub vendor: String,
    /// Equal for one GPU under two APIs. Zeros if the driver does not tell.
    pub uuid: [u8; 16],
    pub memory_bytes: usize,
    /// Why it cannot run CUDA's kernels, if it cannot.
    pub flaw: Option<String>,
}

/// A device that has been found, and may not be open yet.
pub trait Backend: Send + Sync {
    fn description(&self) -> &Description;

    /// `None` for what the API cannot tell, where the runtime answers as an NVIDIA GPU would.
    fn attribute(&self, attribute: Attribute) -> Option<i32>;

    /// `flags` are those of `cudaSetDeviceFlags`.
    fn open(&self, flags: u32) -> Result<Arc<dyn Context>>;

    fn can_access_peer(&self, _peer: &dyn Backend) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryKind {
    Device,
    /// Host memory that devices can use too.
    Pinned,
    Managed,
}

/// It is freed when this is dropped, which the runtime does only when no command uses it.
pub struct Memory {
    pub address: Address,
    _owner: Box<dyn Send + Sync>,
}

impl Memory {
    pub fn new(address: Address, owner: impl Send + Sync + 'static) -> Self {
        Memory { address, _owner: Box::new(owner) }
    }
}

/// Where a loaded binary keeps a variable.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Address,
    /// It holds the variable's address, rather than its value.
    pub is_address: bool,
}

/// The values of `cudaDeviceSetLimit`, by their `cudaLimit`.
pub type Limits = [usize; 7];
pub const STACK_LIMIT: usize = 0;
pub const PRINTF_LIMIT: usize = 1;
pub const HEAP_LIMIT: usize = 2;

/// A winner of `ktune app`, in the device's language.
pub struct Variant<'a> {
    pub source: &'a str,
    pub options: &'a [String],
    pub signature: &'a Signature,
}

/// An open device.
pub trait Context: Any + Send + Sync {
    /// The memory reads as zeros, unless CUDA's own driver gives it.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Memory>;

    /// For what [`Function::passed`] lists. A kernel takes no offset for it, and may read it as constant memory.
    /// It reads as zeros on every device.
    fn allocate_argument(&self, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        self.allocate(kind, bytes)
    }

    /// For host memory that the program allocated itself.
    fn register(&self, address: Address, _bytes: usize, _flags: u32) -> Result<Memory> {
        Ok(Memory::new(address, ()))
    }

    fn free_bytes(&self) -> Result<usize>;

    /// These two wait for no queue. The memory is of [`MemoryKind::Device`].
    fn read(&self, from: Address, into: &mut [u8]) -> Result;
    fn write(&self, to: Address, bytes: &[u8]) -> Result;

    fn new_queue(&self, priority: i32, progress: Arc<Progress>) -> Result<Box<dyn Queue>>;

    /// The least priority of a queue, and the greatest, which has the lower number.
    fn priorities(&self) -> Result<[i32; 2]> {
        Ok([0, 0])
    }

    /// Whether its queues can copy the other's device memory, and wait for the other's markers.
    fn reaches(&self, other: &dyn Context) -> bool {
        std::ptr::addr_eq(self, other)
    }

    fn set_peer_access(&self, _peer: &dyn Context, _is_enabled: bool) -> Result {
        Err(Error::PeerAccessUnsupported)
    }

    /// Whether a copy from pageable memory has read its source by the time that it has been submitted.
    fn stages_pageable_memory(&self) -> bool {
        false
    }

    /// Compiles kernels before their first launch, which programs time. A failure is left for the launch to report.
    fn prepare(&self, kernels: &[&'static Kernel], limits: &Limits);

    fn load(&self, kernel: &'static Kernel, limits: &Limits) -> Result<Arc<dyn Function>>;

    /// `None` if `ktune app` cannot tune for this device.
    fn language(&self) -> Option<Language>;

    fn load_variant(&self, original: &'static Kernel, variant: &Variant) -> Result<Arc<dyn Function>>;

    /// `None` if kernels take the variable as an argument instead.
    fn place(&self, _module: &'static Module, _variable: Passed) -> Result<Option<Place>> {
        Ok(None)
    }

    fn set_limit(&self, _limit: usize, _value: usize) -> Result {
        Ok(())
    }

    /// Advice about managed memory, with the numbers of `cudaMemoryAdvise`. `is_for_host` names the location.
    fn advise(&self, _address: Address, _bytes: usize, _advice: u32, _is_for_host: bool) -> Result {
        Ok(())
    }

    /// Called when the program has waited for some work, and may now look at managed memory.
    fn after_wait(&self) -> Result {
        Ok(())
    }

    /// Makes one command of all that `work` submits, if that is faster to submit again. The work has no host steps.
    fn record(&self, _work: &mut dyn FnMut(&dyn Queue) -> Result) -> Option<Arc<dyn Any + Send + Sync>> {
        None
    }

    /// Forgets loaded kernels. Gives false if a fault has made the context useless, so that another must be opened.
    fn reset(&self) -> bool;
}

/// What `cudaFuncGetAttributes` says of a compiled kernel.
#[derive(Clone, Copy)]
pub struct Resources {
    pub max_threads: usize,
    /// With what emulation adds.
    pub shared_bytes: usize,
    pub registers: usize,
    pub local_bytes: usize,
}

/// A kernel that is ready to launch on one device.
pub trait Function: Any + Send + Sync {
    /// The arguments that follow the kernel's own.
    fn passed(&self) -> &[Passed];

    /// Whether a block that waits for another lets it start, so that any grid can be cooperative.
    fn starts_blocks_while_waiting(&self) -> bool {
        false
    }

    fn resources(&self) -> Result<Resources>;

    /// Whether the driver will compile nothing for this launch.
    fn is_warm(&self, _launch: &Launch) -> bool {
        true
    }

    /// With the numbers of `cudaFuncAttribute`.
    fn set_attribute(&self, _attribute: u32, _value: i32) -> Result {
        Ok(())
    }

    /// The blocks that fit a multiprocessor together, if the driver tells.
    fn resident_blocks(&self, _threads: usize, _shared_bytes: usize) -> Option<usize> {
        None
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
    /// All its blocks must run at the same time.
    pub is_cooperative: bool,
}

impl Shape {
    pub fn block_threads(&self) -> usize {
        self.block.iter().map(|&size| size as usize).product()
    }

    /// The threads along each axis.
    pub fn global(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.grid[axis] as usize * self.block[axis] as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub function: &'a Arc<dyn Function>,
    pub shape: Shape,
    /// The bytes of each argument: the kernel's own, then one address for each of [`Function::passed`].
    pub arguments: &'a [&'a [u8]],
}

/// One side of a copy or a fill.
#[derive(Clone, Copy, PartialEq)]
pub struct Rows {
    pub first: Address,
    /// The bytes from one row to the next, and from one slice to the next.
    pub pitch: usize,
    pub slice: usize,
}

/// The bytes of a row, the rows of a slice, and the slices.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Extent {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

pub type HostStep = Box<dyn FnOnce(Result) + Send>;

pub enum Command<'a> {
    Launch(Launch<'a>),
    Copy {
        to: Rows,
        from: Rows,
        extent: Extent,
    },
    /// The pattern has 1, 2 or 4 bytes.
    Fill {
        to: Rows,
        extent: Extent,
        pattern: &'a [u8],
    },
    /// A hint to move managed memory.
    Prefetch {
        address: Address,
        bytes: usize,
        is_for_host: bool,
    },
    Wait(&'a dyn Marker),
    /// Runs on another thread than the caller's, while the queue stands still. It learns of earlier faults.
    Host(HostStep),
    /// What [`Context::record`] gave.
    Recorded(&'a (dyn Any + Send + Sync)),
}

/// What a queue says about a command that it has taken.
#[derive(Default)]
pub struct Receipt {
    /// Set by the caller.
    pub wants_times: bool,
    /// When the device starts and ends it.
    pub times: Option<[Arc<dyn Marker>; 2]>,
    /// What must live until it has ended.
    pub needs: Option<Box<dyn Send>>,
}

/// One thread at a time submits to a queue, but any may wait for it.
pub trait Queue: Send + Sync {
    fn submit(&self, command: Command, receipt: &mut Receipt) -> Result;

    /// The point after all that has been submitted.
    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Marker>>;

    fn finish(&self) -> Result;

    /// It does not wait.
    fn is_idle(&self) -> Result<bool>;
}

pub trait Marker: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result;

    /// Both are timed, reached, and of one context.
    fn milliseconds_since(&self, earlier: &dyn Marker) -> Result<f64>;
}

/// How far a queue has come, as far as the runtime knows. A command is counted before it is submitted.
#[derive(Default)]
pub struct Progress {
    pub submitted: AtomicU64,
    pub finished: AtomicU64,
}

impl Progress {
    pub fn submitted(&self) -> u64 {
        self.submitted.load(SeqCst)
    }

    pub fn has_finished(&self, position: u64) -> bool {
        self.finished.load(SeqCst) >= position
    }

    pub fn is_busy(&self) -> bool {
        !self.has_finished(self.submitted())
    }
}

/// A back end is only ever handed its own functions and markers.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the object is of this back end")
}

impl Rows {
    /// With no gaps between rows or slices.
    pub fn packed(first: Address, extent: Extent) -> Self {
        Rows { first, pitch: extent.width, slice: extent.width * extent.height }
    }

    pub fn is_packed(&self, extent: Extent) -> bool {
        (extent.height == 1 || self.pitch == extent.width)
            && (extent.depth == 1 || self.slice == extent.width * extent.height)
    }

    pub fn row(&self, y: usize, z: usize) -> Address {
        self.first + y * self.pitch + z * self.slice
    }

    /// The bytes from its first to the end of its last row. `None` if that overflows.
    pub fn span(&self, extent: Extent) -> Option<usize> {
        let slices = self.slice.checked_mul(extent.depth - 1)?;
        self.pitch.checked_mul(extent.height - 1)?.checked_add(slices)?.checked_add(extent.width)
    }
}

impl Extent {
    pub fn line(width: usize) -> Self {
        Extent { width, height: 1, depth: 1 }
    }

    pub fn bytes(&self) -> usize {
        self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }

    /// The `y` and `z` of each row.
    pub fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.depth).flat_map(move |z| (0..self.height).map(move |y| (y, z)))
    }
}
