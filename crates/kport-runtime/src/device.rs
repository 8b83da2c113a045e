//! The devices that the program sees: their attributes, their settings, and opening and resetting them.

use std::cell::Cell;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ktune_model::{Api, DeviceKind};
use parking_lot::{Mutex, RwLock};

use crate::backend::{Backend, Context, Limits, select};
use crate::error::{Attribute, Error, Result, require};
use crate::session::Session;
use crate::stream::Stream;
use crate::{array, event, image, memory, module, process, stream};

const DEFAULT_LIMITS: Limits = [1024, 1 << 20, 8 << 20, 2, 2048, 64, 0];

/// The highest value of `__CUDA_ARCH__` in the program, or 0 if no file has said.
pub static NEWEST_ARCHITECTURE: AtomicI32 = AtomicI32::new(0);
static DEVICES: OnceLock<std::result::Result<Vec<Device>, String>> = OnceLock::new();

thread_local!(static SELECTED: Cell<i32> = const { Cell::new(0) });

pub struct Device {
    pub ordinal: i32,
    pub backend: Box<dyn Backend>,
    pub flags: AtomicU32,
    pub limits: Mutex<Limits>,
    /// These are asked for at each launch.
    pub max_block_threads: usize,
    pub max_shared_bytes: usize,
    /// It outlives a reset, since the memory of pools does.
    context: Mutex<Option<Arc<dyn Context>>>,
    /// Leads to the session. `None` until the device is used, and again after a reset.
    default_stream: RwLock<Option<Arc<Stream>>>,
}

pub fn all() -> Result<&'static [Device]> {
    require(!process::has_exited(), Error::CudartUnloading)?;
    if process::has_lost_driver() {
        return Err(Error::InitializationError.because(
            "this process was forked after its parent opened a device, which a `__managed__` variable does before \
             `main`; fork first, or call exec",
        ));
    }
    let devices = DEVICES.get_or_init(|| Ok((0..).zip(select::devices()?).map(Device::new).collect()));
    devices.as_deref().map_err(|why| Error::NoDevice.because(why))
}

pub fn number(ordinal: i32) -> Result<&'static Device> {
    all()?.get(ordinal as usize).ok_or(Error::InvalidDevice)
}

pub fn selected() -> Result<&'static Device> {
    number(SELECTED.get())
}

pub fn select(ordinal: i32) -> Result {
    number(ordinal).map(|device| SELECTED.set(device.ordinal))
}

/// The selected device's, opened and checked for a fault.
pub fn session() -> Result<Arc<Session>> {
    Ok(selected()?.default_stream()?.session.clone())
}

fn found() -> impl Iterator<Item = &'static Device> {
    DEVICES.get().into_iter().flatten().flatten()
}

pub fn open_sessions() -> Vec<Arc<Session>> {
    found().filter_map(|device| Some(device.default_stream.read().as_ref()?.session.clone())).collect()
}

/// Whether a driver may run kernels on the program's threads, or on threads that it starts from them.
pub fn may_inherit_float_modes() -> bool {
    let is_cpu_driver = |device: &Device| {
        let identity = &device.backend.description().identity;
        identity.api == Api::OpenCl && identity.kind == DeviceKind::Cpu
    };
    DEVICES.get().is_none() || found().any(is_cpu_driver)
}

impl Device {
    fn new((ordinal, backend): (i32, Box<dyn Backend>)) -> Self {
        let attribute = |attribute| backend.attribute(attribute).unwrap_or(usual(attribute)) as usize;
        Device {
            ordinal,
            flags: AtomicU32::new(0),
            limits: Mutex::new(DEFAULT_LIMITS),
            max_block_threads: attribute(Attribute::MaxThreadsPerBlock),
            max_shared_bytes: attribute(Attribute::MaxSharedMemoryPerBlockOptin),
            context: Mutex::new(None),
            default_stream: RwLock::new(None),
            backend,
        }
    }

    pub fn name(&self) -> &str {
        &self.backend.description().identity.name
    }

    pub fn attribute(&self, attribute: Attribute) -> i32 {
        // The capability agrees with `__CUDA_ARCH__`, which host code may compare it with.
        let architecture = Some(NEWEST_ARCHITECTURE.load(Relaxed)).filter(|&it| it > 0).unwrap_or(800);
        match attribute {
            Attribute::ComputeCapabilityMajor => architecture / 100,
            Attribute::ComputeCapabilityMinor => architecture / 10 % 10,
            Attribute::CooperativeLaunch => 1,
            Attribute::ClusterLaunch | Attribute::CooperativeMultiDeviceLaunch => 0,
            _ => self.backend.attribute(attribute).unwrap_or(usual(attribute)),
        }
    }

