//! Run wherever there is a GPU.

use crate::harness::*;

fn gpus(api: &str) -> Vec<Lab> {
    let found = devices().iter().filter(|device| device["kind"] == "gpu" && device["api"] == api);
    let labs: Vec<_> = found.map(|device| Lab::on(device["id"].as_str().unwrap())).collect();
    if labs.is_empty() {
        eprintln!("skipped: no GPU under {api}");
    }
    labs
}

#[test]
fn each_fault_of_an_opencl_kernel_gets_its_status_under_both_apis() {
    for lab in gpus("opencl").into_iter().chain(gpus("cuda")) {
        lab.write("faulty.cl", example("faulty.cl"));
        assert_faults_are_told_apart(&lab, "faulty.cl");
    }
}

#[test]
fn each_fault_gets_its_status_under_cuda() {
    for lab in gpus("cuda") {
        let source = example("faulty.cl").replace("__global ", "").replace("__kernel", "__global__");
        lab.write("faulty.cu", source.replace("get_global_id(0)", "blockIdx.x * blockDim.x + threadIdx.x"));
        assert_faults_are_told_apart(&lab, "faulty.cu");
    }
}

#[test]
fn a_template_kernel_with_dynamic_shared_memory_is_tuned_in_a_file_with_host_code() {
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
    for lab in gpus("cuda") {
        lab.write("k.cu", source);
        assert_eq!(column(&lab.search("k.cu --cold-cache"), "/status"), ["ok wrong"; 4].join(" "));
    }
}
