use crate::{N, Result, binary, compare, round, source};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    error_codes::ClError,
    event::{CL_COMPLETE, Event, create_user_event, set_user_event_status},
    kernel::Kernel,
    memory::{Buffer, CL_MEM_READ_WRITE, ClMem},
    platform::get_platforms,
    program::Program,
};
use std::{ptr, time::Instant};

/// The host's cost depends on the arguments, and not on the body.
const BARE: &str =
    "kernel void bare(global float *c, global const float *a, global const float *b, int n) {}";

fn devices() -> Vec<Device> {
    let platforms = get_platforms().unwrap_or_default();
    platforms
        .iter()
        .flat_map(|p| p.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default())
        .map(Device::new)
        .collect()
}

pub fn names() -> Result<Vec<String>> {
    devices().iter().map(|device| Ok(format!("{} {}", device.name()?, device.driver_version()?))).collect()
}

pub fn measure(index: usize, what: &str) -> Result<String> {
    let device = devices()[index];
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    // SAFETY: the matrices are N by N, and the bare kernel has these four parameters.
    unsafe {
        let zeros = || -> Result<Buffer<f32>> {
            let mut buffer = Buffer::create(&context, CL_MEM_READ_WRITE, N * N, ptr::null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, 1, 0, &vec![0.0; N * N], &[])?;
            Ok(buffer)
        };
        let (a, b, mut c, n) = (zeros()?, zeros()?, zeros()?, N as i32);
        let start = Instant::now();
        if what == "source" {
            let gemm = source::gemm::OpenCl::load(&context, device.id(), source::gemm::Size { n: N })?;
            gemm.launch(&queue, &mut c, &a, &b, n)?.wait()?;
            return Ok((start.elapsed().as_secs_f64() * 1e3).to_string());
        }
        let gemm = binary::gemm::OpenCl::load(&context, device.id(), binary::gemm::Size { n: N })?;
        gemm.launch(&queue, &mut c, &a, &b, n)?.wait()?;
        assert!(gemm.choice().is_from_binary(), "{}", gemm.choice());
        if what == "binary" {
            return Ok((start.elapsed().as_secs_f64() * 1e3).to_string());
        }

        let bare = Kernel::create(&Program::create_and_build_from_source(&context, BARE, "")?, "bare")?;
        let (global, local) = (gemm.choice().global().as_ptr(), gemm.choice().local().as_ptr());
        compare(|is_wrapped| {
            // The queue is held, so that a CPU device's threads do not compete with this one.
            let gate = Event::new(create_user_event(context.get()).map_err(ClError)?);
            queue.enqueue_barrier_with_wait_list(&[gate.get()])?;
            let time = round(|| {
                if is_wrapped {
                    return Ok(gemm.launch(&queue, &mut c, &a, &b, n).map(drop)?);
                }
                (0..)
                    .zip([c.get(), a.get(), b.get()])
                    .try_for_each(|(index, buffer)| bare.set_arg(index, &buffer))?;
                bare.set_arg(3, &n)?;
                Ok(queue.enqueue_nd_range_kernel(bare.get(), 2, ptr::null(), global, local, &[]).map(drop)?)
            });
            set_user_event_status(gate.get(), CL_COMPLETE).map_err(ClError)?;
            queue.finish()?;
            time
        })
    }
}
