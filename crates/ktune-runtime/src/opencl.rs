//! Loading and launching through opencl3.

use crate::{
    Choice, Error,
    format::{Api, Identity, Variant},
    plan::{self, Arg, Launch, Plan, Value},
    select::{self, Code},
    split::Shape,
};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device},
    error_codes::ClError,
    event::Event,
    kernel::{Kernel, set_kernel_arg},
    memory::{Buffer, ClMem},
    platform::Platform,
    program::Program,
    types::{cl_device_id, cl_event, cl_mem},
};
use std::{ops::Range, ptr};

/// Not `Sync`, because OpenCL keeps a launch's arguments in the kernel object.
#[derive(Debug)]
pub struct OpenClKernel {
    /// One for each launch.
    kernels: Vec<Kernel>,
    pub choice: Choice,
}

impl OpenClKernel {
    pub fn load(
        bundle: &[u8],
        context: &Context,
        device: cl_device_id,
        size: &[usize],
    ) -> Result<Self, Error> {
        if !context.devices().contains(&device) {
            return Err(Error::Argument("the device is not one of the context's".into()));
        }
        let device = Device::new(device);
        let identity = identify(device).map_err(failed("asking what the device is"))?;
        let (kernels, choice) = select::load(bundle, &identity, size, builder(context, device, &identity))?;
        Ok(OpenClKernel { kernels, choice })
    }

    pub(crate) fn load_split(
        bundle: &[u8],
        context: &Context,
        device: Device,
        size: &[usize],
    ) -> Result<(Self, Shape), Error> {
        let identity = identify(device).map_err(failed("asking what the device is"))?;
        let ((kernels, shape), choice) =
            select::load_split(bundle, &identity, size, builder(context, device, &identity))?;
        Ok((OpenClKernel { kernels, choice }, shape))
    }

    /// A pipeline's launches wait for each other, also in an out-of-order queue. The event is the last one's.
    ///
    /// # Safety
    /// The arguments must have the kernel's types, and the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, queue: &CommandQueue, arguments: &[Arg]) -> Result<Event, Error> {
        let Choice { kernel, plan, .. } = &self.choice;
        plan::check(kernel, &plan.settings, arguments.iter().map(|argument| argument.measure))?;
        // SAFETY: the caller vouches for it.
        let launch = |step: usize, after: &[cl_event]| unsafe {
            self.enqueue(step, queue, arguments, &plan.launches[step].global, None, after)
        };
        (1..self.kernels.len()).try_fold(launch(0, &[])?, |event, step| launch(step, &[event.get()]))
    }

    /// # Safety
    /// As for `launch`, and the arguments must have been checked.
    pub(crate) unsafe fn launch_groups(
        &self,
        queue: &CommandQueue,
        arguments: &[Arg],
        axis: usize,
        groups: Range<usize>,
    ) -> Result<Event, Error> {
        let launch = &self.choice.plan.launches[0];
        let (mut global, mut offset) = (launch.global.clone(), [0; 3]);
        (global[axis], offset[axis]) = (groups.len() * launch.local[axis], groups.start * launch.local[axis]);
        // SAFETY: the caller vouches for it.
        unsafe { self.enqueue(0, queue, arguments, &global, Some(&offset), &[]) }
    }

    unsafe fn enqueue(
        &self,
        step: usize,
        queue: &CommandQueue,
        arguments: &[Arg],
        global: &[usize],
        offset: Option<&[usize; 3]>,
        after: &[cl_event],
    ) -> Result<Event, Error> {
        let (kernel, launch) = (self.kernels[step].get(), &self.choice.plan.launches[step]);
        for (index, value) in (0..).zip(&launch.values) {
            if let Value::Passed(argument) = *value {
                // SAFETY: an `Arg` borrows `size` bytes at `pointer`.
                unsafe {
                    set_kernel_arg(kernel, index, arguments[argument].size, arguments[argument].pointer)
                }
                .map_err(|code| failed("setting an argument")(ClError(code)))?;
            }
        }
        let local = if launch.local.is_empty() { ptr::null() } else { launch.local.as_ptr() };
        let (axes, offset) = (global.len() as u32, offset.map_or(ptr::null(), |offset| offset.as_ptr()));
        // SAFETY: a plan's `local` is empty or as long as `global`; the caller vouches for the rest.
        unsafe { queue.enqueue_nd_range_kernel(kernel, axes, offset, global.as_ptr(), local, after) }
            .map_err(failed("the launch"))
    }
}

/// A buffer's handle and its length in bytes.
pub fn opencl_buffer<T>(buffer: &Buffer<T>) -> Result<(cl_mem, usize), Error> {
    Ok((buffer.get(), buffer.size().map_err(failed("asking for a buffer's size"))?))
}

fn failed(action: &'static str) -> impl Fn(ClError) -> Error {
    move |error| Error::Driver(format!("OpenCL: {action} failed with {error}"))
}

