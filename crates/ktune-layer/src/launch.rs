//! An application's launch, as the recorder needs to see it.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use ktune_capture::{Kernel, LAYER_VARIABLE, ORIGINAL, Origin, Recorder, Saved};
use opencl_sys::*;

use crate::Object;
use crate::arguments::{Argument, known};

/// A shorter wait between a launch's submission and its start is not the compiler's.
const LEAST_COMPILE_TIME: Duration = Duration::from_millis(2);

/// By the addresses of the program and the device, and the kernel's name.
type Key = (usize, usize, String);

static RECORDER: LazyLock<Option<Mutex<Recorder<Key>>>> =
    LazyLock::new(|| Recorder::from_environment(LAYER_VARIABLE).map(Mutex::new));

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
static AT_EXIT: extern "C" fn() = finish;

extern "C" fn finish() {
    RECORDER.iter().flat_map(Mutex::try_lock).for_each(|recorder| recorder.finish());
}

pub fn is_watching() -> bool {
    RECORDER.is_some()
}

fn untyped<T>(value: &mut T) -> *mut c_void {
    std::ptr::from_mut(value).cast()
}

/// Asks an object's driver for a value of one of OpenCL's plain types.
macro_rules! info {
    ($query:ident($object:expr, $name:expr)) => {{
        let (object, mut value): (Object, _) = ($object, Default::default());
        driver!(object => $query(object, $name, size_of_val(&value), untyped(&mut value), null_mut()));
        value
    }};
}

/// The same for a text, which is empty if the driver has no answer.
macro_rules! text {
    ($query:ident($object:expr, $name:expr)) => {{
        let (object, mut length): (Object, usize) = ($object, 0);
        driver!(object => $query(object, $name, 0, null_mut(), &mut length));
        let mut bytes = vec![0u8; length];
        driver!(object => $query(object, $name, length, bytes.as_mut_ptr().cast(), null_mut()));
        String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
    }};
}

/// The arguments of `clEnqueueNDRangeKernel`.
pub struct Request<'a> {
    pub queue: Object,
    pub kernel: Object,
    pub offset: &'a [usize],
    pub global: &'a [usize],
    pub local: &'a [usize],
    pub waits: &'a [Object],
    pub event: *mut Object,
}

struct Launch<'a> {
    request: Request<'a>,
    enqueue: &'a dyn Fn(*mut Object) -> i32,
    program: Object,
    device: Object,
    platform: String,
    name: String,
    status: i32,
}

/// `enqueue` makes the real call, and leaves the launch's event where it is told to.
pub fn observe(request: Request, enqueue: &dyn Fn(*mut Object) -> i32) -> i32 {
    // A driver's thread may launch from a callback while another waits here for it, so that launch goes unseen.
    let Some(Ok(mut recorder)) = RECORDER.as_ref().map(Mutex::try_lock) else {
        return enqueue(request.event);
    };
    let Request { queue, kernel, waits, .. } = request;
    let (program, device): (Object, Object) = (
        info!(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM)),
        info!(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE)),
    );
    if program.is_null() || device.is_null() {
        return enqueue(request.event);
    }
    let platform =
        text!(clGetPlatformInfo(info!(clGetDeviceInfo(device, CL_DEVICE_PLATFORM)), CL_PLATFORM_NAME));
    let name = text!(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME));
    if !waits.is_empty() {
        driver!(queue => clWaitForEvents(waits.len() as u32, waits.as_ptr()));
    }
    driver!(queue => clFinish(queue));
    let mut launch = Launch { request, enqueue, program, device, platform, name: name.clone(), status: 0 };
    recorder.observe((program as usize, device as usize, name), &mut launch);
    launch.status
}

/// Gives the buffer that holds it, which is itself unless it is a sub-buffer, and its place there.
fn extent_of(buffer: usize) -> (usize, Range<usize>) {
    let ask = |name| -> usize { info!(clGetMemObjectInfo(buffer as Object, name)) };
    let (parent, start) = (ask(CL_MEM_ASSOCIATED_MEMOBJECT), ask(CL_MEM_OFFSET));
    (if parent == 0 { buffer } else { parent }, start..start + ask(CL_MEM_SIZE))
}

