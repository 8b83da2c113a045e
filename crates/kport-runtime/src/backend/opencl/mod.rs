//! OpenCL 1.2, with shared virtual memory (SVM) where the device has it.

/// Calls a function of the loader. Unlike opencl3's methods it makes no event, which costs 7 µs on NVIDIA.
macro_rules! cl {
    ($name:ident($($argument:expr),* $(,)?)) => {
        cl3::load_library().as_ref().ok().and_then(|loader| loader.$name($($argument),*))
    };
}

mod binder;
mod blocks;
mod context;
mod copies;
mod function;
mod host_steps;
mod migration;
mod queue;
mod rehearsal;
mod shadow;

use std::sync::Arc;

use kport_module::{Ptx, Target};
use ktune_device::DeviceInfo;
use ktune_model::DeviceKind;
use opencl3::device::{
    CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
    Device,
};

use super::{Backend, Context, Description};
use crate::error::{Attribute, Result};

/// How much of memory the host and the device share.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Sharing {
    /// A device address is only a number that stands for a buffer and an offset.
    None,
    /// Addresses are real, but a range belongs to one side at a time.
    Coarse,
    /// Both sides may use what the driver allocated.
    Fine,
    /// The device may use any memory of the process.
    System,
}

/// A device, and what the runtime must know about its driver.
#[derive(Clone)]
struct OpenCl {
    device: Device,
    info: DeviceInfo,
    description: Arc<Description>,
    sharing: Sharing,
    /// Kernels can use the program's own memory, if they are given its address as a number.
    reaches_host_memory: bool,
    is_nvidia: bool,
    /// It has memory of its own.
    is_discrete: bool,
    has_timer: bool,
    target: Target,
}

pub fn list() -> std::result::Result<Vec<Box<dyn Backend>>, String> {
    let limit = match std::env::var("KPORT_SVM").as_deref().unwrap_or_default() {
        "none" => Some(Sharing::None),
        "coarse" => Some(Sharing::Coarse),
        "fine" => Some(Sharing::Fine),
        "system" | "" => None,
        _ => return Err("KPORT_SVM must be none, coarse, fine or system".into()),
    };
    let _while_drivers_start = LargeStacks::new();
    let found = ktune_device::opencl::every_device(&mut Vec::new());
    Ok(found
        .into_iter()
        .map(|(device, info, flaw)| Box::new(OpenCl::new(device, info, flaw, limit)) as _)
        .collect())
}

impl OpenCl {
    fn new(device: Device, info: DeviceInfo, flaw: Option<&str>, limit: Option<Sharing>) -> Self {
        let offered = device.svm_mem_capability();
        let best = match offered & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0 {
            true if offered & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0 => Sharing::System,
            true => Sharing::Fine,
            false if offered & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0 => Sharing::Coarse,
            false => Sharing::None,
        };
        let sharing = limit.filter(|limit| *limit < best).unwrap_or(best);
        let flaw = match () {
            // A call that the driver does not have crashes in the loader.
            _ if ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| info.version.starts_with(old)) => {
                Some("is older than OpenCL 1.2")
            }
            // Structs would have another layout than the host's.
            _ if device.address_bits().is_ok_and(|bits| bits != 64) => Some("is not a 64-bit device"),
            _ => flaw,
        };
        let description = Description {
            id: format!("opencl:{}", info.index),
            identity: info.identity.clone(),
            vendor: info.vendor_name.clone(),
            uuid: device.uuid_khr().unwrap_or_default(),
            memory_bytes: info.global_mem_size as usize,
            flaw: flaw.map(|flaw| format!("it {flaw}")),
        };
        OpenCl {
            description: Arc::new(description),
            sharing,
            reaches_host_memory: sharing == Sharing::System
                || info.is_cpu() && sharing == Sharing::Fine && limit.is_none(),
            is_nvidia: info.identity.platform.contains("NVIDIA"),
            is_discrete: !info.is_cpu() && !device.host_unified_memory().unwrap_or(false),
            has_timer: device.profiling_timer_resolution().is_ok_and(|resolution| resolution != 0),
            target: target(&info.identity),
            device,
            info,
        }
    }

    fn name(&self) -> &str {
        &self.info.identity.name
    }
}

