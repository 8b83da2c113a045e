//! OpenCL 1.2: launches, their times, and comparing buffers.

use super::{Loaded, OpenCl, describe};
use crate::{Argument, BUFFER_GRANULE, BufferId, Error, Launch, Result, Run, Source, unknown};
use opencl3::event::{CL_RUNNING, Event};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::{command_queue::enqueue_copy_buffer, error_codes::ClError};
use opencl3::{kernel::Kernel, program::Program};
use std::{
    collections::HashMap,
    ptr, thread,
    time::{Duration, Instant},
};

const COMPARER: &str = "
__kernel void differ(__global const uint4 *a, __global const uint4 *b, ulong n, __global int *flag) {
    for (ulong i = get_global_id(0); i < n; i += get_global_size(0))
        if (any(a[i] != b[i]))
            *flag = 1;
}";

pub struct Comparer {
    loaded: Loaded,
    flag: Buffer<u8>,
}

/// What a run's arguments name, kept until it ends.
#[derive(Default)]
struct Views {
    /// Overlapping sub-buffers would be undefined, so a buffer that is passed twice gets one.
    buffers: HashMap<BufferId, Buffer<u8>>,
    images: HashMap<BufferId, opencl3::memory::Image>,
    samplers: Vec<opencl3::memory::Sampler>,
}

struct Repetition {
    events: Vec<Event>,
    /// By the host's clock, on a device that has none.
    waited_ms: Option<f64>,
}

impl OpenCl {
    pub(super) fn run_timed(&self, run: &Run, on_start: &mut dyn FnMut()) -> Result<Vec<f64>> {
        let loaded = self.programs.get(&run.program);
        let kernels = &loaded.ok_or_else(|| unknown("program"))?.kernels;
        // PoCL compiles for the work-group's size between a launch's submission and its start.
        let compiles_late = self.info.identity.platform == "Portable Computing Language";
        if !compiles_late {
            on_start();
        }
        let (mut views, images) = (Views::default(), run.images());
        for image in &images {
            views.images.insert(image.id, self.create_image(image)?);
        }
        let repetitions: Result<Vec<_>> = (0..run.repetitions)
            .map(|repetition| self.enqueue_repetition(run, repetition, kernels, &mut views))
            .collect();
        let copied =
            images.iter().try_for_each(|image| self.copy_texels(image, &views.images[&image.id], false));
        if compiles_late {
            if let Some(first) = repetitions.iter().flatten().flat_map(|done| &done.events).next() {
                self.wait_for_start(first);
            }
            on_start();
        }
        // Mesa 22's clFinish does not wait for commands that were flushed.
        let last = repetitions.iter().flatten().flat_map(|done| &done.events).last();
        last.into_iter().for_each(|event| _ = event.wait());
        // A fault also makes later launches fail, so it is the error to report.
        self.queue.finish().map_err(fault)?;
        copied
            .and(repetitions)?
            .iter()
            .map(|done| Ok(done.waited_ms.unwrap_or(elapsed(&done.events)?)))
            .collect()
    }

    fn enqueue_repetition(
        &self,
        run: &Run,
        repetition: usize,
        kernels: &[Kernel],
        views: &mut Views,
    ) -> Result<Repetition> {
        for &(from, to) in run.copies {
            let (from, to) = (self.memory(from)?, self.memory(to)?);
            let (queue, source, target) = (self.queue.get(), from.buffer.get(), to.buffer.get());
            // SAFETY: both buffers live, and the driver checks the range.
            let copy = unsafe { enqueue_copy_buffer(queue, source, target, 0, 0, to.bytes, 0, ptr::null()) };
            drop(Event::new(copy.map_err(ClError)?));
        }
        for image in run.images().into_iter().filter(|image| image.is_filled_before(repetition, run)) {
            self.copy_texels(image, &views.images[&image.id], true)?;
        }
        let drained = || self.queue.finish().map(|()| Instant::now()).map_err(fault);
        let start = (!self.has_timer).then(drained).transpose()?;
        let launches = run.launches.iter().map(|launch| {
            let kernel = kernels.get(launch.kernel);
            let kernel = kernel.ok_or_else(|| unknown("kernel"))?;
            self.set_arguments(kernel, launch, views)?;
            self.check_resources(kernel)?;
            let event = self.enqueue(kernel, &launch.global, &launch.local);
            event.map_err(|error| self.refusal(kernel, launch, &error))
        });
        let events = launches.collect::<Result<_>>()?;
        let waited = start.map(|start| drained().map(|end| end - start)).transpose()?;
        Ok(Repetition { events, waited_ms: waited.map(|waited| waited.as_secs_f64() * 1e3) })
    }

