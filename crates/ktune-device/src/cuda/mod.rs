//! CUDA's driver API: programs and buffers.

mod image;
mod list;
pub mod nvrtc;
mod run;

pub use list::list;

use crate::{BufferId, Built, Device, DeviceInfo, Error, ProgramId, Result, Run, Source, unknown};
use cudarc::driver::result::{self, DriverError, module};
use cudarc::driver::sys;
use std::{collections::HashMap, ffi::CString};

/// Holds the device's primary context, current on the opening thread, until the process ends.
/// The raw handles keep it from moving to another thread.
pub struct Cuda {
    programs: HashMap<ProgramId, Loaded>,
    buffers: HashMap<BufferId, Memory>,
    helpers: Loaded,
    flag: Memory,
    events: Vec<sys::CUevent>,
    info: DeviceInfo,
}

struct Loaded {
    module: sys::CUmodule,
    functions: Vec<sys::CUfunction>,
    binary: Vec<u8>,
}

struct Memory {
    address: sys::CUdeviceptr,
    bytes: usize,
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Error::Driver(format!("CUDA failed with {}", describe_error(&error)))
    }
}

fn describe_error(error: &DriverError) -> String {
    let text = error.error_string().map(|text| text.to_string_lossy());
    format!("{:?} ({})", error.0, text.unwrap_or_default())
}

impl Cuda {
    pub fn open(info: &DeviceInfo) -> Result<Self> {
        let architecture = &info.identity.architecture;
        let (helpers, context) = std::thread::scope(|scope| {
            let helpers = scope.spawn(|| nvrtc::compile(&run::helper_source(), architecture));
            let context = enter_context(info.index);
            (helpers.join(), context)
        });
        context?;
        let helpers = helpers.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let helpers = helpers.and_then(|built| Loaded::new(&built));
        Ok(Self {
            programs: HashMap::new(),
            buffers: HashMap::new(),
            helpers: helpers.map_err(|error| Error::Driver(error.to_string()))?,
            flag: Memory::new(4)?,
            events: Vec::new(),
            info: info.clone(),
        })
    }

    fn memory(&self, id: BufferId) -> Result<&Memory> {
        self.buffers.get(&id).ok_or_else(|| unknown("buffer"))
    }
}

fn enter_context(index: usize) -> Result<()> {
    // SAFETY: the driver is loaded before it is called, and each handle comes from it.
    unsafe {
        if !sys::is_culib_present() {
            return Err(Error::Driver("NVIDIA's driver is not installed".into()));
        }
        result::init()?;
        let device = result::device::get(index as i32)?;
        result::ctx::set_current(result::primary_ctx::retain(device)?)?;
    }
    Ok(())
}

impl Loaded {
    fn new(built: &Built) -> Result<Self> {
        let refused = |error: DriverError| {
            if error.0 == sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY {
                return error.into();
            }
            let error = describe_error(&error);
            Error::Build(format!("error: the driver cannot load it: {error}"))
        };
        let mut loaded = Self {
            // SAFETY: the image is a whole cubin from NVRTC.
            module: unsafe { module::load_data(built.binary.as_ptr().cast()) }.map_err(refused)?,
            functions: Vec::new(),
            binary: built.binary.clone(),
        };
        for entry in &built.entries {
            let name = CString::new(entry.as_str()).map_err(|_| unknown("kernel"))?;
            // SAFETY: the module is loaded.
            let function = unsafe { module::get_function(loaded.module, name) };
            loaded.functions.push(function.map_err(refused)?);
        }
        Ok(loaded)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: every run has ended, and the functions go with the module.
        let _ = unsafe { module::unload(self.module) };
    }
}

impl Memory {
    fn new(bytes: usize) -> Result<Self> {
        // SAFETY: the memory is written before it is read.
        let address = unsafe { result::malloc_sync(bytes)? };
        Ok(Self { address, bytes })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the address came from `malloc_sync` and is freed once.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

impl Device for Cuda {
    fn build(&mut self, id: ProgramId, source: &Source) -> Result<Built> {
        let built = nvrtc::compile(source, &self.info.identity.architecture)?;
        self.load(id, source, &built)?;
        Ok(built)
    }

    fn load(&mut self, id: ProgramId, _: &Source, built: &Built) -> Result<()> {
        self.programs.insert(id, Loaded::new(built)?);
        Ok(())
    }

    fn binary(&mut self, id: ProgramId) -> Result<Vec<u8>> {
        let loaded = self.programs.get(&id).ok_or_else(|| unknown("program"))?;
        Ok(loaded.binary.clone())
    }

    fn unload(&mut self, id: ProgramId) {
        self.programs.remove(&id);
    }

    fn upload(&mut self, id: BufferId, bytes: &[u8]) -> Result<()> {
        let reusable = self.buffers.remove(&id);
        let memory = match reusable.filter(|old| old.bytes == bytes.len()) {
            Some(old) => old,
            None => Memory::new(bytes.len())?,
        };
        // SAFETY: the allocation has the slice's length.
        unsafe { result::memcpy_htod_sync(memory.address, bytes)? };
        self.buffers.insert(id, memory);
        Ok(())
    }

    fn download(&mut self, id: BufferId, bytes: &mut Vec<u8>) -> Result<()> {
        let memory = self.memory(id)?;
        bytes.resize(memory.bytes, 0);
        // SAFETY: the slice has the allocation's length.
        unsafe { result::memcpy_dtoh_sync(bytes, memory.address)? };
        Ok(())
    }

    fn equal(&mut self, left: BufferId, right: BufferId) -> Result<bool> {
        self.equal_on_device(self.memory(left)?, self.memory(right)?)
    }

    fn run(&mut self, run: &Run, on_start: &mut dyn FnMut()) -> Result<Vec<f64>> {
        on_start();
        self.run_timed(run)
    }
}
