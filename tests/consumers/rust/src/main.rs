//! Multiplies two matrices on every device, and checks the results: `consumer [N]`.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use cudarc::driver::CudaContext;
use kernels::{blend, gemm, sum};
use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    memory::{Buffer, CL_MEM_READ_WRITE},
    platform::get_platforms,
    types::CL_BLOCKING,
};
use std::{env, process::ExitCode, ptr};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Problem {
    n: usize,
    a: Vec<f32>,
    b: Vec<f32>,
}

fn main() -> ExitCode {
    let done = run().inspect_err(|error| eprintln!("error: {error}"));
    ExitCode::from(u8::from(done.is_err()))
}

fn run() -> Result<()> {
    let n = env::args().nth(1).map_or(Ok(256), |n| n.parse())?;
    // Small whole numbers make the product exact.
    let matrix = |period| (0..n * n).map(|i| (i % period) as f32 - 3.0).collect();
    let problem = Problem { n, a: matrix(7), b: matrix(11) };

    // SAFETY: this only looks for the driver's library.
    let has_cuda = unsafe { cudarc::driver::sys::is_culib_present() };
    let gpus = if has_cuda { CudaContext::device_count().unwrap_or(0) } else { 0 };
    for ordinal in 0..gpus as usize {
        problem.check(&on_cuda(&problem, ordinal)?)?;
        check_cuda_pipeline(ordinal)?;
    }
    let platforms = get_platforms().unwrap_or_default();
    let devices: Vec<_> =
        platforms.iter().flat_map(|p| p.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default()).collect();
    for &id in &devices {
        problem.check(&on_opencl(&problem, Device::new(id))?)?;
        check_blend(Device::new(id))?;
        check_opencl_pipeline(Device::new(id))?;
    }
    match sum::Native::load(sum::Size { n: SUMMED.len() }) {
        Ok(sum) => check_native_pipeline(&sum)?,
        Err(error) => println!("{error}"),
    }
    if gpus == 0 && devices.is_empty() {
        return Err("there is no device".into());
    }
    on_all_at_once(&problem, gemm::Split::load(gemm::Size { n })?)?;
    if let Some(halves) = ktune_runtime::Device::all().iter().find_map(|device| device.partition(2).ok()) {
        on_all_at_once(&problem, gemm::Split::load_on(&halves, gemm::Size { n })?)?;
    }
    Ok(())
}

fn on_all_at_once(problem: &Problem, mut gemm: gemm::Split) -> Result<()> {
    let Problem { n, a, b } = problem;
    let mut product = vec![f32::NAN; n * n];
    // SAFETY: the kernel stays inside matrices of n by n.
    for share in unsafe { gemm.run(&mut product, a, b, *n as i32) }? {
        println!("Split, {share}");
        assert_eq!(share.failure, None);
    }
    problem.check(&product)
}

/// Not the tuned size. The mean of these values is 1.5, and both steps scale it.
const SUMMED: [f32; 4096] = {
    let mut values = [1.0; 4096];
    values[4095] = 2049.0;
    values
};

fn check_opencl_pipeline(device: Device) -> Result<()> {
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let sum = sum::OpenCl::load(&context, device.id(), sum::Size { n: SUMMED.len() })?;
    let (partials, mut result) = (sum.choice().buffer_bytes("partial").ok_or("no scratch")? / 4, [0.0]);
    // SAFETY: the transfers block, and the kernel checks its index.
    unsafe {
        let buffer = |length| Buffer::create(&context, CL_MEM_READ_WRITE, length, ptr::null_mut());
        let (mut partial, mut input, mut output) = (buffer(partials)?, buffer(SUMMED.len())?, buffer(1)?);
        queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &SUMMED, &[])?;
        sum.launch(&queue, &mut partial, &input, SUMMED.len() as i32, 3.0, &mut output)?;
        queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut result, &[])?;
    }
    assert_eq!(result, [13.5]);
    Ok(())
}

fn check_native_pipeline(sum: &sum::Native) -> Result<()> {
    let (mut partial, mut result) =
        (vec![0.0; sum.choice().buffer_bytes("partial").ok_or("no scratch")? / 4], [0.0]);
    // SAFETY: the kernel checks its index.
    unsafe { sum.launch(&mut partial, &SUMMED, SUMMED.len() as i32, 3.0, &mut result) }?;
    assert_eq!(result, [13.5]);
    println!("  the native pipeline is right: {}", sum.choice());
    Ok(())
}