    pub fn context(&self) -> Result<Arc<dyn Context>> {
        let mut context = self.context.lock();
        if let Some(open) = &*context {
            return Ok(open.clone());
        }
        let open = context.insert(self.backend.open(self.flags.load(Relaxed))?);
        process::prepare_exit();
        if self.backend.description().identity.api != Api::Native {
            process::watch_forks();
        }
        Ok(open.clone())
    }

    /// Opens the device if it is closed, and fails if a kernel has faulted on it.
    pub fn default_stream(&'static self) -> Result<Arc<Stream>> {
        let known = self.default_stream.read().clone();
        let stream = match known {
            Some(stream) => stream,
            None => match &mut *self.default_stream.write() {
                Some(stream) => stream.clone(),
                empty => empty.insert(Session::start(self)?).clone(),
            },
        };
        stream.session.check()?;
        stream.session.prepare_new_kernels(module::kernel_count());
        Ok(stream)
    }

    pub fn reset(&'static self) {
        let Some(stream) = self.default_stream.write().take() else { return };
        let session = stream.session.clone();
        // Ending a fault is what a reset is for.
        _ = session.finish();
        crate::profile::read_times();
        session.close();
        stream::HANDLES.remove_where(|stream| stream.session.device.ordinal == self.ordinal);
        event::HANDLES.remove_where(|event| event.device.ordinal == self.ordinal);
        image::forget(self);
        array::HANDLES.remove_where(|array| array.device.ordinal == self.ordinal);
        memory::free_all(self);
        let context = session.context.clone();
        drop((stream, session));
        if !context.reset() {
            crate::pool::forget(self);
            *self.context.lock() = None;
        }
        *self.limits.lock() = DEFAULT_LIMITS;
    }
}

/// The values of compute capability 8.0, for what a device's API cannot tell.
fn usual(attribute: Attribute) -> i32 {
    use Attribute::*;
    match attribute {
        MaxThreadsPerBlock | MaxBlockDimX | MaxBlockDimY => 1024,
        MaxBlockDimZ => 64,
        MaxGridDimX | MaxPitch => i32::MAX,
        MaxGridDimY | MaxGridDimZ => 65535,
        MaxSharedMemoryPerBlock | MaxSharedMemoryPerBlockOptin | MaxSharedMemoryPerMultiprocessor => 48 << 10,
        TotalConstantMemory | MaxRegistersPerBlock | MaxRegistersPerMultiprocessor => 64 << 10,
        WarpSize | MaxBlocksPerMultiprocessor | TexturePitchAlignment => 32,
        MaxThreadsPerMultiProcessor => 2048,
        ClockRate => 1_000_000,
        TextureAlignment | SurfaceAlignment => 256,
        MaxTexture1DWidth | MaxTexture2DWidth | MaxSurface2DWidth => 131_072,
        MaxTexture2DHeight | MaxSurface2DHeight => 65536,
        MaxTexture3DWidth | MaxTexture3DHeight | MaxTexture3DDepth => 16384,
        MaxSurface3DWidth | MaxSurface3DHeight | MaxSurface3DDepth => 16384,
        MaxTexture1DLayeredWidth | MaxTexture2DLayeredWidth | MaxTexture2DLayeredHeight => 32768,
        MaxTextureCubemapWidth | MaxSurface1DWidth => 32768,
        MaxTexture1DLayeredLayers | MaxTexture2DLayeredLayers => 2048,
        MaxTexture1DLinearWidth => 1 << 28,
        MaxTexture2DLinearWidth | MaxTexture2DLinearHeight => 65000,
        MaxTexture2DLinearPitch => 1 << 21,
        MultiProcessorCount | GpuOverlap | AsyncEngineCount | ConcurrentKernels => 1,
        GlobalL1CacheSupported | LocalL1CacheSupported | CanMapHostMemory | UnifiedAddressing => 1,
        ManagedMemory | MemoryPoolsSupported | HostRegisterSupported | CanUseHostPointerForRegisteredMem => 1,
        _ => 0,
    }
}
