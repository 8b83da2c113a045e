//! What a translation keeps of its source, and what it tells the host.

use serde_json::{Value, json};

use crate::{Folder, assert_holds, translate};

#[test]
fn comments_names_and_constants_survive_and_host_code_does_not() {
    let source = "// Licence.\n\n#include <vector>\n#define TILE 0x10 // per block\ntypedef float real;\n\
                  std::vector<int> host() { throw [] { return; }; }\n\
                  // Scales.\n__global__ void scale(real *data) {\n    __shared__ real tile[TILE + 1];\n\n\
                  /* stage */\n    tile[threadIdx.x] = 2.50f; // why\n    data[0] = tile[threadIdx.x];\n}";
    let output = translate(source, &[]);
    let kept = [
        "// Licence.",
        "// per block\n#ifndef TILE\n#define TILE 0x10",
        "// Scales.\n__kernel void scale(__global real *data)",
    ];
    assert_holds(&output, &kept);
    assert_holds(&output, &["__local real tile[TILE + 1];\n\n    /* stage */", "= 2.50f; // why"]);
    assert!(!output.contains("host") && !output.contains("kp_") && !output.contains("#error"));
}

#[test]
fn comments_stay_with_their_parameters() {
    let output =
        translate("__global__ void k(int *out /* result */,\n// how many\nint n) { *out = n; }", &[]);
    assert_holds(&output, &["__global int *out, /* result */\n    int n // how many\n) {"]);
}

#[test]
fn a_macro_whose_value_was_used_is_guarded() {
    let source = "#define A 1\n#define B 2\n#define C 3\n#define FREE 4\ntemplate <int N> __device__ int f() { return N; }\n\
                  __global__ void k(int *a) {\n#if A\n*a = f<B>() + FREE;\n#endif\n#ifdef EXTRA\n++*a;\n#endif\nif constexpr (C > 1) ++*a; }";
    let output = translate(source, &[]);
    assert_holds(
        &output,
        &[
            "defined(A) && A != 1\n#error",
            "defined(B) && B != 2\n#error",
            "C != 3\n#error",
            "#ifdef EXTRA\n#error",
        ],
    );
    assert!(!output.contains("defined(FREE)"));
}

#[test]
fn a_settable_macro_keeps_its_name_or_is_renamed_with_a_warning() {
    let source = "#ifndef HALF_WARP\n#define HALF_WARP 16\n#endif\n#ifndef CL_TILE\n#define CL_TILE 4\n#endif\n#define HALF_MAX 2\n\
                  __global__ void k(int *a) { *a = HALF_WARP + CL_TILE + HALF_MAX + step; }";
    let folder = Folder::with("k.cu", source);
    let warnings = folder.succeeds(&["k.cu", "-Dstep=3"]);
    assert_holds(&warnings, &["k.cu:5", "is called `CL_TILE_`", "is called `step_`"]);
    assert!(!warnings.contains("HALF_"), "{warnings}");
    assert_holds(&folder.read("k.cl"), &["HALF_WARP + CL_TILE_ + HALF_MAX_ + step_"]);
}

#[test]
fn an_expression_in_the_spec_gives_its_first_value() {
    let spec = "/* ktune\n[params]\nU = \"range(2 * 3, 33)\"\n*/";
    assert_holds(
        &translate(format!("{spec}\n__global__ void k(int *a) {{ *a = U; }}"), &[]),
        &["#define U 6"],
    );
}

#[test]
fn the_spec_gives_defaults_and_follows_the_kernel_to_its_new_name() {
    let spec = "kernel = \"sim::step<U>\"\n[params]\nU = [3, 4]\nW = [8]\n";
    let kernel = "namespace sim { template <int N> __global__ void step(int *a) { *a = N * W; } }";
    let embedded = translate(format!("/* ktune\n{spec}*/\n{kernel}"), &["-DW=9"]);
    assert!(embedded.starts_with("/* ktune\nkernel = \"step_\"\n[params]"));
    assert_holds(&embedded, &["#ifndef W\n#define W 9", "U != 3", "void step_("]);
    let folder = Folder::with("k.cu", kernel).and("k.toml", spec);
    folder.succeeds(&["k.cu", "-DW=9"]);
    assert_eq!(folder.read("k.cl"), embedded);
}