fn builder(
    context: &Context,
    device: Device,
    identity: &Identity,
) -> impl Fn(&Variant, &Plan, Code) -> Result<Vec<Kernel>, String> {
    move |variant, plan, code| {
        let kernels = build(context, device, variant, code)?;
        for (kernel, launch) in kernels.iter().zip(&plan.launches) {
            misfit(kernel, device, identity, launch)
                .map_err(|error| error.to_string())?
                .map_or(Ok(()), Err)?;
        }
        Ok(kernels)
    }
}

fn build(context: &Context, device: Device, variant: &Variant, code: Code) -> Result<Vec<Kernel>, String> {
    let options = variant.options.join(" ");
    if options.contains('\0') || variant.launches.iter().any(|launch| launch.entry.contains('\0')) {
        return Err("its name or options hold a NUL".into());
    }
    let refused = |error: ClError| format!("the driver refused it with {error}");
    let mut program = match code {
        // SAFETY: the device is one of the context's.
        Code::Binary(binary) => unsafe { Program::create_from_binary(context, &[device.id()], &[binary]) },
        Code::Source(source) => Program::create_from_source(context, source),
    }
    .map_err(refused)?;
    if let Err(error) = program.build(&[device.id()], &options) {
        let log = program.get_build_log(device.id()).unwrap_or_default();
        return Err(format!("{}\n{log}", refused(error)).trim_end().into());
    }
    variant.launches.iter().map(|launch| Kernel::create(&program, &launch.entry).map_err(refused)).collect()
}

/// Sets the arguments that never change, and says which limit the launch exceeds.
fn misfit(
    kernel: &Kernel,
    device: Device,
    identity: &Identity,
    launch: &Launch,
) -> Result<Option<String>, ClError> {
    let mut local_arguments = 0u64;
    for (index, value) in (0..).zip(&launch.values) {
        match *value {
            Value::Local(bytes) => {
                local_arguments = local_arguments.saturating_add(bytes as u64);
                // SAFETY: no memory is passed. A size of 0 is an error, even if nothing uses it.
                unsafe { kernel.set_arg_local_buffer(index, bytes.max(1)) }?;
            }
            Value::Bytes(ref bytes) => {
                // SAFETY: the driver copies the bytes before it returns.
                unsafe { set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()) }
                    .map_err(ClError)?;
            }
            Value::Passed(_) => {}
        }
    }
    let needed = kernel.get_local_mem_size(device.id())?.max(local_arguments);
    let available = device.local_mem_size()?;
    // Mesa has a driver for NVIDIA's devices too, so the vendor does not tell.
    let is_nvidia = identity.platform.starts_with("NVIDIA");
    // NVIDIA's driver counts a few bytes of its own, and still launches.
    let slack = if is_nvidia { 16 } else { 0 };
    if needed > available.saturating_add(slack) {
        return Ok(Some(format!("it needs {needed} bytes of local memory, and the device has {available}")));
    }
    // NVIDIA's driver gives 256 as the limit of kernels that run with 1024.
    let most =
        if is_nvidia { device.max_work_group_size()? } else { kernel.get_work_group_size(device.id())? };
    let too_long = launch.local.iter().zip(device.max_work_item_sizes()?).any(|(&n, most)| n > most);
    let items = launch.local.iter().fold(1usize, |items, &n| items.saturating_mul(n));
    Ok((too_long || items > most)
        .then(|| format!("its work-group {:?} is too large for the device", launch.local)))
}

/// Must agree with the identity that the tuner stores.
pub(crate) fn identify(device: Device) -> Result<Identity, ClError> {
    let mut name = device.name()?.trim().to_owned();
    if device.parent_device().is_ok_and(|parent| !parent.is_null()) {
        name += &format!(" ({}-unit part)", device.max_compute_units()?);
    }
    let vendor = vendor_word(device.vendor()?.trim().to_lowercase());
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => "cpu",
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => "gpu",
        _ => "accelerator",
    };
    let architecture = if kind == "cpu" {
        std::env::consts::ARCH.into()
    } else if device.extensions()?.contains("cl_nv_device_attribute_query") {
        format!("sm_{}{}", device.compute_capability_major_nv()?, device.compute_capability_minor_nv()?)
    } else if name.starts_with("gfx") {
        name.split(':').next().unwrap_or_default().into()
    } else {
        String::new()
    };
    Ok(Identity {
        api: Api::OpenCl,
        vendor,
        name,
        architecture,
        kind: kind.into(),
        platform: Platform::new(device.platform()?).name()?.trim().into(),
        driver: device.driver_version()?.trim().into(),
    })
}

fn vendor_word(vendor: String) -> String {
    let vendor = vendor.replace("advanced micro", "amd");
    let known = ["nvidia", "amd", "intel", "apple", "qualcomm", "arm"];
    known.into_iter().find(|word| vendor.contains(word)).map_or(vendor, String::from)
}
