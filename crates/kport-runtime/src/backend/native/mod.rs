//! The CPU's own cores, with kernels that `kport cc` compiled beside the host code. It needs no driver.

mod heap;
mod queue;
mod scheduler;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use kport_module::{Language, Passed};
use kport_native::{Library, allocations};
use ktune_device::DeviceInfo;
use parking_lot::Mutex;

use super::{
    Address, Backend, Context, Description, Function, Limits, Memory, MemoryKind, Progress, Queue, Resources,
    Variant,
};
use crate::error::{Attribute, Error, Result};
use crate::memory::host_bytes;
use crate::module::{Kernel, Module};

struct Native {
    info: DeviceInfo,
    description: Description,
}

pub fn device() -> Box<dyn Backend> {
    let info = ktune_device::native_device();
    let description = Description {
        id: "native:0".into(),
        identity: info.identity.clone(),
        vendor: info.vendor_name.clone(),
        uuid: [0; 16],
        memory_bytes: info.global_mem_size as usize,
        flaw: None,
    };
    Box::new(Native { info, description })
}

/// Whether the program was built to be checked, which no other device does.
pub fn is_sanitized() -> bool {
    crate::module::kernels_from(0).iter().any(|kernel| kernel.module.code.native.is_sanitized)
}

/// Many programs check no status, so a finding of the sanitiser's also decides how the process ends.
static HAS_FINDING: AtomicBool = AtomicBool::new(false);

extern "C" fn fail_after_finding() {
    if HAS_FINDING.load(SeqCst) {
        // SAFETY: both may be called at any time, and the process is ending.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::_exit(1)
        }
    }
}

impl Backend for Native {
    fn description(&self) -> &Description {
        &self.description
    }

    fn attribute(&self, attribute: Attribute) -> Option<i32> {
        use Attribute::*;
        let value = match attribute {
            MaxSharedMemoryPerBlockOptin | MaxSharedMemoryPerMultiprocessor => self.info.local_mem_size,
            MultiProcessorCount => self.info.compute_units,
            L2CacheSize => self.info.cache_size,
            Integrated | PageableMemoryAccess | ConcurrentManagedAccess | DirectManagedMemAccessFromHost => 1,
            CooperativeLaunch | HostNativeAtomicSupported => 1,
            _ => return None,
        };
        value.try_into().ok()
    }

    fn open(&self, _flags: u32) -> Result<Arc<dyn Context>> {
        // SAFETY: the handler has the type that C expects.
        unsafe { libc::atexit(fail_after_finding) };
        Ok(Arc::new(NativeContext { memory_bytes: self.description.memory_bytes, fault: Arc::default() }))
    }
}

/// The first fault of a kernel, after which no command runs.
#[derive(Default)]
struct Fault(AtomicI32);

impl Fault {
    fn set(&self, error: Error) {
        _ = self.0.compare_exchange(0, error as i32, SeqCst, SeqCst);
    }

    fn check(&self) -> Result {
        match self.0.load(SeqCst) {
            0 => Ok(()),
            code => Err(Error::from_code(code).unwrap_or(Error::LaunchFailure)),
        }
    }
}

struct NativeContext {
    memory_bytes: usize,
    fault: Arc<Fault>,
}

struct NativeFunction {
    kernel: &'static Kernel,
    compiled: &'static kport_native::Kernel,
    passed: &'static [Passed],
}

/// Host memory that kernels may use for as long as this lives.
struct Registration(Address);

impl Drop for Registration {
    fn drop(&mut self) {
        allocations::remove(self.0);
    }
}

/// The tables of the kernels that were built with `-G`.
static LINKED: Mutex<BTreeMap<u64, Address>> = Mutex::new(BTreeMap::new());

#[unsafe(no_mangle)]
extern "C" fn __kport_link_kernels(key: u64, table: Address) {
    LINKED.lock().insert(key, table);
}

/// A module's library stays loaded, as the rest of the program's code does.
fn library(module: &'static Module) -> Result<&'static Library> {
    static LOADED: Mutex<BTreeMap<Address, &Library>> = Mutex::new(BTreeMap::new());
    let (mut loaded, key) = (LOADED.lock(), std::ptr::from_ref(module).addr());
    if let Some(known) = loaded.get(&key) {
        return Ok(known);
    }
    // SAFETY: it is part of the program.
    let library = unsafe {
        match module.code.native.link_key {
            Some(key) => Library::linked(LINKED.lock().get(&key).copied().unwrap_or(0)),
            None => Library::load(&module.code.native.library),
        }
    };
    let library = library.map_err(|error| Error::SharedObjectInitFailed.because(error.to_string()))?;
    Ok(loaded.entry(key).or_insert(Box::leak(Box::new(library))))
}

impl Context for NativeContext {
    fn allocate(&self, _: MemoryKind, bytes: usize) -> Result<Memory> {
        heap::allocate(bytes, self.memory_bytes, true)
    }

    /// The heap and the report buffers are large, and seldom used much.
    fn allocate_argument(&self, _: MemoryKind, bytes: usize) -> Result<Memory> {
        heap::allocate(bytes, self.memory_bytes, false)
    }

    fn register(&self, address: Address, bytes: usize, _flags: u32) -> Result<Memory> {
        allocations::add(address, bytes);
        Ok(Memory::new(address, Registration(address)))
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.memory_bytes.saturating_sub(heap::used_bytes()))
    }

    fn read(&self, from: Address, into: &mut [u8]) -> Result {
        // SAFETY: the runtime reads its own allocations.
        into.copy_from_slice(unsafe { host_bytes(from, into.len()) });
        Ok(())
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result {
        // SAFETY: the runtime writes its own allocations.
        unsafe { host_bytes(to, bytes.len()) }.copy_from_slice(bytes);
        Ok(())
    }

    fn new_queue(&self, _priority: i32, _progress: Arc<Progress>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(queue::NativeQueue::new(self.fault.clone())))
    }

    fn prepare(&self, kernels: &[&'static Kernel], _: &Limits) {
        let compiled = kernels.iter().filter(|kernel| !kernel.module.code.native.library.is_empty());
        compiled.for_each(|kernel| _ = library(kernel.module));
    }

    fn load(&self, kernel: &'static Kernel, _: &Limits) -> Result<Arc<dyn Function>> {
        let refused = |why: &str| {
            Error::NoKernelImageForDevice.because(format!("`{}` cannot run on the CPU: {why}", kernel.name()))
        };
        let passed = kernel.module.code.native.passed(kernel.index).map_err(refused)?;
        let compiled = library(kernel.module)?.kernel(kernel.index).ok_or(Error::InvalidDeviceFunction)?;
        Ok(Arc::new(NativeFunction { kernel, compiled, passed }))
    }

    fn language(&self) -> Option<Language> {
        None
    }

    fn load_variant(&self, _: &'static Kernel, _: &Variant) -> Result<Arc<dyn Function>> {
        Err(Error::NotSupported)
    }

    fn reset(&self) -> bool {
        self.fault.0.store(0, SeqCst);
        true
    }
}

impl Function for NativeFunction {
    fn starts_blocks_while_waiting(&self) -> bool {
        true
    }

    fn passed(&self) -> &[Passed] {
        self.passed
    }

    fn resources(&self) -> Result<Resources> {
        let (max_threads, shared_bytes) = (kport_native::MAX_BLOCK_THREADS, self.kernel.code.shared_bytes);
        Ok(Resources { max_threads, shared_bytes, registers: 32, local_bytes: 0 })
    }
}
