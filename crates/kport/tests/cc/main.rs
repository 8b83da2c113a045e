//! `kport cc` as a user meets it: programs are built and run.

mod building;
mod drivers;
mod errors;
mod files;
#[path = "../support/folder.rs"]
mod folder;
mod host_view;
mod language;
mod layouts;
mod native;
mod running;
mod runtime;
mod semantics;

use folder::{Folder, PLATFORMS};

/// Ends a test that has no device, and says so.
macro_rules! require_device {
    () => {
        if crate::PLATFORMS.is_empty() {
            assert!(std::env::var_os("KPORT_REQUIRE_OPENCL").is_none(), "there is no OpenCL device");
            return eprintln!("skipped: there is no OpenCL device");
        }
    };
}
use require_device;

const SAXPY: &str = r#"#include <cstdio>
__global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }
int main() {
    float *data, host[4] = {1, 2, 10, 20};
    cudaMalloc(&data, sizeof host);
    cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
    saxpy<<<1, 2>>>(3, data, data + 2);
    cudaError_t status = cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
    printf("%g %g %s\n", host[2], host[3], cudaGetErrorName(status));
}
"#;

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
