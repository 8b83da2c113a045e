use crate::{N, Result, binary, compare, round, source};
use cudarc::{
    driver::{CudaContext, LaunchConfig, PushKernelArg},
    nvrtc::Ptx,
};
use std::time::Instant;

/// The host's cost depends on the arguments, and not on the body.
const BARE: &str = ".version 7.0\n.target sm_75\n.address_size 64\n\
    .visible .entry bare(.param .u64 c, .param .u64 a, .param .u64 b, .param .u32 n) { ret; }";

pub fn names() -> Result<Vec<String>> {
    // SAFETY: this only looks for the driver's library.
    let has_cuda = unsafe { cudarc::driver::sys::is_culib_present() };
    let count = if has_cuda { CudaContext::device_count().unwrap_or(0) } else { 0 };
    (0..count as usize).map(|index| Ok(CudaContext::new(index)?.name()?)).collect()
}

pub fn measure(index: usize, what: &str) -> Result<String> {
    let context = CudaContext::new(index)?;
    let stream = context.default_stream();
    let zeros = || stream.alloc_zeros::<f32>(N * N);
    let (a, b, mut c, n) = (zeros()?, zeros()?, zeros()?, N as i32);
    stream.synchronize()?;
    let start = Instant::now();
    let elapsed = || Ok(stream.synchronize().map(|()| (start.elapsed().as_secs_f64() * 1e3).to_string())?);
    // SAFETY: the matrices are N by N, and the bare kernel has these four parameters.
    unsafe {
        if what == "source" {
            let gemm = source::gemm::Cuda::load(&context, source::gemm::Size { n: N })?;
            gemm.launch(&stream, &mut c, &a, &b, n)?;
            return elapsed();
        }
        let gemm = binary::gemm::Cuda::load(&context, binary::gemm::Size { n: N })?;
        gemm.launch(&stream, &mut c, &a, &b, n)?;
        assert!(gemm.choice().is_from_binary(), "{}", gemm.choice());
        if what == "binary" {
            return elapsed();
        }

        let bare = context.load_module(Ptx::from_src(BARE))?.load_function("bare")?;
        let config = LaunchConfig { grid_dim: (4, 4, 1), block_dim: (16, 16, 1), shared_mem_bytes: 0 };
        compare(|is_wrapped| {
            stream.synchronize()?;
            round(|| match is_wrapped {
                true => Ok(gemm.launch(&stream, &mut c, &a, &b, n)?),
                false => Ok(stream
                    .launch_builder(&bare)
                    .arg(&mut c)
                    .arg(&a)
                    .arg(&b)
                    .arg(&n)
                    .launch(config)
                    .map(drop)?),
            })
        })
    }
}
