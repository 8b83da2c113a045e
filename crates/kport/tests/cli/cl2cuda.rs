//! `kport cl2cuda`: its files, its manifest and its refusals.

use serde_json::{Value, json};

use crate::{Folder, assert_holds};

fn run(source: &str, flags: &[&str]) -> (Folder, Option<i32>, String) {
    let folder = Folder::with("k.cl", source);
    let output = folder.kport("cl2cuda", &[&["k.cl"], flags].concat());
    (folder, output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn translate(source: &str, flags: &[&str]) -> String {
    let (folder, status, messages) = run(source, flags);
    assert_eq!(status, Some(0), "{messages}");
    folder.read("k.cu")
}

#[test]
fn the_output_keeps_comments_and_macros_and_has_only_the_helpers_that_it_uses() {
    let source = "#define WG 64
        // Doubles each value.
        kernel __attribute__((reqd_work_group_size(WG, 2, 1))) void twice(global float4 *v) {
            v[get_local_id(0)] *= 2;  // in place
        }";
    let cuda = translate(source, &[]);
    assert_holds(
        &cuda,
        &[
            "#ifndef WG\n#define WG 64",
            "// Doubles each value.\nextern \"C\" __global__ void __launch_bounds__(WG * 2 * 1) twice(float4 *v) {",
            "v[threadIdx.x] *= 2; // in place",
        ],
    );
    assert!(!cuda.contains("template") && !cuda.contains("#include"), "{cuda}");
}

#[test]
fn products_may_be_fused_unless_the_file_asks_otherwise() {
    let cases = [
        ("", "", true),
        ("", "volatile global float *p = v;", true),
        ("#pragma OPENCL FP_CONTRACT OFF", "", false),
        ("", "volatile float rounded = 1;", false),
        ("typedef double volatile rounded;", "", false),
    ];
    for (head, line, may_fuse) in cases {
        let source = format!("{head}\nkernel void k(global float *v) {{ {line} v[0] += v[1] * v[2]; }}");
        assert_eq!(translate(&source, &[]).contains("__fmul_rn"), !may_fuse, "{source}");
    }
}

#[test]
fn the_manifest_gives_images_samplers_and_the_offsets_of_local_parameters() {
    let source = "kernel void k(local int *a, image2d_t in, local float *b, sampler_t s, global float *out) {
        a[0] = b[0] = out[0] = read_imagef(in, s, (int2)0).x;
    }";
    let (folder, ..) = run(source, &["--manifest"]);
    let kernel = &serde_json::from_str::<Value>(&folder.read("k.json")).unwrap()["kernels"][0];
    let parameters = kernel["parameters"].as_array().unwrap().iter();
    let parameters: Vec<_> = parameters
        .map(|parameter| json!([parameter["name"], parameter["kind"], parameter["size"]]))
        .collect();
    assert_eq!(
        json!(parameters),
        json!([
            ["in", "image", 40],
            ["s", "sampler", 4],
            ["out", "buffer", null],
            ["b_offset", "shared-offset", 4]
        ])
    );
    assert_eq!(kernel["dynamic_shared"], true);
}

#[test]
fn a_kernel_whose_name_cuda_reserves_is_renamed_with_a_warning() {
    let (folder, _, messages) = run(
        "kernel void gamma(global int *o) {} kernel void new(global int *o) {} kernel void write() {}",
        &[],
    );
    assert_holds(
        &messages,
        &["`gamma`, so this kernel is called `gamma_`", "`new`, so this kernel is called `new_`"],
    );
    assert_holds(&folder.read("k.cu"), &["void gamma_(", "void new_(", "void write_("]);
}

#[test]
fn a_settable_macro_whose_name_cuda_reserves_is_renamed_with_a_warning() {
    let (_, _, messages) = run("kernel void k(global int *o) { *o = CU_COUNT; }", &["-DCU_COUNT=8"]);
    assert_holds(&messages, &["this macro is called `CU_COUNT_`"]);
}

#[test]
fn std_and_defines_choose_among_branches() {
    let source = "#if __OPENCL_C_VERSION__ >= 200 && WIDE\nkernel void wide() {}\n#else\nkernel void plain() {}\n#endif";
    assert_holds(&translate(source, &["-DWIDE"]), &["void plain("]);
    assert_holds(
        &translate(source, &["-DWIDE", "--std", "3.0"]),
        &["void wide(", "pass its value to kport cl2cuda"],
    );
}

#[test]
fn what_cannot_be_translated_is_refused_with_its_line_and_nothing_is_written() {
    for (statement, error) in [
        ("o[0] = f(3);", "`f` is recursive"),
        ("o[0] = (int4)(1, 2, 3).x;", "has 4 lanes, and this gives 3"),
        ("int4 v = 0; v.xx = 1;", "assigns to one lane twice"),
        ("int2 v = 0; o[0] = v.z;", "has no `.z`"),
        ("o[0] = ((int4)0 + (float4)0).x;", "does not apply to `int4` and `float4`"),
        ("int4 v = (int4)(uint4)0;", "cannot convert `uint4` to `int4`"),
        ("o[0] = abs(1.5f);", "no `abs` takes (float)"),
        ("o[0] = as_int(1L);", "no `as_int` takes (long)"),
        ("o[0] = get_global_idd(0);", "did you mean `get_global_id`"),
        ("o[0] = intel_sub_group_block_read(o);", "one vendor's extension"),
        ("queue_t queue = get_default_queue();", "device-side enqueue"),
        ("o[0] = o[1] && ({ o[2]++; });", "a statement expression cannot stand"),
        ("int a[2] = {1, 2, 3};", "beyond the end"),
        ("struct E {} e;", "an empty struct has no size"),
        ("struct B { int a : 3; } b;", "no bit-fields"),
        ("struct P { int a; }; P p;", "it needs `struct`"),
        ("o[0] = o[1] ?: 2;", "write `a ? a : b`"),
        ("switch (o[0]) { case 1 ... 3: break; }", "list each value"),
        ("o[0] = sub_group_ballot(1).x;", "an extension that kport lacks"),
        ("o[0] = sub_group_reduce_ad(1);", "did you mean `sub_group_reduce_add`"),
        ("struct __attribute__((packed)) { char c; int2 v; } s; s.v[o[0]] = 1;", "unaligned"),
        ("struct __attribute__((packed)) { char c; int2 v; } s[2]; s[o[0]++].v += 1;", "unaligned"),
        ("struct __attribute__((packed)) { char c; half h; } s; s.h = 1;", "unaligned"),
    ] {
        let source = format!(
            "int f(int n) {{ return n ? f(n - 1) : 0; }} kernel void k(global int *o) {{ {statement} }}"
        );
        let (folder, status, messages) = run(&source, &[]);
        assert_holds(&messages, &[error, "k.cl:1:"]);
        assert!(status == Some(1) && !folder.path("k.cu").exists());
    }
}

#[test]
fn keep_going_writes_the_other_kernels() {
    let cuda = translate("kernel void bad(pipe int p) {} kernel void good() {}", &["--keep-going"]);
    assert!(cuda.contains("void good(") && !cuda.contains("bad"), "{cuda}");
}

#[test]
fn a_macro_as_an_unroll_count_is_named_first_since_nvcc_does_not_expand_it() {
    let unrolled = |count: &str| format!("\n#pragma unroll {count}\nfor (int i = 0; i < 8; i++) o[i]++;");
    let loops = ["U", "2 * U", "4"].map(unrolled).concat();
    let cuda = translate(&format!("#define U 2\nkernel void k(global int *o) {{ {loops} }}"), &[]);
    assert_holds(
        &cuda,
        &[
            "enum { unroll_count = U };\n#pragma unroll unroll_count\n",
            "#pragma unroll unroll_count_2\n",
            "#pragma unroll 4\n",
        ],
    );
}

#[test]
fn a_field_is_renamed_only_if_it_would_hide_a_name_that_its_struct_uses() {
    let source = "typedef struct { float t; } ray;
        typedef struct { ray ray, shadow; float2 float2; } Hit;
        typedef struct { int ray; } Count;
        kernel void k(global Hit *h, global Count *c) { c->ray = h->ray.t; }";
    assert_holds(&translate(source, &[]), &["ray ray_2;", "float2 float2_2;", "int ray;", "h->ray_2.t"]);
}

#[test]
fn more_local_memory_than_cuda_builds_is_warned_of() {
    let messages = |floats| {
        run(&format!("kernel void k(global float *o) {{ local float t[{floats}]; *o = t[1]; }}"), &[]).2
    };
    assert_holds(&messages(12289), &["warning", "49156 bytes", "k.cl:1"]);
    assert!(!messages(12288).contains("warning"));
}

#[test]
fn a_header_named_in_another_case_is_suggested() {
    let folder = Folder::with("k.cl", "#include \"util.h\"").and("Util.h", "");
    let messages = String::from_utf8(folder.kport("cl2cuda", &["k.cl"]).stderr).unwrap();
    assert_holds(&messages, &["cannot find `util.h`", "did you mean `Util.h`?"]);
}

/// A round trip accepts each of these, and nvcc or a GPU does not.
#[test]
fn the_output_avoids_what_only_cuda_rejects() {
    let source = "typedef struct __attribute__((packed)) { char c; int4 v; } Packed;
        typedef struct { int a, b; } Pair;
        constant int small[4] = {1}, large[20000] = {2};
        kernel void k(global Packed *p, global uint *o, int n) {
            p->v.xy = n;
            p->v += n;
            bool flag = n;
            flag--;
            switch (o[0]) { case -1: o[1] = small[n] + large[n] + flag; }
            o[2] = (size_t)&((Pair *)0)->b;
            printf(\"%d\", n);
        }";
    let cuda = translate(source, &[]);
    assert_holds(
        &cuda,
        &[
            "#include <stdio.h>",
            "p->v.y = ",
            "p->v = p->v + n",
            "case (unsigned)-1:",
            "((Pair *)0)->b",
            "__constant__ const int small",
            "__device__ const int large",
        ],
    );
    assert!(!cuda.contains("&p->v") && !cuda.contains("flag--"), "{cuda}");
}
