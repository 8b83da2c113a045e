//! The CPU through kport's own back end. Buffers are host memory, and a program is a shared object.
//!
//! Compiling needs the translator, so the worker does that and calls [`Device::load`].

use crate::unknown;
use crate::{
    Argument, BufferId, Built, Device, DeviceInfo, Error, Launch, Listing, ProgramId, Result, Run, Source,
};
use kport_native::standalone::{Buffer, Program};
use kport_native::{Fault, Processor};
use ktune_model::{Api, DeviceKind};
use std::collections::HashMap;
use std::time::Instant;

pub fn list() -> Listing {
    Listing { devices: vec![describe()], problems: Vec::new() }
}

pub fn describe() -> DeviceInfo {
    let kibibytes = |file: &str, name: &str| {
        let text = std::fs::read_to_string(file).ok()?;
        let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
        value.split_whitespace().next()?.parse::<u64>().ok()
    };
    let memory = kibibytes("/proc/meminfo", "MemTotal").unwrap_or(1 << 20) << 10;
    let Processor { name, vendor, driver } = Processor::describe();
    DeviceInfo {
        identity: ktune_model::Device {
            api: Api::Native,
            vendor: vendor.clone(),
            name,
            architecture: std::env::consts::ARCH.into(),
            kind: DeviceKind::Cpu,
            platform: "native".into(),
            driver,
        },
        index: 0,
        hardware: String::new(),
        vendor_name: vendor,
        version: "kport's own back end".into(),
        compute_units: kport_native::threads() as u64,
        max_work_group_size: kport_native::MAX_BLOCK_THREADS as u64,
        max_work_item_sizes: [1024, 1024, 64],
        max_groups: [i32::MAX as u64, 65535, 65535],
        local_mem_size: kport_native::MAX_SHARED_BYTES as u64,
        global_mem_size: memory,
        max_alloc_size: memory / 2,
        cache_size: kibibytes("/proc/cpuinfo", "cache size").unwrap_or(0) << 10,
        warp_size: 32,
        // Threads become the lanes of vectors, so a kernel gains nothing from vector types of its own.
        vector_width: ["char", "short", "int", "long", "half", "float", "double"]
            .map(|name| (name.into(), 1))
            .into(),
        extensions: Vec::new(),
        watchdog: Some(false),
        max_sub_devices: 1,
        part: None,
    }
}

struct Loaded {
    program: Program,
    binary: Vec<u8>,
}

#[derive(Default)]
pub struct Native {
    programs: HashMap<ProgramId, Loaded>,
    buffers: HashMap<BufferId, Buffer>,
}

impl Native {
    fn memory(&self, id: BufferId) -> Result<&Buffer> {
        self.buffers.get(&id).ok_or_else(|| unknown("buffer"))
    }

    fn launch(&self, loaded: &Loaded, launch: &Launch) -> Result<f64> {
        let entry = loaded.program.entry(launch.kernel).ok_or_else(|| unknown("kernel"))?;
        let values = launch.arguments.iter().map(|argument| match argument {
            Argument::Buffer { id, offset, .. } => {
                Ok((self.memory(*id)?.address() + offset).to_ne_bytes().into())
            }
            Argument::Value(bytes) => Ok(bytes.clone()),
            _ => Err(Error::Launch("ktune cannot pass images to the device `native`".into())),
        });
        let values = values.collect::<Result<Vec<Vec<u8>>>>()?;
        crate::check_parameters(&entry.parameter_bytes, &values)?;
        let (pointers, start) = (values.iter().map(|value| value.as_ptr()).collect(), Instant::now());
        // SAFETY: there is a value of the right size for each parameter. See the crate's note on kernels.
        match unsafe {
            loaded.program.launch(
                launch.kernel,
                [&launch.global, &launch.local],
                launch.shared_bytes,
                pointers,
            )
        } {
            Ok(()) => Ok(start.elapsed().as_secs_f64() * 1e3),
            Err(fault @ (Fault::TooLarge | Fault::OutOfMemory)) => Err(Error::Launch(fault.to_string())),
            Err(fault) => Err(Error::Fault(fault.to_string())),
        }
    }
}

impl Device for Native {
    fn build(&mut self, _: ProgramId, _: &Source) -> Result<Built> {
        Err(Error::Driver("the device `native` only loads what was compiled for it".into()))
    }

    fn load(&mut self, id: ProgramId, _: &Source, built: &Built) -> Result<()> {
        // SAFETY: a worker has compiled it. See the crate's note on kernels.
        let program = unsafe { Program::load(&built.binary, built.entries.iter().map(String::as_str)) };
        let program = program.map_err(|error| Error::Driver(error.to_string()))?;
        self.programs.insert(id, Loaded { program, binary: built.binary.clone() });
        Ok(())
    }

    fn binary(&mut self, id: ProgramId) -> Result<Vec<u8>> {
        Ok(self.programs.get(&id).ok_or_else(|| unknown("program"))?.binary.clone())
    }

    fn unload(&mut self, id: ProgramId) {
        self.programs.remove(&id);
    }

    fn upload(&mut self, id: BufferId, bytes: &[u8]) -> Result<()> {
        self.buffers.remove(&id);
        self.buffers
            .insert(id, Buffer::new(bytes.len(), bytes).map_err(|fault| Error::Driver(fault.to_string()))?);
        Ok(())
    }

    fn download(&mut self, id: BufferId, bytes: &mut Vec<u8>) -> Result<()> {
        self.memory(id)?.contents().clone_into(bytes);
        Ok(())
    }

    fn equal(&mut self, left: BufferId, right: BufferId) -> Result<bool> {
        Ok(self.memory(left)?.contents() == self.memory(right)?.contents())
    }

    fn run(&mut self, run: &Run, on_start: &mut dyn FnMut()) -> Result<Vec<f64>> {
        let loaded = self.programs.get(&run.program).ok_or_else(|| unknown("program"))?;
        on_start();
        let repetition = |_| {
            for &(from, to) in run.copies {
                let (from, to) = (self.memory(from)?, self.memory(to)?);
                // SAFETY: both hold this many bytes, and nothing else uses them meanwhile.
                unsafe {
                    std::ptr::copy(
                        from.address() as *const u8,
                        to.address() as *mut u8,
                        from.contents().len().min(to.contents().len()),
                    )
                };
            }
            run.launches.iter().map(|launch| self.launch(loaded, launch)).sum()
        };
        (0..run.repetitions).map(repetition).collect()
    }
}