#[test]
fn template_kernels_come_from_launches_instantiations_and_the_flag() {
    let source = "template <class T, int N> __global__ void fill(T *a) { *a = N; }\n\
                  template __global__ void fill<int, 1>(int *);\n\
                  template <class T> void launch(T *a, cudaStream_t s) { CHECK(oops(s)); fill<T, 2><<<1, 1, 0, s>>>(a); }\n\
                  template <class T> struct Host { T *a; void run() { fill<T, 3><<<1, 1>>>(a); } };\n\
                  template struct Host<short>;\n\
                  int main() { double *d; std::cout << 1; launch(d, 0); }";
    let output = translate(source, &["--instantiate", "fill<float, 2 * 2>"]);
    assert_holds(
        &output,
        &["void fill_int_1(", "void fill_double_2(", "void fill_short_3(", "void fill_float_4("],
    );
    assert_eq!(output.matches("__kernel").count(), 4);
}

#[test]
fn the_manifest_lists_extra_parameters_last() {
    let source = "__constant__ short gains[2] = {1, 2};\n__constant__ int fixed[1] = {5};\n__device__ int counter;\n\
                  void set(short *from) { cudaMemcpyToSymbol(gains, from, 4); }\n\
                  __global__ void __launch_bounds__(64) k(double *a, bool flag, size_t n) {\n\
                  extern __shared__ int tile[]; if (threadIdx.x) return; __syncthreads();\n\
                  a[n] = tile[flag] + gains[n] + fixed[0] + counter++; }";
    let folder = Folder::with("k.cu", source);
    folder.succeeds(&["k.cu", "--manifest"]);
    let kernel = &serde_json::from_str::<Value>(&folder.read("k.json")).unwrap()["kernels"][0];
    let parameters = json!([
        { "name": "a", "kind": "buffer", "type": "__global double *" },
        { "name": "flag", "kind": "value", "type": "uchar", "size": 1 },
        { "name": "n", "kind": "value", "type": "ulong", "size": 8 },
        { "name": "kp_dynamic_shared", "kind": "dynamic-shared", "type": "__local uint4 *" },
        { "name": "gains", "kind": "symbol", "type": "__constant short *", "size": 4, "initial": "01000200" },
        { "name": "counter", "kind": "symbol", "type": "__global int *", "size": 4 },
    ]);
    assert_eq!(kernel["parameters"], parameters);
    assert_eq!(
        [&kernel["max_threads"], &kernel["extensions"], &kernel["needs"]],
        [&json!(64), &json!(["cl_khr_fp64"]), &json!(["divergent-barriers"])]
    );
}

#[test]
fn barriers_that_all_threads_reach_need_no_state_machine() {
    let source = "__global__ void k(int *a, int n) { int i = threadIdx.x; a[i] = 0;\n\
                  if (blockIdx.x > n) return; for (i = 0; i < n; ++i) { if (threadIdx.x < i) a[i]++; __syncthreads(); } }";
    assert!(!translate(source, &[]).contains("kp_schedule"));
    assert!(translate(source.replace("i = 0; i < n", "; i < n"), &[]).contains("kp_schedule"));
}

#[test]
fn a_name_in_its_own_initializer_is_the_new_variable() {
    let kernel =
        |value| format!("__global__ void k(double *p, int *o) {{ {{ int *p = {value}; *p = 1; }} }}");
    assert_holds(&translate(kernel("o + sizeof(*p)"), &[]), &["o + sizeof(int)"]);
    assert_holds(&Folder::with("k.cu", kernel("(int *)&p")).fails(&["k.cu"]), &["its own initializer"]);
}

#[test]
fn other_ptx_is_for_nvidia_alone() {
    let folder =
        Folder::with("k.cu", "__global__ void k(int *a) { asm(\"mov.u32 %0, %%smid;\" : \"=r\"(*a)); }");
    assert_holds(&folder.succeeds(&["k.cu"]), &["warning", "NVIDIA's driver alone"]);
    assert_holds(
        &folder.read("k.cl"),
        &["#ifdef __NV_CL_C_VERSION\n    asm(\"mov.u32 %0, %%smid;\"", "#else\n#error"],
    );
}

#[test]
fn a_literal_beyond_floats_range_cannot_build_without_doubles() {
    let output = translate("__global__ void k(float *a) { *a = *a * 1e40 * 0.5 * 1e-50 + 1e-40f; }", &[]);
    assert_holds(&output, &["* (double)1e40 * 0.5 * (double)1e-50 + 1e-40f"]);
}
