//! Prints and builds kernels, and keeps the binaries on disk.

use std::collections::HashMap;
use std::sync::Arc;

use kport_module::{DEPTH_MACRO, Parameter, Passed, Signature};
use opencl3::program::Program;
use parking_lot::Mutex;

use super::context::OpenClContext;
use super::{Sharing, binder, rehearsal};
use crate::backend::{Function, Launch, Limits, Resources, STACK_LIMIT, Variant};
use crate::cache;
use crate::error::{Error, Result};
use crate::launch::address_in;
use crate::module::Kernel;

/// A frame takes about this much of CUDA's stack, so the default of 1 KiB allows 128 calls.
const STACK_BYTES_PER_CALL: usize = 8;
/// A program with more kernels than this seldom launches them all.
const MAX_KERNELS_BUILT_AHEAD: usize = 12;

pub struct OpenClFunction {
    pub kernel: &'static Kernel,
    pub parameters: Vec<Parameter>,
    pub signature: Signature,
    context: OpenClContext,
    source: String,
    extensions: Vec<&'static str>,
    options: String,
    /// Its launch bounds promise that a block of this size fits in the registers.
    promised_threads: usize,
    /// By the pointer arguments that it takes as numbers.
    builds: Mutex<HashMap<Vec<usize>, Arc<Mutex<Built>>>>,
}

pub struct Built {
    pub kernel: opencl3::kernel::Kernel,
    /// What each argument was last set to, while the device had the blocks of this epoch.
    pub arguments: Vec<Vec<u8>>,
    pub arguments_epoch: u64,
    pub exposed_epoch: Option<u64>,
    /// The size of block that its registers were limited for.
    pub widest_block: usize,
    /// PoCL compiles again for each.
    pub launched_blocks: Vec<[u32; 3]>,
    /// With what emulation adds. 0 if the driver does not tell truly.
    pub shared_bytes: usize,
    max_threads: usize,
}

pub fn load(
    context: &OpenClContext,
    kernel: &'static Kernel,
    limits: &Limits,
) -> Result<Arc<OpenClFunction>> {
    let prepared = context.prepared.lock().remove(&kernel.number);
    let function = prepared.map_or_else(|| OpenClFunction::print(context, kernel, limits).map(Arc::new), Ok);
    let (name, device) = (kernel.name(), &context.driver.device);
    let function = function.map_err(|why| {
        Error::NoKernelImageForDevice
            .because(format!("`{name}` cannot be translated for {}: {why}", device.name()))
    })?;
    if function.signature.follows_pointers && device.sharing == Sharing::None {
        return Err(Error::NotSupported.because(format!(
            "`{name}` follows pointers that are stored in memory or in a struct, or uses a texture or the heap. {} has \
             no shared virtual memory, which that needs: pass each pointer as an argument of its own, or pick another \
             device with KPORT_DEVICE",
            device.name()
        )));
    }
    Ok(function)
}