    fn set_arguments(&self, kernel: &Kernel, launch: &Launch, views: &mut Views) -> Result<()> {
        let (wanted, given) = (kernel.num_args()?, launch.arguments.len());
        if wanted as usize != given {
            let why = format!("the compiled kernel takes {wanted} arguments, not {given}");
            return Err(Error::Launch(why));
        }
        for (index, argument) in (0..).zip(&launch.arguments) {
            let set = match *argument {
                Argument::Buffer { id, offset, bytes } => {
                    let view = self.view(views, id, offset, bytes)?;
                    // SAFETY: the value is a live cl_mem, which `views` keeps until the run ends.
                    unsafe { kernel.set_arg(index, &view.get()) }
                }
                // SAFETY: likewise.
                Argument::Image(ref image) => unsafe {
                    kernel.set_arg(index, &views.images[&image.id].get())
                },
                Argument::Sampler(flags) => {
                    let sampler = self.create_sampler(flags)?;
                    // SAFETY: the value is a live cl_sampler, which `views` keeps until the run ends.
                    let set = unsafe { kernel.set_arg(index, &sampler.get()) };
                    views.samplers.push(sampler);
                    set
                }
                // SAFETY: no memory is passed. A size of 0 is an error, even if nothing uses it.
                Argument::Local(bytes) => unsafe { kernel.set_arg_local_buffer(index, bytes.max(1)) },
                Argument::Value(ref value) => {
                    let (size, data) = (value.len(), value.as_ptr().cast());
                    // SAFETY: the driver copies `size` bytes from `data` before it returns.
                    unsafe { opencl3::kernel::set_kernel_arg(kernel.get(), index, size, data) }
                        .map_err(ClError)
                }
            };
            set.map_err(|error| {
                let (position, error) = (index + 1, describe(&error));
                Error::Launch(format!("the driver refused argument {position}: {error}"))
            })?;
        }
        Ok(())
    }

