//! `cuda2cl --target` leaves in one driver's code, and nothing of another's. The conformance tests run the results.

use crate::{Folder, assert_holds, translate};

/// It has a warp operation that only some threads reach, and forms that each CPU driver needs help with.
const KERNEL: &str = "__global__ void k(float *y, const float *x, int n) {
    __shared__ float tile[64];
    float sum = 0;
    for (short j = 0; j < n; ++j) sum += x[j];
    tile[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < 32) y[threadIdx.x] = __shfl_down_sync(~0u, tile[63 - threadIdx.x], 1);
}";

#[test]
fn each_target_has_its_own_code_alone() {
    let marks = ["__NV_CL_C_VERSION", "shfl.sync", "kp_words", "cl_intel", "POCL"];
    for (target, expected) in [
        ("any", [true, true, true, true, true]),
        ("nvidia", [false, true, false, false, false]),
        ("amd", [false, false, true, false, false]),
        ("intel-gpu", [false, false, true, false, false]),
        ("intel-cpu", [false, false, true, true, false]),
        ("pocl", [false, false, true, false, true]),
    ] {
        let output = translate(KERNEL, &["--target", target]);
        assert_eq!(marks.map(|mark| output.contains(mark)), expected, "{target}:\n{output}");
        assert_eq!(output.matches("__kernel").count(), if target == "any" { 2 } else { 1 });
    }
}

#[test]
fn ptx_is_refused_for_a_target_that_lacks_it() {
    let folder = Folder::with("k.cu", "__global__ void k() {\nasm volatile(\"pmevent.mask 1;\"); }");
    folder.succeeds(&["k.cu", "--target", "nvidia"]);
    assert!(!folder.read("k.cl").contains("#error"));
    assert_holds(&folder.fails(&["k.cu", "--target", "amd"]), &["pmevent.mask", "not `amd`", "k.cu:2"]);
    assert_holds(&folder.ends_with(2, &["k.cu", "--target", "intel"]), &["intel-gpu, intel-cpu"]);
}

#[test]
fn only_a_real_swap_counts_as_a_lock() {
    let spin = |call: &str| {
        let own = "__device__ int atomicExchangeRate(int *a, int b) { return *a * b; }";
        translate(format!("{own} __global__ void k(int *a) {{ while ({call}(a, 1)) {{}} }}"), &[])
    };
    let is_scalar =
        ["atomicExch", "atomicExch_block", "atomicExchangeRate"].map(|call| spin(call).contains("hint(1)"));
    assert_eq!(is_scalar, [true, true, false]);
}
