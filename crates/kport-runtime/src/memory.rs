//! The program's allocations, by their addresses.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use crate::backend::{Address, Memory, MemoryKind};
use crate::device::{self, Device};
use crate::error::{Error, Result, require};
use crate::pool::{self, Pool};

/// What launched graphs have allocated and nothing has freed. It outlives those graphs.
pub static HELD_FOR_GRAPHS: Mutex<BTreeMap<Address, Arc<Owned>>> = Mutex::new(BTreeMap::new());
static ALLOCATIONS: RwLock<BTreeMap<Address, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

pub struct Allocation {
    pub start: Address,
    pub bytes: usize,
    pub kind: MemoryKind,
    pub device: &'static Device,
    pub origin: Origin,
    _memory: Arc<Memory>,
}

/// Who may free it.
#[derive(Clone)]
pub enum Origin {
    /// With the flags of `cudaHostAlloc`.
    Program(u32),
    Registered(u32),
    Pool(Arc<Pool>),
    /// It lives while a graph has the node that allocates it, and from a launch of that until it is freed.
    Graph,
    /// A device variable, an array, or a buffer of the runtime's. A reset frees it.
    Variable,
    /// A `__managed__` variable, which host code may use until the program ends.
    Lasting,
}

/// The allocation that holds this byte.
pub fn find(address: Address) -> Option<Arc<Allocation>> {
    let allocations = ALLOCATIONS.read();
    let (start, found) = allocations.range(..=address).next_back()?;
    (address - start < found.bytes).then(|| found.clone())
}

/// Gives 0 for no bytes.
pub fn allocate(device: &'static Device, kind: MemoryKind, bytes: usize, origin: Origin) -> Result<Address> {
    if bytes == 0 {
        return Ok(0);
    }
    Ok(record(device, kind, reserve(device, kind, bytes)?.into(), bytes, origin))
}

/// For a variable or the heap, which kernels may take as an argument of the runtime's.
pub fn allocate_variable(
    device: &'static Device,
    kind: MemoryKind,
    bytes: usize,
    origin: Origin,
) -> Result<Address> {
    let memory = device.context()?.allocate_argument(kind, bytes.max(1))?;
    Ok(record(device, kind, memory.into(), bytes.max(1), origin))
}

/// Memory that the program cannot name.
pub fn reserve(device: &'static Device, kind: MemoryKind, bytes: usize) -> Result<Memory> {
    require(bytes < isize::MAX as usize / 2, Error::MemoryAllocation)?;
    let context = device.context()?;
    match context.allocate(kind, bytes) {
        Err(Error::MemoryAllocation) if pool::release_all(device) => context.allocate(kind, bytes),
        outcome => outcome,
    }
}

pub fn record(
    device: &'static Device,
    kind: MemoryKind,
    memory: Arc<Memory>,
    bytes: usize,
    origin: Origin,
) -> Address {
    let start = memory.address;
    let allocation = Allocation { start, bytes, kind, device, origin, _memory: memory };
    let replaced = ALLOCATIONS.write().insert(start, Arc::new(allocation));
    drop(replaced);
    start
}

/// For a variable that a loaded binary owns.
pub fn adopt(device: &'static Device, address: Address, bytes: usize) -> Address {
    record(device, MemoryKind::Device, Memory::new(address, ()).into(), bytes, Origin::Variable)
}

pub fn register(device: &'static Device, address: Address, bytes: usize, flags: u32) -> Result {
    let end = address.checked_add(bytes).ok_or(Error::InvalidValue)?;
    let overlaps = find(address).is_some() || ALLOCATIONS.read().range(address..end).next().is_some();
    require(!overlaps, Error::HostMemoryAlreadyRegistered)?;
    let memory = device.context()?.register(address, bytes, flags)?;
    record(device, MemoryKind::Pinned, memory.into(), bytes, Origin::Registered(flags));
    Ok(())
}

/// No command may use it any more.
pub fn forget(address: Address) -> Result<Arc<Allocation>> {
    ALLOCATIONS.write().remove(&address).ok_or(Error::InvalidValue)
}

/// Waits for the devices that may be using it, as CUDA does.
pub fn free(allocation: &Allocation) -> Result {
    let may_use = |device: &Device| {
        allocation.kind != MemoryKind::Device || device.ordinal == allocation.device.ordinal
    };
    device::open_sessions()
        .iter()
        .filter(|session| may_use(session.device))
        .try_for_each(|it| it.finish())?;
    if matches!(allocation.origin, Origin::Graph) {
        HELD_FOR_GRAPHS.lock().remove(&allocation.start);
        return Ok(());
    }
    forget(allocation.start)?;
    if let Origin::Pool(pool) = &allocation.origin {
        pool.take_back(allocation.start, None);
    }
    Ok(())
}

pub fn forget_where(is_gone: impl Fn(&Allocation) -> bool) {
    let mut allocations = ALLOCATIONS.write();
    let (gone, kept): (BTreeMap<_, _>, _) =
        std::mem::take(&mut *allocations).into_iter().partition(|(_, it)| is_gone(it));
    *allocations = kept;
    drop((allocations, gone));
}

/// For a reset, which the memory of pools outlives.
pub fn free_all(device: &Device) {
    HELD_FOR_GRAPHS
        .lock()
        .retain(|&address, _| find(address).is_some_and(|it| it.device.ordinal != device.ordinal));
    forget_where(|it| {
        it.device.ordinal == device.ordinal && !matches!(it.origin, Origin::Pool(_) | Origin::Lasting)
    });
}

/// Memory that the runtime frees by dropping this, once no command uses it.
pub struct Owned(pub Address);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = forget(self.0);
    }
}

/// The bytes at an address that the program gave.
///
/// # Safety
/// The host must be able to use them, and nothing else may use them meanwhile.
pub unsafe fn host_bytes<'a>(address: Address, bytes: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut(address as *mut u8, bytes) }
}