    fn view<'a>(
        &self,
        views: &'a mut Views,
        id: BufferId,
        offset: usize,
        bytes: usize,
    ) -> Result<&'a Buffer<u8>> {
        use std::collections::hash_map::Entry;
        Ok(match views.buffers.entry(id) {
            Entry::Occupied(view) => view.into_mut(),
            Entry::Vacant(slot) => {
                let whole = &self.memory(id)?.buffer;
                // SAFETY: the flags are the parent's, and the driver checks the range.
                slot.insert(unsafe { whole.create_sub_buffer(CL_MEM_READ_WRITE, offset, bytes)? })
            }
        })
    }

    /// PoCL aborts the process where the specification has an error code.
    fn check_resources(&self, kernel: &Kernel) -> Result<()> {
        let needed = kernel.get_local_mem_size(self.device)?;
        let limit = self.info.local_mem_size;
        // NVIDIA counts a few bytes of its own, so its driver is left to decide for itself.
        if !self.info.identity.platform.starts_with("NVIDIA") && needed > limit {
            let why = format!("it needs {needed} bytes of local memory; the device has {limit}");
            return Err(Error::Launch(why));
        }
        Ok(())
    }

    fn refusal(&self, kernel: &Kernel, launch: &Launch, error: &ClError) -> Error {
        let mut why = format!("the driver refused the launch: {}", describe(error));
        let items: usize = launch.local.iter().product();
        if let Ok(limit) = kernel.get_work_group_size(self.device)
            && items > limit
        {
            why += &format!("; this kernel fits {limit} work-items in a group, not {items}");
        }
        Error::Launch(why)
    }

    fn enqueue(&self, kernel: &Kernel, global: &[usize], local: &[usize]) -> opencl3::Result<Event> {
        let local = match local.len() == global.len() {
            true => local.as_ptr(),
            false => ptr::null(),
        };
        let (kernel, rank, offsets) = (kernel.get(), global.len() as u32, ptr::null());
        // SAFETY: each array is null or has `rank` entries. See the crate's note on kernels.
        unsafe { (self.queue).enqueue_nd_range_kernel(kernel, rank, offsets, global.as_ptr(), local, &[]) }
    }

    fn wait_for_start(&self, event: &Event) {
        let is_waiting = || (event.command_execution_status()).is_ok_and(|s| s.0 > CL_RUNNING);
        while self.queue.flush().is_ok() && is_waiting() {
            thread::sleep(Duration::from_millis(1));
        }
    }

    pub(super) fn equal_on_host(&self, left: BufferId, right: BufferId) -> Result<bool> {
        const PIECE: usize = 1 << 20;
        let (left, right) = (self.memory(left)?, self.memory(right)?);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for offset in (0..left.bytes).step_by(PIECE) {
            for (memory, piece) in [(left, &mut ours), (right, &mut theirs)] {
                piece.resize(PIECE.min(left.bytes - offset), 0);
                self.read(&memory.buffer, offset, piece)?;
            }
            if ours != theirs {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn equal_on_device(&mut self, left: BufferId, right: BufferId) -> Result<bool> {
        let mut comparer = match self.comparer.take() {
            Some(comparer) => comparer,
            None => self.build_comparer()?,
        };
        let (left, right) = (self.memory(left)?, self.memory(right)?);
        let (kernel, mut differ) = (&comparer.loaded.kernels[0], [0; 4]);
        self.write(&mut comparer.flag, &differ)?;
        // SAFETY: the types are those of COMPARER's parameters, and both buffers have this length.
        unsafe {
            kernel.set_arg(0, &left.buffer.get())?;
            kernel.set_arg(1, &right.buffer.get())?;
            kernel.set_arg(2, &((left.bytes / BUFFER_GRANULE) as u64))?;
            kernel.set_arg(3, &comparer.flag.get())?;
        }
        let event = self.enqueue(kernel, &[self.info.compute_units as usize * 2048], &[])?;
        event.wait()?;
        self.read(&comparer.flag, 0, &mut differ)?;
        self.comparer = Some(comparer);
        Ok(differ == [0; 4])
    }

    fn build_comparer(&self) -> Result<Comparer> {
        let source = Source { text: COMPARER.into(), options: Vec::new(), kernels: vec!["differ".into()] };
        let program = Program::create_from_source(&self.context, &source.text)?;
        let linked = self.link(program, &source);
        let (loaded, _) = linked.map_err(|error| Error::Driver(error.to_string()))?;
        let flag = self.allocate(4)?;
        Ok(Comparer { loaded, flag })
    }
}

/// From the first launch's start to the last one's end.
fn elapsed(events: &[Event]) -> Result<f64> {
    let (mut start, mut end) = (u64::MAX, 0);
    for event in events {
        let status = event.command_execution_status().map_err(fault)?.0;
        if status < 0 {
            return Err(fault(ClError(status)));
        }
        start = start.min(event.profiling_command_start().map_err(fault)?);
        end = end.max(event.profiling_command_end().map_err(fault)?);
    }
    Ok(end.saturating_sub(start) as f64 / 1e6)
}

fn fault(error: ClError) -> Error {
    Error::Fault(format!("the kernel failed with {}", describe(&error)))
}

#[cfg(test)]
mod tests {
    use crate::opencl::{OpenCl, list};
    use crate::{Argument, Device, Launch, Run, Source};

    fn first_device() -> Option<OpenCl> {
        let info = list().devices.into_iter().next();
        if info.is_none() {
            assert!(std::env::var_os("KPORT_REQUIRE_OPENCL").is_none());
            eprintln!("skipped: no OpenCL device");
        }
        info.map(|info| OpenCl::open(&info).unwrap())
    }

    #[test]
    fn a_device_without_a_timer_is_timed_by_the_host_and_takes_empty_local_memory() {
        let Some(mut device) = first_device() else { return };
        let text = "kernel void k(global uint *x, local int *none) {
            for (int i = 0; i < 2000000; i++) *x = *x * *x + i;
        }";
        device
            .build(0, &Source { text: text.into(), options: Vec::new(), kernels: vec!["k".into()] })
            .unwrap();
        device.upload(0, &[0; 16]).unwrap();
        device.has_timer = false;
        let arguments = vec![Argument::Buffer { id: 0, offset: 0, bytes: 16 }, Argument::Local(0)];
        let launches = &[Launch { kernel: 0, global: vec![1], local: vec![1], shared_bytes: 0, arguments }];
        let times =
            device.run(&Run { program: 0, copies: &[], launches, repetitions: 2 }, &mut || {}).unwrap();
        // No processor does two million dependent multiplications in less.
        assert!(times.len() == 2 && times.iter().all(|&time| time > 0.2), "{times:?}");
    }

    /// GPUs rely on this kernel, so it is tested on whatever device there is.
    #[test]
    fn the_comparing_kernel_finds_one_changed_bit_anywhere() {
        let Some(mut device) = first_device() else { return };
        let bytes = vec![7; 3 << 20];
        device.upload(0, &bytes).unwrap();
        for changed in [None, Some(0), Some(1_234_567), Some(bytes.len() - 1), None] {
            let mut other = bytes.clone();
            changed.into_iter().for_each(|at| other[at] ^= 1);
            device.upload(1, &other).unwrap();
            assert_eq!(device.equal_on_device(0, 1).unwrap(), changed.is_none());
            assert_eq!(device.equal_on_host(0, 1).unwrap(), changed.is_none());
        }
    }
}
