//! Runs a translated case.

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::case::{Case, ELEMENTS, buffers};

/// The platforms that have a device, with their positions.
pub fn platform_names() -> Vec<(usize, String)> {
    let platforms = get_platforms().unwrap_or_default().into_iter().enumerate();
    let usable = platforms.filter(|(_, platform)| {
        platform.get_devices(CL_DEVICE_TYPE_ALL).is_ok_and(|devices| !devices.is_empty())
    });
    usable.map(|(index, platform)| (index, platform.name().unwrap())).collect()
}

pub struct Built {
    program: Program,
    context: Context,
}

pub fn build(platform: usize, source: &str) -> Result<Built, String> {
    let device = Device::new(get_platforms()?[platform].get_devices(CL_DEVICE_TYPE_ALL)?[0]);
    let context = Context::from_device(&device)?;
    Ok(Built { program: Program::create_and_build_from_source(&context, source, "")?, context })
}

pub fn run(Built { program, context }: &Built, kernel: &str, case: &Case) -> Result<Vec<u32>, String> {
    let queue = CommandQueue::create_default(context, 0)?;
    let kernel = Kernel::create(program, kernel)?;
    let global: Vec<_> = case.grid.iter().zip(&case.block).map(|(groups, size)| groups * size).collect();
    let mut result = vec![0; 2 * ELEMENTS];
    // SAFETY: each buffer is as long as its words, the case declares these arguments, and the reads block.
    unsafe {
        let upload = |mut words: Vec<u32>| {
            Buffer::<u32>::create(
                context,
                CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                words.len(),
                words.as_mut_ptr().cast(),
            )
        };
        let buffers =
            buffers().into_iter().chain(case.images()).map(upload).collect::<Result<Vec<_>, _>>()?;
        let mut launch = ExecuteKernel::new(&kernel);
        for buffer in &buffers {
            launch.set_arg(buffer);
        }
        if case.shared_bytes > 0 {
            launch.set_arg_local_buffer(case.shared_bytes);
        }
        launch.set_global_work_sizes(&global).set_local_work_sizes(&case.block).enqueue_nd_range(&queue)?;
        for (buffer, half) in buffers[2..].iter().zip(result.chunks_mut(ELEMENTS)) {
            queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, half, &[])?;
        }
    }
    Ok(result)
}