fn check_cuda_pipeline(ordinal: usize) -> Result<()> {
    let context = CudaContext::new(ordinal)?;
    let stream = context.default_stream();
    let sum = sum::Cuda::load(&context, sum::Size { n: SUMMED.len() })?;
    let mut partial = stream.alloc_zeros(sum.choice().buffer_bytes("partial").ok_or("no scratch")? / 4)?;
    let (input, mut output) = (stream.clone_htod(&SUMMED)?, stream.alloc_zeros(1)?);
    // SAFETY: the kernel checks its index.
    unsafe { sum.launch(&stream, &mut partial, &input, SUMMED.len() as i32, 3.0, &mut output) }?;
    assert_eq!(stream.clone_dtoh(&output)?, [13.5]);
    println!("  the pipeline is right: {}", sum.choice());
    Ok(())
}

fn on_opencl(Problem { n, a, b }: &Problem, device: Device) -> Result<Vec<f32>> {
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let gemm = gemm::OpenCl::load(&context, device.id(), gemm::Size { n: *n })?;
    println!("OpenCL, {}: {}", device.name()?, gemm.choice());

    let mut product = vec![f32::NAN; n * n];
    // SAFETY: the transfers block, and the kernel stays inside matrices of n by n.
    unsafe {
        let upload = |values: &[f32]| -> Result<Buffer<f32>> {
            let mut buffer = Buffer::create(&context, CL_MEM_READ_WRITE, values.len(), ptr::null_mut())?;
            queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[])?;
            Ok(buffer)
        };
        let (a, b, mut c) = (upload(a)?, upload(b)?, upload(&product)?);
        gemm.launch(&queue, &mut c, &a, &b, *n as i32)?;
        queue.enqueue_read_buffer(&c, CL_BLOCKING, 0, &mut product, &[])?;
    }
    Ok(product)
}

/// The other kinds of argument: a vector and a struct by value. Local memory is the runtime's job.
fn check_blend(device: Device) -> Result<()> {
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let blend = blend::OpenCl::load(&context, device.id(), blend::Size { n: 2 })?;
    let bias = [0.5f32.to_ne_bytes(), 4i32.to_ne_bytes()].as_flattened().try_into()?;
    let mut result = [0.0; 8];
    // SAFETY: the transfers block, and the kernel checks its index.
    unsafe {
        let buffer = |length| Buffer::create(&context, CL_MEM_READ_WRITE, length, ptr::null_mut());
        let (mut output, mut input, scale) = (buffer(8)?, buffer(2)?, [1.0, 2.0, 3.0, 4.0]);
        queue.enqueue_write_buffer(&mut input, CL_BLOCKING, 0, &[1.0, 10.0], &[])?;
        let short = blend.launch(&queue, &mut buffer(7)?, &input, scale, bias, 2);
        assert!(matches!(short, Err(ktune_runtime::Error::Argument(_))));
        blend.launch(&queue, &mut output, &input, scale, bias, 2)?;
        queue.enqueue_read_buffer(&output, CL_BLOCKING, 0, &mut result, &[])?;
    }
    assert_eq!(result, [3.0, 4.0, 5.0, 6.0, 12.0, 22.0, 32.0, 42.0]);
    Ok(())
}

fn on_cuda(Problem { n, a, b }: &Problem, ordinal: usize) -> Result<Vec<f32>> {
    let context = CudaContext::new(ordinal)?;
    let stream = context.default_stream();
    let gemm = gemm::Cuda::load(&context, gemm::Size { n: *n })?;
    println!("CUDA, {}: {}", context.name()?, gemm.choice());

    let (a, b, mut c) = (stream.clone_htod(a)?, stream.clone_htod(b)?, stream.alloc_zeros(n * n)?);
    // SAFETY: the kernel stays inside matrices of n by n.
    unsafe { gemm.launch(&stream, &mut c, &a, &b, *n as i32) }?;
    Ok(stream.clone_dtoh(&c)?)
}

impl Problem {
    /// Freivalds' check: C x must equal A (B x). It covers every element in quadratic time.
    fn check(&self, product: &[f32]) -> Result<()> {
        let times = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
            let dot = |row: &[f32]| row.iter().zip(vector).map(|(&m, v)| f64::from(m) * v).sum();
            matrix.chunks(self.n).map(dot).collect()
        };
        let x: Vec<f64> = (0..self.n).map(|i| (1 + i * 7919 % 1009) as f64).collect();
        if times(product, &x) != times(&self.a, &times(&self.b, &x)) {
            return Err("the product is wrong".into());
        }
        println!("  the product is right");
        Ok(())
    }
}