impl Launch<'_> {
    /// PoCL compiles a kernel between a launch's submission and its start. An application's queue may have no timer, so
    /// the launch's state is watched. Gives the time from which to count.
    fn enqueue_and_await_start(&mut self) -> Instant {
        let (start, queue, mut own) = (Instant::now(), self.request.queue, null_mut());
        let place = if self.request.event.is_null() { &raw mut own } else { self.request.event };
        self.status = (self.enqueue)(place);
        if self.status != 0 {
            return start;
        }
        // SAFETY: the driver has just written the event there.
        let (event, mut waiting) = (unsafe { *place }, start);
        driver!(queue => clFlush(queue));
        let state = || -> i32 { info!(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)) };
        while state() > CL_RUNNING {
            waiting = Instant::now();
            std::thread::yield_now();
        }
        if self.request.event.is_null() {
            driver!(event => clReleaseEvent(event));
        }
        if waiting - start > LEAST_COMPILE_TIME { waiting } else { start }
    }
}

impl ktune_capture::Launch for Launch<'_> {
    fn introduce(&mut self) -> (Kernel, Vec<(&'static str, String)>) {
        // Held for good, so that its address names no other program.
        driver!(self.program => clRetainProgram(self.program));
        let options = known().options.get(&(self.program as usize)).cloned().unwrap_or_default();
        let kernel = Kernel {
            name: self.name.clone(),
            source_name: self.name.clone(),
            api: ktune_model::Api::OpenCl,
            device: text!(clGetDeviceInfo(self.device, CL_DEVICE_NAME)),
            platform: self.platform.clone(),
            origin: Origin::Application { options, directory: std::env::current_dir().unwrap_or_default() },
        };
        (kernel, vec![(ORIGINAL, text!(clGetProgramInfo(self.program, CL_PROGRAM_SOURCE)))])
    }

    fn threads(&self) -> f64 {
        self.request.global.iter().map(|&size| size as f64).product()
    }

    /// An application's winner checks its arguments itself.
    fn values(&self) -> Vec<Vec<u8>> {
        Vec::new()
    }

    fn describe(&self) -> Result<Saved, String> {
        let Request { kernel, offset, global, local, .. } = self.request;
        if offset.iter().any(|&offset| offset != 0) {
            return Err("its launch has a global offset".into());
        }
        if global.iter().zip(local).any(|(global, &local)| local != 0 && !global.is_multiple_of(local)) {
            return Err("its work-groups differ in size".into());
        }
        let (count, mut extents, mut arguments, mut is_aliased): (u32, Vec<(usize, Range<usize>)>, _, _) =
            (info!(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS)), Vec::new(), Vec::new(), false);
        for index in 0..count {
            let argument = known().get(kernel, index);
            arguments.push(
                match argument.ok_or(
                    "an argument is in shared virtual memory, or was set on another copy of the kernel",
                )? {
                    Argument::Value(_) => ktune_capture::Argument::Value,
                    Argument::Local(bytes) => ktune_capture::Argument::Local { bytes: bytes as u64 },
                    Argument::Buffer(buffer) => {
                        let (whole, own) = extent_of(buffer);
                        is_aliased |= extents.iter().any(|(other, part)| {
                            *other == whole && own.start < part.end && part.start < own.end
                        });
                        extents.push((whole, own.clone()));
                        ktune_capture::Argument::Buffer { bytes: own.len(), page_offset: 0 }
                    }
                },
            );
        }
        let wide = |sizes: &[usize]| sizes.iter().map(|&size| size as u64).collect();
        Ok(Saved { global: wide(global), local: wide(local), shared_bytes: 0, is_aliased, arguments })
    }

    fn read(&self, argument: usize) -> Option<Vec<u8>> {
        let argument = known().get(self.request.kernel, argument as u32);
        let buffer = match argument? {
            Argument::Buffer(buffer) => buffer,
            Argument::Value(bytes) => return Some(bytes),
            Argument::Local(_) => return None,
        };
        let (queue, mut bytes) = (self.request.queue, vec![0u8; extent_of(buffer).1.len()]);
        let (length, target) = (bytes.len(), bytes.as_mut_ptr().cast::<c_void>());
        let status = driver!(queue => clEnqueueReadBuffer(queue, buffer as Object, CL_TRUE, 0, length, target, 0, null(), null_mut()));
        (status == Some(0)).then_some(bytes)
    }

    fn run(&mut self) -> Option<f64> {
        let mut start = Instant::now();
        match self.platform.as_str() {
            "Portable Computing Language" => start = self.enqueue_and_await_start(),
            _ => self.status = (self.enqueue)(self.request.event),
        }
        driver!(self.request.queue => clFinish(self.request.queue));
        (self.status == 0).then(|| start.elapsed().as_secs_f64())
    }
}