/// A kernel that is never launched must not crash the program in the driver's compiler:
/// - For a CPU, a child process compiles each kernel first, and leaves the binary on disk.
/// - A child must not touch a GPU's driver; NVIDIA's then hangs. So only the binaries on disk are loaded, except for
///   NVIDIA, whose compiler nvcc would have run on every kernel too.
pub fn prepare(context: &OpenClContext, kernels: &[&'static Kernel], limits: &Limits) {
    let (device, mut missing) = (&context.driver.device, Vec::new());
    // The program may yet change the size of the stack.
    for &kernel in
        kernels.iter().filter(|kernel| kernels.len() <= MAX_KERNELS_BUILT_AHEAD && !kernel.code.recurses)
    {
        let Ok(function) = OpenClFunction::print(context, kernel, limits).map(Arc::new) else { continue };
        if device.is_nvidia || function.cache_entry(&function.options(&[], 0)).load().is_some() {
            _ = function.try_to_build(&[], 0);
        } else if device.info.is_cpu() {
            missing.push(function.clone());
        }
        context.prepared.lock().insert(kernel.number, function);
    }
    let build = |index: usize| _ = missing[index].try_to_build(&[], 0);
    (0..rehearsal::steps_that_return(missing.len(), build)).for_each(build);
}

impl OpenClFunction {
    fn print(
        context: &OpenClContext,
        kernel: &'static Kernel,
        limits: &Limits,
    ) -> std::result::Result<Self, String> {
        let code = &kernel.module.code;
        let printed = code.opencl(kernel.index, context.driver.device.target)?;
        let mut options = Vec::from_iter(code.options.for_opencl().iter().map(|option| option.to_string()));
        let depth = limits[STACK_LIMIT].max(1024) / STACK_BYTES_PER_CALL;
        options.extend(kernel.code.recurses.then(|| format!("-D{DEPTH_MACRO}={depth}")));
        let variant = Variant { source: &printed.source, options: &options, signature: &printed.signature };
        Ok(OpenClFunction {
            extensions: printed.extensions.clone(),
            promised_threads: kernel.code.max_threads.unwrap_or(0),
            ..Self::new(context, kernel, &variant)
        })
    }

    fn new(context: &OpenClContext, kernel: &'static Kernel, variant: &Variant) -> Self {
        OpenClFunction {
            kernel,
            parameters: kernel.code.parameters.clone(),
            signature: variant.signature.clone(),
            context: context.clone(),
            source: variant.source.into(),
            extensions: Vec::new(),
            options: variant.options.join(" "),
            promised_threads: 0,
            builds: Mutex::default(),
        }
    }

    pub fn of_variant(context: &OpenClContext, original: &'static Kernel, variant: &Variant) -> Result<Self> {
        let mut function = Self::new(context, original, variant);
        let size = Parameter { bytes: size_of::<i32>(), is_pointer: false, pointer_offsets: Vec::new() };
        function.parameters.extend([size.clone(), size.clone(), size]);
        function.try_to_build(&[], 0).map_err(|_| Error::NoKernelImageForDevice)?;
        Ok(function)
    }

    /// `widest_block` is the size of a block that ran out of registers, which the build must allow.
    pub fn built(&self, numbers: &[usize], widest_block: usize) -> Result<Arc<Mutex<Built>>> {
        self.try_to_build(numbers, widest_block)
            .map_err(|log| Error::NoKernelImageForDevice.because(self.explain(&log)))
    }

    /// The error is the compiler's log.
    fn try_to_build(
        &self,
        numbers: &[usize],
        widest_block: usize,
    ) -> std::result::Result<Arc<Mutex<Built>>, String> {
        let mut builds = self.builds.lock();
        if let Some(known) = builds.get(numbers).filter(|_| widest_block == 0) {
            return Ok(known.clone());
        }
        let (device, program) =
            (&self.context.driver.device, self.program(&self.options(numbers, widest_block))?);
        let kernel = opencl3::kernel::Kernel::create(&program, &self.signature.entry)
            .map_err(|error| error.to_string())?;
        // NVIDIA understates the one and overstates the other, and refuses the launches that do not fit.
        let id = Some(device.device.id()).filter(|_| !device.is_nvidia);
        let built = Built {
            max_threads: id.and_then(|id| kernel.get_work_group_size(id).ok()).unwrap_or(usize::MAX),
            shared_bytes: id.and_then(|id| kernel.get_local_mem_size(id).ok()).unwrap_or(0) as usize,
            kernel,
            arguments: Vec::new(),
            arguments_epoch: 0,
            exposed_epoch: None,
            widest_block: widest_block.max(self.promised_threads),
            launched_blocks: Vec::new(),
        };
        Ok(builds.entry(numbers.into()).insert_entry(Arc::new(Mutex::new(built))).get().clone())
    }

    fn options(&self, numbers: &[usize], widest_block: usize) -> String {
        let (device, mut options) = (&self.context.driver.device, format!("-w {}", self.options));
        if device.sharing == Sharing::None || !numbers.is_empty() {
            options += &format!(" -DKP_OFFSETS={}", u8::from(device.sharing == Sharing::None));
        }
        options.extend(numbers.iter().map(|index| format!(" -DKP_ADDRESS_{index}")));
        let threads = widest_block.max(self.promised_threads);
        if device.is_nvidia && threads > 256 {
            options += &format!(" -cl-nv-maxrregcount={}", 65536 / threads.next_multiple_of(128) / 8 * 8);
        }
        options
    }

    fn cache_entry(&self, options: &str) -> cache::Entry {
        cache::Entry::of(&self.context.driver.device.info.identity, [options, &self.source])
    }

    fn program(&self, options: &str) -> std::result::Result<Program, String> {
        let (context, entry) = (&self.context.driver.context, self.cache_entry(options));
        if let Some(program) =
            entry.load().and_then(|it| Program::create_and_build_from_binary(context, &[&it], options).ok())
        {
            return Ok(program);
        }
        let program = Program::create_and_build_from_source(context, &self.source, options)?;
        entry.store(program.get_binaries().unwrap_or_default().first().map_or(&[], Vec::as_slice));
        Ok(program)
    }

    fn explain(&self, log: &str) -> String {
        let (name, device) = (self.kernel.name(), &self.context.driver.device);
        let lacks = |extension: &&&str| !device.info.extensions.iter().any(|offered| offered == **extension);
        match (self.extensions.iter().find(lacks).copied(), device.name()) {
            (Some("cl_khr_fp64"), device) => {
                format!(
                    "`{name}` uses double, which {device} lacks; use float, or pick another device with KPORT_DEVICE\n{log}"
                )
            }
            (Some(extension), device) => {
                format!(
                    "`{name}` uses 64-bit atomics or the heap, and {device} lacks {extension}; pick another device with KPORT_DEVICE"
                )
            }
            (None, device) => format!(
                "`{name}` does not build on {device}; `kport cc --keep` saves its source, and KPORT_DEVICE picks another device\n{log}"
            ),
        }
    }
}

impl Function for OpenClFunction {
    fn passed(&self) -> &[Passed] {
        &self.signature.passed
    }

    fn resources(&self) -> Result<Resources> {
        let built = self.built(&[], 0)?;
        let Built { max_threads, shared_bytes, .. } = *built.lock();
        // OpenCL does not tell the last two.
        Ok(Resources { max_threads, shared_bytes, registers: 32, local_bytes: 0 })
    }

    fn is_warm(&self, launch: &Launch) -> bool {
        let is_number = |index: &usize| {
            self.parameters[*index].is_pointer
                && binder::is_number(&self.context, address_in(launch.arguments[*index]))
        };
        let numbers = Vec::from_iter((0..self.parameters.len()).filter(is_number));
        let built = self.builds.lock().get(&numbers).cloned();
        built.is_some_and(|built| built.lock().launched_blocks.contains(&launch.shape.block))
    }
}
