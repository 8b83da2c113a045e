//! The parser, and all that follows it: translation either way, and the survey of `kport check`.

use std::path::Path;

use kport_translate::survey::{survey_cuda, survey_opencl};
use kport_translate::{Options, cuda_to_opencl, opencl_to_cuda};

pub const WORDS: &str =
    "( ) { } [ ] < > :: , ; ... . -> ? : = += <<= ++ & && * ~ ! () {} [] [0] [&] <> 0 1.5f 'a' \"s\"
    nullptr true this void bool char short int unsigned long float double half float4 int2 uchar16 size_t auto
    const volatile constexpr static extern inline typedef using struct union enum class template typename
    namespace operator virtual friend public sizeof sizeof... alignof alignas(3) decltype static_cast<int>
    static_assert new delete if else for while do switch case default break; continue; return return; goto
    __device__ __global__ __shared__ __constant__ __syncthreads(); __syncwarp(); threadIdx.x __kernel __global
    __local __private __constant barrier(1); .x .xyzw .s0f .hi (int) (float*) (void) (int4) asm printf k
    __attribute__((packed)) __attribute__((aligned(0)))";

pub fn run(path: &Path, text: &str) -> bool {
    let (options, is_surveyed) =
        (Options { asks_compiler: false, ..Options::default() }, text.len().is_multiple_of(8));
    match (path.extension().is_some_and(|suffix| suffix == "cu"), is_surveyed) {
        (true, false) => cuda_to_opencl(path, text, &options).is_ok(),
        (true, true) => survey_cuda(path, text, &options).is_ok(),
        (false, false) => opencl_to_cuda(path, text, &options).is_ok(),
        (false, true) => survey_opencl(path, text, &options, &[]).is_ok(),
    }
}
