//! CUDA's driver API: launches, their times, and comparing buffers. All use the default stream.

use super::image::Array;
use super::{Cuda, Memory, describe_error};
use crate::{Argument, BUFFER_GRANULE, Error, Image, Launch, Result, Run, Source, unknown};
use cudarc::driver::result::{self, DriverError, event, function, stream};
use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute::*};
use std::ffi::c_void;

const HELPERS: &str = "
__global__ void differ(const uint4 *a, const uint4 *b, unsigned long long n, int *flag) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        uint4 x = a[i], y = b[i];
        if ((x.x ^ y.x) | (x.y ^ y.y) | (x.z ^ y.z) | (x.w ^ y.w))
            *flag = 1;
    }
}
__global__ void delay(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}";
const DIFFER: usize = 0;
const DELAY: usize = 1;

/// About 15 µs, which is more than the host needs to enqueue one command.
const DELAY_CYCLES_PER_COMMAND: u64 = 30_000;

/// A kernel gets more shared memory than this only on request.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

pub fn helper_source() -> Source {
    Source { text: HELPERS.into(), options: Vec::new(), kernels: vec!["differ".into(), "delay".into()] }
}

type Arrays<'a> = [(&'a Image, Array)];

impl Cuda {
    pub(super) fn run_timed(&mut self, run: &Run) -> Result<Vec<f64>> {
        while self.events.len() < 2 * run.repetitions {
            let event = event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)?;
            self.events.push(event);
        }
        let arrays = run
            .images()
            .into_iter()
            .map(|image| Ok((image, Array::new(image)?)))
            .collect::<Result<Vec<_>>>()?;
        let pairs = || self.events.chunks(2).take(run.repetitions);
        // Events time the gaps too. Holding the stream until all is enqueued leaves none.
        let commands = run.repetitions * (2 + run.copies.len() + run.launches.len() + arrays.len());
        let cycles = DELAY_CYCLES_PER_COMMAND * commands as u64;
        self.launch_helper(DELAY, 1, 1, &[cycles])?;
        let enqueued = pairs()
            .enumerate()
            .try_for_each(|(repetition, pair)| self.enqueue_repetition(run, repetition, &arrays, pair));
        let enqueued = enqueued.and_then(|()| {
            arrays.iter().try_for_each(|(image, array)| self.copy_texels(image, array, false))
        });
        // A fault also makes later launches fail, so it is the error to report.
        result::ctx::synchronize()
            .map_err(|error| Error::Fault(format!("the kernel failed with {}", describe_error(&error))))?;
        enqueued?;
        // SAFETY: both events are recorded and complete.
        let times = pairs().map(|pair| unsafe { event::elapsed(pair[0], pair[1]) });
        times.map(|time| Ok(f64::from(time?))).collect()
    }

    fn copy_texels(&self, image: &Image, array: &Array, into_image: bool) -> Result<()> {
        array.copy_texels(image, self.memory(image.id)?.address + image.offset as u64, into_image)
    }

    fn enqueue_repetition(
        &self,
        run: &Run,
        repetition: usize,
        arrays: &Arrays,
        events: &[sys::CUevent],
    ) -> Result<()> {
        let loaded = self.programs.get(&run.program);
        let functions = &loaded.ok_or_else(|| unknown("program"))?.functions;
        for &(from, to) in run.copies {
            let (from, to) = (self.memory(from)?, self.memory(to)?);
            let bytes = from.bytes.min(to.bytes);
            // SAFETY: both allocations hold `bytes`, and outlive the run.
            unsafe { result::memcpy_dtod_async(to.address, from.address, bytes, stream::null())? };
        }
        for (image, array) in arrays.iter().filter(|(image, _)| image.is_filled_before(repetition, run)) {
            self.copy_texels(image, array, true)?;
        }
        // SAFETY: the events are never destroyed.
        let record = |event| unsafe { event::record(event, stream::null()) };
        record(events[0])?;
        for launch in run.launches {
            let function = functions.get(launch.kernel);
            self.launch(*function.ok_or_else(|| unknown("kernel"))?, launch, arrays)?;
        }
        Ok(record(events[1])?)
    }

    fn launch(&self, function: CUfunction, launch: &Launch, arrays: &Arrays) -> Result<()> {
        let values = launch.arguments.iter().map(|argument| match argument {
            Argument::Buffer { id, offset, .. } => {
                let address = self.memory(*id)?.address + *offset as u64;
                Ok(address.to_ne_bytes().to_vec())
            }
            Argument::Value(bytes) => Ok(bytes.clone()),
            Argument::Sampler(flags) => Ok(flags.to_ne_bytes().to_vec()),
            Argument::Image(image) => arrays
                .iter()
                .find(|(known, _)| known.id == image.id)
                .map(|(_, array)| array.argument(image))
                .ok_or_else(|| unknown("image")),
            Argument::Local(_) => Err(Error::Launch("CUDA has no local arguments".into())),
        });
        let mut values = values.collect::<Result<Vec<_>>>()?;
        check_parameters(function, &values)?;
        let mut pointers: Vec<*mut c_void> = values.iter_mut().map(|v| v.as_mut_ptr().cast()).collect();
        let local = |axis| launch.local.get(axis).copied().unwrap_or(1);
        // Too much stays too much, for the driver to refuse.
        let narrow = |n: usize| u32::try_from(n).unwrap_or(u32::MAX);
        let groups = |axis| narrow(launch.global.get(axis).map_or(1, |n| n / local(axis)));
        let grid = (groups(0), groups(1), groups(2));
        let block = (narrow(local(0)), narrow(local(1)), narrow(local(2)));
        let (shared, stream) = (launch.shared_bytes, stream::null());
        let refused = |error| refusal(function, launch, &error);
        // SAFETY: the function is loaded, and there is a live value for each of its parameters.
        // See the crate's note on kernels.
        unsafe {
            // Static shared memory counts against the default too.
            let fixed = function::get_function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            if shared + fixed as usize > DEFAULT_SHARED_BYTES {
                let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                function::set_function_attribute(function, limit, shared.try_into().unwrap_or(i32::MAX))
                    .map_err(refused)?;
            }
            result::launch_kernel(function, grid, block, shared as u32, stream, &mut pointers)
                .map_err(refused)
        }
    }

    /// Every parameter of a helper is eight bytes wide.
    fn launch_helper(&self, helper: usize, grid: u32, block: u32, values: &[u64]) -> Result<()> {
        let function = self.helpers.functions[helper];
        let pointer = |value| std::ptr::from_ref::<u64>(value).cast_mut().cast();
        let mut pointers: Vec<*mut c_void> = values.iter().map(pointer).collect();
        let (grid, block) = ((grid, 1, 1), (block, 1, 1));
        // SAFETY: the values are those of HELPERS' parameters, and the driver only reads them.
        unsafe { result::launch_kernel(function, grid, block, 0, stream::null(), &mut pointers)? };
        Ok(())
    }

    pub(super) fn equal_on_device(&self, left: &Memory, right: &Memory) -> Result<bool> {
        if left.bytes != right.bytes {
            return Ok(false);
        }
        let (flag, mut differ) = (self.flag.address, [0u32]);
        let count = (left.bytes / BUFFER_GRANULE) as u64;
        let values = [left.address, right.address, count, flag];
        // SAFETY: the flag holds four bytes.
        unsafe { result::memset_d8_sync(flag, 0, 4)? };
        self.launch_helper(DIFFER, self.info.compute_units as u32 * 8, 256, &values)?;
        // SAFETY: likewise.
        unsafe { result::memcpy_dtoh_sync(&mut differ, flag)? };
        Ok(differ == [0])
    }
}