fn target(device: &ktune_model::Device) -> Target {
    let is_portable = std::env::var_os("KPORT_PORTABLE").is_some_and(|value| value == "1");
    let name = match (device.kind, device.vendor.as_str()) {
        // The CPUs' drivers are built on one compiler, and share faults that were found in only one of them.
        (DeviceKind::Cpu, _) => return Target::RUNTIME,
        _ if is_portable => return Target { name: "portable", ptx: Ptx::No, faulty_drivers: &[] },
        _ if device.platform.contains("NVIDIA") => "nvidia",
        (_, "amd") => "amd",
        (_, "intel") => "intel-gpu",
        _ => "",
    };
    Target::named(name).unwrap_or(Target::RUNTIME)
}

impl Backend for OpenCl {
    fn description(&self) -> &Description {
        &self.description
    }

    fn attribute(&self, attribute: Attribute) -> Option<i32> {
        use Attribute::*;
        let (info, device) = (&self.info, &self.device);
        let shared_bytes = info.local_mem_size.min(1 << 20);
        let value = match attribute {
            MaxThreadsPerBlock => info.max_work_group_size.min(1024),
            MaxBlockDimX => info.max_work_item_sizes[0].min(1024),
            MaxBlockDimY => info.max_work_item_sizes[1].min(1024),
            MaxBlockDimZ => info.max_work_item_sizes[2].min(64),
            MaxSharedMemoryPerBlock => shared_bytes.min(48 << 10),
            // NVIDIA's OpenCL reports what one block may use, which is less than a multiprocessor has.
            MaxSharedMemoryPerMultiprocessor if self.is_nvidia => 2 * shared_bytes,
            MaxSharedMemoryPerBlockOptin | MaxSharedMemoryPerMultiprocessor => shared_bytes,
            TotalConstantMemory => device.max_constant_buffer_size().ok()?.min(64 << 10),
            MultiProcessorCount => info.compute_units,
            ClockRate => 1000 * u64::from(device.max_clock_frequency().ok().filter(|&rate| rate > 0)?),
            L2CacheSize => info.cache_size,
            EccEnabled => device.error_correction_support().ok()?.into(),
            Integrated => (!self.is_discrete).into(),
            KernelExecTimeout => info.watchdog?.into(),
            PciDomainId => device.pcibusinfokhr_intel().ok()?.pci_domain.into(),
            PciBusId => device.pcibusinfokhr_intel().ok()?.pci_bus.into(),
            PciDeviceId => device.pcibusinfokhr_intel().ok()?.pci_device.into(),
            PageableMemoryAccess | CanUseHostPointerForRegisteredMem => self.reaches_host_memory.into(),
            ConcurrentManagedAccess | DirectManagedMemAccessFromHost => {
                (self.sharing >= Sharing::Fine).into()
            }
            _ => return None,
        };
        Some(value.try_into().unwrap_or(i32::MAX))
    }

    fn open(&self, _flags: u32) -> Result<Arc<dyn Context>> {
        Ok(Arc::new(context::OpenClContext::open(self.clone())?))
    }
}

/// PoCL keeps a whole block's variables on the stack of a thread that it starts with the default size. While this
/// lives, that size is large.
struct LargeStacks(Option<usize>);

impl LargeStacks {
    const BYTES: usize = 256 << 20;

    fn new() -> Self {
        let mut addresses = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is to a live struct.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut addresses) };
        LargeStacks(
            (addresses.rlim_cur == libc::RLIM_INFINITY).then(|| Self::exchange(Self::BYTES)).flatten(),
        )
    }

    /// Gives the earlier size, unless that was larger still and stays.
    fn exchange(bytes: usize) -> Option<usize> {
        unsafe extern "C" {
            fn pthread_getattr_default_np(attributes: *mut libc::pthread_attr_t) -> i32;
            fn pthread_setattr_default_np(attributes: *const libc::pthread_attr_t) -> i32;
        }
        // SAFETY: the first call fills the attributes that the others use.
        unsafe {
            let (mut attributes, mut earlier) = (std::mem::zeroed(), 0);
            (pthread_getattr_default_np(&mut attributes) == 0).then_some(())?;
            libc::pthread_attr_getstacksize(&attributes, &mut earlier);
            libc::pthread_attr_setstacksize(&mut attributes, bytes);
            let is_set = earlier <= Self::BYTES && pthread_setattr_default_np(&attributes) == 0;
            libc::pthread_attr_destroy(&mut attributes);
            is_set.then_some(earlier)
        }
    }
}

impl Drop for LargeStacks {
    fn drop(&mut self) {
        self.0.map(Self::exchange);
    }
}
