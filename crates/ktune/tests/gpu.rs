//! Each test runs on every GPU that suits it, and is reported as skipped where there is none.

#[allow(dead_code, unused_imports, unused_macros)]
#[path = "tuning/harness.rs"]
mod harness;

use harness::*;
use libtest_mimic::{Arguments, Trial};

/// A test's name, the APIs that it runs under, and the test.
type Test = (&'static str, &'static [&'static str], fn(Lab));

const TESTS: [Test; 3] = [
    ("each fault of an OpenCL kernel gets its status", &["opencl", "cuda"], opencl_faults),
    ("each fault of a CUDA kernel gets its status", &["cuda"], cuda_faults),
    (
        "a template with dynamic shared memory is tuned in a file with host code",
        &["cuda"],
        template_beside_host_code,
    ),
];

fn main() {
    let mut trials = Vec::new();
    for (name, apis, test) in TESTS {
        for api in apis {
            let gpus = devices().iter().filter(|device| device["kind"] == "gpu" && device["api"] == *api);
            let ids = Vec::from_iter(gpus.map(|device| device["id"].as_str().unwrap()));
            let is_skipped = ids.is_empty();
            let run = move || {
                assert!(!is_skipped, "there is no GPU");
                ids.into_iter().map(Lab::on).for_each(test);
                Ok(())
            };
            trials.push(Trial::test(format!("{name}, under {api}"), run).with_ignored_flag(is_skipped));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn opencl_faults(lab: Lab) {
    lab.write("faulty.cl", example("faulty.cl"));
    assert_faults_are_told_apart(&lab, "faulty.cl");
}

fn cuda_faults(lab: Lab) {
    let source = example("faulty.cl").replace("__global ", "").replace("__kernel", "__global__");
    lab.write("faulty.cu", source.replace("get_global_id(0)", "blockIdx.x * blockDim.x + threadIdx.x"));
    assert_faults_are_told_apart(&lab, "faulty.cu");
}

fn template_beside_host_code(lab: Lab) {
    let source = r#"/* ktune
        kernel = "demo::scale<float, BLOCK>"
        size = { n = 65536 }
        params = { BLOCK = [64, 256], SHARED = [1024, 65536], SKEW = [0, 1] }
        launch = { grid = ["n // BLOCK"], block = ["BLOCK"], shared = "SHARED" }
        [args]
        out = { len = "n", output = true }
        in = { len = "n" }
        factor = [2, 0.5]
        */
        #include <cstdio>
        #include <stdint.h>
        #include <cuda_runtime.h>
        struct Factor { uint8_t whole; double part; };
        namespace demo {
        template <typename T, int N> __global__ void scale(T *out, const T *in, Factor factor) {
            extern __shared__ float tile[];
            const int i = blockIdx.x * N + threadIdx.x;
            tile[N - 1 - threadIdx.x] = in[i];
            __syncthreads();
            out[i] = tile[N - 1 - threadIdx.x] * (factor.whole + factor.part) + (SKEW && i == 9) + N * 1e-9f;
        }
        }
        int main() { demo::scale<float, 64><<<1, 64>>>(nullptr, nullptr, {}); std::puts("done"); }"#;
    lab.write("k.cu", source);
    assert_eq!(column(&lab.search("k.cu --cold-cache"), "/status"), ["ok wrong"; 4].join(" "));
}