/// A launch reads as many bytes as the kernel wants and reports nothing, so a misread signature
/// would pass garbage. Drivers from 12.4 on can tell.
fn check_parameters(function: CUfunction, values: &[Vec<u8>]) -> Result<()> {
    type GetParamInfo = unsafe extern "C" fn(CUfunction, usize, *mut usize, *mut usize) -> u32;
    // SAFETY: the driver is loaded, and the type is cuda.h's.
    let Ok(get) = (unsafe { sys::culib().get::<GetParamInfo>(b"cuFuncGetParamInfo\0") }) else {
        return Ok(());
    };
    let wanted: Vec<usize> = (0..)
        .map_while(|index| {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the pointers are to live integers; an index past the end is an error.
            (unsafe { get(function, index, &mut offset, &mut size) } == 0).then_some(size)
        })
        .collect();
    crate::check_parameters(&wanted, values)
}

fn refusal(function: CUfunction, launch: &Launch, error: &DriverError) -> Error {
    let mut why = format!("the driver refused the launch: {}", describe_error(error));
    let threads: usize = launch.local.iter().product();
    let attribute = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
    // SAFETY: the function is loaded.
    if let Ok(limit) = unsafe { function::get_function_attribute(function, attribute) }
        && threads > limit as usize
    {
        why += &format!("; this kernel fits {limit} threads in a block, not {threads}");
    }
    Error::Launch(why)
}
