//! An OpenCL device's part in a split launch.

use super::device::{self, Device};
use super::{Engine, Shape};
use crate::Choice;
use crate::opencl::{OpenClKernel, identify};
use crate::plan::Arg;
use opencl3::command_queue::CommandQueue;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, SubDevice};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::{context::Context, error_codes::ClError, platform::get_platforms, types::CL_BLOCKING};
use std::{
    ops::Range,
    ptr,
    sync::{Arc, Mutex},
};

/// From cl.h.
const CL_DEVICE_PARTITION_EQUALLY: isize = 0x1086;

#[derive(Clone, Debug)]
pub struct Handle {
    device: cl::Device,
    /// Keeps a sub-device alive.
    _owner: Option<Arc<SubDevice>>,
}

pub fn devices() -> Vec<Device> {
    // PoCL 3.1 crashes when two threads are the first to list its devices.
    static LISTING: Mutex<()> = Mutex::new(());
    let _turn = LISTING.lock();
    let platforms = get_platforms().unwrap_or_default();
    let ids =
        platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    ids.filter_map(|id| describe(Handle { device: cl::Device::new(id), _owner: None }).ok()).collect()
}

fn describe(handle: Handle) -> Result<Device, ClError> {
    let identity = identify(handle.device)?;
    let hardware = match handle.device.extensions()?.contains("cl_khr_device_uuid") {
        _ if identity.kind == "cpu" => b"cpu".into(),
        true => handle.device.uuid_khr().ok().filter(|uuid| *uuid != [0; 16]).map_or(Vec::new(), Vec::from),
        false => Vec::new(),
    };
    let name = format!("{} ({})", identity.name, identity.platform);
    Ok(Device { name, hardware, handle: device::Handle::OpenCl(handle) })
}

pub fn partition(whole: &Handle, count: usize) -> Result<Vec<Device>, String> {
    let units = whole.device.max_compute_units().map_err(failed)? as usize;
    let each =
        units.checked_div(count).filter(|&each| each > 0).ok_or(format!("it has {units} compute units"))?;
    let parts =
        whole.device.create_sub_devices(&[CL_DEVICE_PARTITION_EQUALLY, each as isize, 0]).map_err(failed)?;
    let handles = parts.into_iter().take(count);
    let handles =
        handles.map(|part| Handle { device: cl::Device::new(part.id()), _owner: Some(Arc::new(part)) });
    handles.map(|handle| describe(handle).map_err(failed)).collect()
}

enum Held {
    Buffer(Buffer<u8>),
    Value(Vec<u8>),
}

struct OpenCl {
    // Fields drop in order, so the context and its device come last.
    kernel: OpenClKernel,
    arguments: Vec<Held>,
    axis: usize,
    queue: CommandQueue,
    _context: Context,
    _handle: Handle,
}

pub fn load(
    handle: &Handle,
    bundle: &[u8],
    size: &[usize],
) -> Result<(Box<dyn Engine>, Shape, Choice), String> {
    let context = Context::from_device(&handle.device).map_err(failed)?;
    // Its replacement needs OpenCL 2.0.
    #[allow(deprecated)]
    let queue = CommandQueue::create_default(&context, 0).map_err(failed)?;
    let loaded = OpenClKernel::load_split(bundle, &context, handle.device, size);
    let (kernel, mut shape) = loaded.map_err(|error| error.to_string())?;
    shape.compute_units = handle.device.max_compute_units().map_err(failed)? as usize;
    let hold = |argument| match shape.buffer_bytes(argument) {
        // SAFETY: no host pointer is given.
        Some(bytes) => unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, bytes.max(1), ptr::null_mut()) }
            .map(Held::Buffer),
        None => Ok(Held::Value(Vec::new())),
    };
    let arguments = (0..shape.settings.len()).map(hold).collect::<Result<_, _>>().map_err(failed)?;
    let (choice, axis) = (kernel.choice.clone(), shape.axis);
    Ok((
        Box::new(OpenCl { kernel, arguments, axis, queue, _context: context, _handle: handle.clone() }),
        shape,
        choice,
    ))
}

impl Engine for OpenCl {
    fn write(&mut self, argument: usize, offset: usize, bytes: &[u8]) -> Result<(), String> {
        match &mut self.arguments[argument] {
            Held::Value(value) => *value = bytes.into(),
            // OpenCL 1.2 refuses to copy nothing.
            Held::Buffer(_) if bytes.is_empty() => {}
            Held::Buffer(buffer) => {
                // SAFETY: the write blocks, so `bytes` outlives it; the driver checks the range.
                unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) }
                    .map_err(failed)?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, groups: Range<usize>) -> Result<(), String> {
        let handle =
            |held: &Held| if let Held::Buffer(buffer) = held { buffer.get() } else { ptr::null_mut() };
        let handles: Vec<_> = self.arguments.iter().map(handle).collect();
        let arguments = self.arguments.iter().zip(&handles).map(|(held, handle)| match held {
            Held::Buffer(_) => Arg::new(handle, 0.0),
            Held::Value(value) => Arg::new(&value[..], 0.0),
        });
        let arguments: Vec<_> = arguments.collect();
        // SAFETY: the caller of `SplitKernel::run` vouches for the kernel and its arguments.
        let event = unsafe { self.kernel.launch_groups(&self.queue, &arguments, self.axis, groups) };
        let event = event.map_err(|error| error.to_string())?;
        event.wait().map_err(failed)?;
        match event.command_execution_status().map_err(failed)?.0 {
            status if status < 0 => Err(failed(ClError(status))),
            _ => Ok(()),
        }
    }

    fn read(&mut self, argument: usize, offset: usize, into: &mut [u8]) -> Result<(), String> {
        let Held::Buffer(buffer) = &self.arguments[argument] else {
            return Err("a scalar cannot be read".into());
        };
        if into.is_empty() {
            return Ok(());
        }
        // SAFETY: the read blocks, so `into` outlives it; the driver checks the range.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, into, &[]) }
            .map(drop)
            .map_err(failed)
    }
}

fn failed(error: ClError) -> String {
    format!("OpenCL failed with {error}")
}
