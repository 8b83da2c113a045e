//! OpenCL 1.2: programs and buffers.

mod image;
mod list;
mod run;

pub use list::{every_device, list};

use crate::{BufferId, Built, Device, DeviceInfo, Error, ProgramId, Result, Run, Source, unknown};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::{CL_COMPILER_NOT_AVAILABLE, CL_OUT_OF_HOST_MEMORY};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_device_id};
use opencl3::{context::Context, device::SubDevice, error_codes::ClError, kernel::Kernel, program::Program};
use std::{collections::HashMap, ptr};

pub struct OpenCl {
    // Fields drop in order, so the context and its device come last.
    programs: HashMap<ProgramId, Loaded>,
    buffers: HashMap<BufferId, Memory>,
    comparer: Option<run::Comparer>,
    queue: CommandQueue,
    context: Context,
    /// Keeps a sub-device alive.
    _parts: Vec<SubDevice>,
    device: cl_device_id,
    /// Mesa's rusticl may have none, and then gives every launch 1 ns.
    has_timer: bool,
    info: DeviceInfo,
}

struct Loaded {
    kernels: Vec<Kernel>,
    program: Program,
}

struct Memory {
    buffer: Buffer<u8>,
    bytes: usize,
}

impl From<ClError> for Error {
    fn from(error: ClError) -> Self {
        Error::Driver(format!("OpenCL failed with {}", describe(&error)))
    }
}

fn describe(error: &ClError) -> String {
    format!("{error} ({})", error.0)
}

impl OpenCl {
    pub fn open(info: &DeviceInfo) -> Result<Self> {
        let found = list::all(&mut Vec::new()).into_iter().nth(info.index);
        let is_whole_of_it = |found: &DeviceInfo| match &info.part {
            Some(part) => found.parts(part.count).is_some_and(|parts| parts[0].identity == info.identity),
            None => found.identity == info.identity,
        };
        let Some((mut device, _)) = found.filter(|(_, found)| is_whole_of_it(found)) else {
            return Err(Error::Driver("the driver no longer lists it".into()));
        };
        let mut parts = Vec::new();
        if let Some(part) = &info.part {
            parts = device.create_sub_devices(&[
                list::CL_DEVICE_PARTITION_EQUALLY,
                info.compute_units as isize,
                0,
            ])?;
            device = parts.get(part.index).ok_or_else(|| unknown("sub-device"))?.id().into();
        }
        let context = Context::from_device(&device)?;
        // Its replacement needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        Ok(Self {
            programs: HashMap::new(),
            buffers: HashMap::new(),
            comparer: None,
            queue,
            context,
            _parts: parts,
            device: device.id(),
            has_timer: device.profiling_timer_resolution()? != 0,
            info: info.clone(),
        })
    }

    /// Builds a program and finds its kernels; also returns the log.
    fn link(&self, mut program: Program, source: &Source) -> Result<(Loaded, String)> {
        let built = program.build(&[self.device], &source.options.join(" ").replace('\0', ""));
        let log = program.get_build_log(self.device).unwrap_or_default();
        let log = log.trim_matches(['\0', '\n', ' ']).to_owned();
        let failed = |what: String| Error::Build(format!("{log}\n{what}").trim().into());
        built.map_err(|error| match error.0 {
            CL_COMPILER_NOT_AVAILABLE | CL_OUT_OF_HOST_MEMORY => error.into(),
            _ => failed(describe(&error)),
        })?;
        let kernels = source.kernels.iter().map(|name| {
            let kernel = Kernel::create(&program, name);
            kernel.map_err(|error| failed(format!("error: no kernel `{name}`: {error}")))
        });
        let kernels = kernels.collect::<Result<_>>()?;
        Ok((Loaded { kernels, program }, log))
    }

    fn memory(&self, id: BufferId) -> Result<&Memory> {
        self.buffers.get(&id).ok_or_else(|| unknown("buffer"))
    }

    fn allocate(&self, bytes: usize) -> Result<Buffer<u8>> {
        // SAFETY: no host pointer is given.
        Ok(unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, ptr::null_mut())? })
    }

    fn read(&self, buffer: &Buffer<u8>, offset: usize, into: &mut [u8]) -> Result<()> {
        // SAFETY: the read blocks, so `into` outlives it; the driver checks the range.
        unsafe { (self.queue).enqueue_read_buffer(buffer, CL_BLOCKING, offset, into, &[])? };
        Ok(())
    }

    fn write(&self, buffer: &mut Buffer<u8>, bytes: &[u8]) -> Result<()> {
        // SAFETY: the write blocks, so `bytes` outlives it; the driver checks the range.
        unsafe { (self.queue).enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[])? };
        Ok(())
    }
}

impl Device for OpenCl {
    fn build(&mut self, id: ProgramId, source: &Source) -> Result<Built> {
        let program = Program::create_from_source(&self.context, &source.text)?;
        let (loaded, log) = self.link(program, source)?;
        self.programs.insert(id, loaded);
        Ok(Built { binary: Vec::new(), entries: source.kernels.clone(), log })
    }

    fn load(&mut self, id: ProgramId, source: &Source, built: &Built) -> Result<()> {
        if built.binary.is_empty() {
            return self.build(id, source).map(drop);
        }
        // SAFETY: the device belongs to the context, and has one binary.
        let program = unsafe { Program::create_from_binary(&self.context, &[self.device], &[&built.binary]) };
        let program = program.map_err(|error| Error::Build(describe(&error)))?;
        let (loaded, _) = self.link(program, source)?;
        self.programs.insert(id, loaded);
        Ok(())
    }

    fn binary(&mut self, id: ProgramId) -> Result<Vec<u8>> {
        let loaded = self.programs.get(&id).ok_or_else(|| unknown("program"))?;
        Ok(loaded.program.get_binaries()?.pop().unwrap_or_default())
    }

    fn unload(&mut self, id: ProgramId) {
        self.programs.remove(&id);
    }

    fn upload(&mut self, id: BufferId, bytes: &[u8]) -> Result<()> {
        let reusable = self.buffers.remove(&id);
        let mut buffer = match reusable.filter(|old| old.bytes == bytes.len()) {
            Some(old) => old.buffer,
            None => self.allocate(bytes.len())?,
        };
        self.write(&mut buffer, bytes)?;
        let bytes = bytes.len();
        self.buffers.insert(id, Memory { buffer, bytes });
        Ok(())
    }

    fn download(&mut self, id: BufferId, bytes: &mut Vec<u8>) -> Result<()> {
        let memory = self.memory(id)?;
        bytes.resize(memory.bytes, 0);
        self.read(&memory.buffer, 0, bytes)
    }

    fn equal(&mut self, left: BufferId, right: BufferId) -> Result<bool> {
        if self.memory(left)?.bytes != self.memory(right)?.bytes {
            return Ok(false);
        }
        match self.info.is_cpu() {
            true => self.equal_on_host(left, right),
            false => self.equal_on_device(left, right),
        }
    }

    fn run(&mut self, run: &Run, on_start: &mut dyn FnMut()) -> Result<Vec<f64>> {
        self.run_timed(run, on_start)
    }
}
