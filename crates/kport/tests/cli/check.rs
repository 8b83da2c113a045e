//! `kport check`: each rule on code that breaks it, and on the nearest code that does not.

use serde_json::{Value, json};

use crate::{Folder, assert_holds};

fn profile(platform: &str) -> String {
    let device = json!({
        "id": "opencl:0", "api": "opencl", "name": "Small", "kind": "gpu", "platform": platform, "version": "OpenCL 1.2 test",
        "extensions": ["cl_khr_int64_base_atomics"], "local_mem_size": 4096, "max_work_group_size": 256,
        "max_work_item_sizes": [256, 256, 4],
    });
    json!({ "devices": [device] }).to_string()
}

fn run(name: &str, source: &str, flags: &str) -> (Option<i32>, String) {
    let folder = Folder::with(name, source)
        .and("small.json", profile("Other"))
        .and("nvidia.json", profile("NVIDIA CUDA"))
        .and("new.json", profile("Other").replace("1.2", "3.1"));
    let output =
        folder.kport("check", &[name].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>());
    (
        output.status.code(),
        String::from_utf8(if output.stdout.is_empty() { output.stderr } else { output.stdout }).unwrap(),
    )
}

/// Each finding as `severity rule line`.
fn findings(name: &str, source: &str, flags: &str) -> String {
    let (status, text) = run(name, source, &format!("{flags} --json"));
    let report: Value = serde_json::from_str(&text).expect(&text);
    let findings = report["findings"].as_array().unwrap().iter();
    let findings: Vec<_> = findings
        .map(|finding| {
            format!("{} {} {}", finding["severity"], finding["rule"], finding["line"]).replace('"', "")
        })
        .collect();
    assert_eq!(status, Some(findings.iter().any(|finding| finding.starts_with("error")).into()));
    findings.join(", ")
}

/// The body is on line 3.
fn opencl(body: &str, flags: &str) -> String {
    let before = "int first(int *p) { return *p; } int down(int n) { return n ? down(n - 1) : 0; }";
    findings(
        "k.cl",
        &format!(
            "{before}\nkernel void k(global int *o, global float4 *v) {{ int t = get_local_id(0);\n{body}\n}}"
        ),
        flags,
    )
}

fn cuda(body: &str, flags: &str) -> String {
    findings("k.cu", &format!("__global__ void k(int *o) {{\nint t = threadIdx.x;\n{body}\n}}"), flags)
}

#[test]
fn version() {
    assert_eq!(opencl("printf(\"%d\", t);", "--std 1.1"), "error version 3");
    assert_eq!(opencl("printf(\"%d\", t);", "--std 1.2"), "");
    assert_eq!(opencl("o[t] = v[t].xyz.x + length(v[t].xyz);", "--std 1.0"), "error version 3");
    assert_eq!(opencl("o[t] = work_group_reduce_add(t);", "--std 3.0"), "warning version 3");
    assert_eq!(opencl("o[t] = work_group_reduce_add(t);", "--std 2.0"), "");
    assert_eq!(opencl("o[t] = ctz(t);", "--profile new.json"), "");
    let helper = "static int one(void) { return 1; }\nkernel void k(global int *o) { *o = one(); }";
    assert_eq!(["--std 1.1", "--std 1.2"].map(|std| findings("k.cl", helper, std)), ["error version 1", ""]);
    assert_eq!(opencl("o[t] = first(o);", ""), "error version 3");
    let with_scale = |declaration| {
        findings(
            "k.cl",
            &format!("{declaration} SCALE = 3;\nkernel void k(global int *o) {{ *o *= SCALE; }}"),
            "",
        )
    };
    assert_eq!(
        ["const int", "constant int", "constant const float"].map(with_scale),
        ["error version 1", "", ""]
    );
    let sampled = "const sampler_t S = CLK_FILTER_NEAREST;\n\
        kernel void k(read_only image2d_t i, global float4 *o) { const int n = 2; *o = read_imagef(i, S, (int2)n); }";
    assert_eq!(findings("k.cl", sampled, ""), "");
    assert_eq!(opencl("o[t] = first(&t); atomic_inc((volatile global int *)o);", ""), "");
    assert_eq!(opencl("#if __OPENCL_C_VERSION__ >= 200\no[t] = ctz(t);\n#endif", ""), "");
}

#[test]
fn lanes_named_as_colours_need_version_3() {
    assert_eq!(opencl("v[t].rg = v[t].ab;", "--std 2.0"), "error version 3");
    assert_eq!(opencl("v[t].rg = v[t].ab;", "--std 3.0"), "");
    assert_eq!(opencl("struct { int r; } c = { t }; v[t].xy = v[t].even + c.r;", ""), "");
    let helper = "float red(float4 v) { return v.r; }\nkernel void k(global float4 *v) { v->x = red(*v); }";
    assert_eq!(findings("k.cl", helper, ""), "error version 1");
}

#[test]
fn newer_types_macros_and_storage() {
    for (body, without, with) in [
        ("barrier(CLK_IMAGE_MEM_FENCE);", "1.2", "2.0"),
        ("o[t] = CLK_sRGBA;", "1.2", "2.0"),
        ("o[t] = CLK_ADDRESS_MIRRORED_REPEAT;", "1.0", "1.1"),
        ("o[t] = clamp(t, 1, 2);", "1.0", "1.1"),
        ("global atomic_int *counter = 0;", "1.2", "2.0"),
        ("static constant int table[2] = {1, 2}; o[t] = table[t];", "1.2", "2.0"),
    ] {
        assert_eq!(opencl(body, &format!("--std {without}")), "error version 3", "{body}");
        assert_eq!(opencl(body, &format!("--std {with}")), "", "{body}");
    }
    assert_eq!(
        opencl("int atomic_flag = t; v[t] = clamp(v[t], 0.f, 1.f) + atomic_flag * 2;", "--std 1.0"),
        ""
    );
}

#[test]
fn c11_atomics_name_what_is_optional() {
    let add = |ty: &str, order: &str, std: &str| {
        let call = format!("atomic_fetch_add_explicit((global atomic_{ty} *)o, 1, memory_order_{order});");
        opencl(&call, &format!("--std {std}"))
    };
    assert_eq!(add("int", "seq_cst", "3.0"), "warning version 3");
    assert_eq!([add("int", "seq_cst", "2.0"), add("int", "relaxed", "3.0")], ["", ""]);
    assert_eq!([add("long", "relaxed", "2.0"), add("float", "relaxed", "2.0")], ["note extension 3"; 2]);
    assert_eq!(add("int", "relaxed", "1.2"), "error version 3");
}

#[test]
fn valid_code_that_kport_cannot_read_is_a_warning_that_says_what_went_unchecked() {
    for body in [
        "o[t] = dot((char4)1, (char4)2);",
        "v[t] = read_imagef(i, s, (float2)0, 1.f);",
        "struct { struct P { int x, y; } p; } a = {{1, 2}}, b = {.p = a.p, .p.y = 7};",
    ] {
        let source = format!(
            "kernel void k(global int *o, global float4 *v, image2d_t i, sampler_t s, int t) {{ {body} }}"
        );
        let (status, text) = run("k.cl", &source, "--std 3.0");
        assert_eq!(status, Some(0), "{text}");
        assert_holds(&text, &["warning[untranslatable]", "the rest of the kernel was not checked"]);
    }
}

#[test]
fn a_named_c_file_of_kernels_is_read_as_opencl() {
    let kernel = "kernel void k(global int *o) { *o = ctz(*o); }";
    assert_eq!(findings("k.c", kernel, ""), "error version 1");
    assert_eq!(findings("k.c", &format!("const char *code = QUOTE(\n{kernel});"), ""), "");
}

#[test]
fn extension() {
    let small = "--profile small.json";
    assert_eq!(opencl("double d = t; o[t] = d;", small), "error extension 3");
    assert_eq!(opencl("double d = t; o[t] = d;", ""), "note extension 3");
    assert_eq!(opencl("o[t] = t * 0.5;", small), "");
    assert_eq!(opencl("#ifdef cl_khr_fp64\ndouble d = t;\n#endif", small), "");
    assert_eq!(opencl("atom_max((global long *)o, 1L);", small), "error extension 3");
    assert_eq!(opencl("atom_add((global long *)o, 1L);", small), "");
    assert_eq!(opencl("o[t] = sub_group_reduce_add(t);", small), "error extension 3");
    let write = "kernel void k(write_only image3d_t i) { write_imagef(i, (int4)0, (float4)0); }";
    assert_eq!(findings("k.cl", write, small), "error extension 1");
    assert_eq!(findings("k.cl", &write.replace("3d", "2d").replace("int4", "int2"), small), "");
    assert_eq!(cuda("o[t] = sqrt((double)t);", small), "error extension 1");
}

#[test]
fn missing_pragma() {
    assert_eq!(opencl("double d = t;", "--std 1.1"), "error missing-pragma 3, note extension 3");
    assert_eq!(opencl("double d = t;", "--std 1.2"), "note extension 3");
    assert_eq!(opencl("half h = t; o[t] = h;", ""), "error missing-pragma 3, note extension 3");
    assert_eq!(opencl("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nhalf h = t;", ""), "note extension 4");
    assert_eq!(
        opencl("#pragma OPENCL EXTENSION all : disable\nhalf h = t;", ""),
        "error missing-pragma 4, note extension 4"
    );
    let (on, off) = (
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n",
        "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n",
    );
    assert_eq!(opencl(&format!("{on}{off}half h = t;"), ""), "error missing-pragma 5, note extension 5");
    assert_eq!(opencl(&format!("half h = t;\n{on}"), ""), "error missing-pragma 3, note extension 3");
    assert_eq!(opencl(&format!("{off}{on}half h = t;\n{off}"), ""), "note extension 5");
    assert_eq!(opencl("global half *h = (global half *)o; o[t] = vload_half(0, &h[t]);", ""), "");
}

#[test]
fn local_memory() {
    assert_eq!(opencl("local int s[1025]; s[t] = 1;", "--profile small.json"), "error local-memory 2");
    assert_eq!(opencl("local int s[1024]; s[t] = 1;", "--profile small.json"), "");
    assert_eq!(opencl("local int s[9000]; s[t] = 1;", ""), "warning local-memory 2");
    assert_eq!(cuda("__shared__ int s[1025]; s[t] = 1;", "--profile small.json"), "error local-memory 1");
}

#[test]
fn work_group_size() {
    let check = |size| {
        findings(
            "k.cl",
            &format!("kernel __attribute__((reqd_work_group_size({size}))) void k() {{}}"),
            "--profile small.json",
        )
    };
    assert_eq!(
        ["32, 16, 1", "1, 1, 8", "16, 4, 4"].map(check),
        ["error work-group-size 1", "error work-group-size 1", ""]
    );
}

#[test]
fn divergent_barrier() {
    assert_eq!(
        opencl("if (t > 9) return;\nbarrier(CLK_LOCAL_MEM_FENCE);", ""),
        "warning divergent-barrier 4"
    );
    assert_eq!(opencl("if (get_group_id(0) > 9) return;\nbarrier(CLK_LOCAL_MEM_FENCE);", ""), "");
    assert_eq!(
        opencl("for (int i = t; i < 99; i += 32) barrier(CLK_LOCAL_MEM_FENCE);", ""),
        "warning divergent-barrier 3"
    );
    assert_eq!(
        cuda("if (t > 9) return;\n__syncthreads();", "--profile nvidia.json"),
        "warning divergent-barrier 4"
    );
    assert_eq!(
        cuda("if (t < 32) { __syncwarp(); o[t] = __shfl_down_sync(~0u, t, 1); }", "--profile nvidia.json"),
        ""
    );
    assert_eq!(cuda("if (t > 9) o[t] = 1;\n__syncthreads();", ""), "");
}

#[test]
fn lock_step() {
    let steps = |between| {
        format!("local int s[64]; if (t < 32) s[t] += s[t + 32]; {between}\nif (t < 16) s[t] += s[t + 16];")
    };
    assert_eq!(opencl(&steps(""), ""), "warning lock-step 4");
    assert_eq!(opencl(&steps("barrier(CLK_LOCAL_MEM_FENCE);"), ""), "");
    let halving = |wait| {
        format!("__shared__ int s[64]; for (int d = 16; d; d /= 2) {{ if (t < d) s[t] += s[t + d]; {wait} }}")
    };
    assert_eq!(cuda(&halving(""), ""), "note emulated 1, warning lock-step 3");
    assert_eq!(cuda(&halving("__syncthreads();"), ""), "");
}

/// The translation adds meetings just where `check` warns, so these kernels keep their speed.
#[test]
fn lock_step_is_not_suspected_of_synchronised_kernels() {
    let kernels = [
        // Reductions: interleaved, and over a length that only the launch knows.
        "for (int d = 1; d < blockDim.x; d *= 2) { if (t % (2 * d) == 0) s[t] += s[t + d]; __syncthreads(); }",
        "for (int d = o[0] / 2; d > 0; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); }",
        "for (int d = 16; d > 0; d /= 2) { int x = s[t ^ d]; __syncwarp(); s[t] += x; __syncwarp(); }",
        // A bitonic sort.
        "for (int k = 2; k <= blockDim.x; k *= 2) for (int j = k / 2; j > 0; j /= 2) { int p = t ^ j; \
         if (p > t && (s[t] > s[p]) == !(t & k)) { int x = s[t]; s[t] = s[p]; s[p] = x; } __syncthreads(); }",
        // Scans: up a tree, and between two buffers.
        "for (int n = blockDim.x, d = 1; n > 0; n /= 2, d *= 2) { __syncthreads(); \
         if (t < n) s[d * (2 * t + 2) - 1] += s[d * (2 * t + 1) - 1]; }",
        "int *a = s, *b = s + blockDim.x; for (int d = 1; d < blockDim.x; d *= 2) { \
         b[t] = a[t] + (t >= d ? a[t - d] : 0); __syncthreads(); int *c = a; a = b; b = c; }",
        // Histograms: with atomics, and with counters for each thread.
        "s[t] = 0; __syncthreads(); atomicAdd(s + (o[t] & 255), 1); __syncthreads(); o[t] = s[t];",
        "for (int i = t; i < 9999; i += blockDim.x) s[(o[i] & 15) * blockDim.x + t]++;",
        "for (int i = t; i < 9999; i += blockDim.x) s[t * 16 + (o[i] & 15)]++;",
        "int *own = s + 8 * t; own[o[t]] = 1; o[t] = own[o[t + 1]];",
        // Tiles: of a matrix product, with a halo, and with rows narrower than the guessed block.
        "__shared__ int a[16][16]; int y = threadIdx.y, sum = 0; for (int i = 0; i < o[0]; i++) { a[y][t] = o[i + t]; \
         __syncthreads(); for (int k = 0; k < 16; k++) sum += a[y][k] * a[k][t]; __syncthreads(); } o[t] = sum;",
        "int at = (threadIdx.y + 1) * 10 + t + 1; s[at] = o[t]; if (t == 0) s[at - 1] = 0; if (t == 7) s[at + 1] = 0;",
        "s[8 * threadIdx.y + t] += 1;",
        "s[t] += o[threadIdx.y];",
        // Global memory: a scatter, and a kernel for one thread.
        "o[o[t + 999]] += 1; o[o[t + 999]] *= 2;",
        "o += 16 * threadIdx.y + t; o[0] += 1; o[8] += 1;",
        "o[0] = o[1]; o[2] = o[0];",
    ];
    for kernel in kernels {
        let found = cuda(&format!("extern __shared__ int s[]; {kernel}"), "");
        assert!(!found.contains("lock-step"), "{kernel}");
    }
}

#[test]
fn lock_step_is_found_through_helpers_and_guards() {
    for (name, source, count) in [
        ("nested", include_str!("../../../../tests/conformance/faults/code_warp_tail_in_step.cu"), 1),
        ("forms", include_str!("../../../../tests/conformance/faults/code_warp_in_step_forms.cu"), 9),
    ] {
        assert_eq!(findings("k.cu", source, "").matches("lock-step").count(), count, "{name}");
    }
}

#[test]
fn lock_step_is_found_where_a_first_guess_at_the_launch_misses_it() {
    let steps = "if (t < 16) s[t] += s[t + 16]; if (t < 8) s[t] += s[t + 8];";
    let kernels = [
        format!("if (o[0] == 77 && blockIdx.x == 9) {{ {steps} }}"),
        format!("switch (o[0]) {{ case 64: {steps} }}"),
        format!("for (int i = 0; i < 1000; i++) {{ if (i == 999) {{ {steps} }} __syncthreads(); }}"),
        format!("switch (o[0] % 3) {{ case 0: if (blockIdx.x & 1) break; {steps} }}"),
        "int x = 0; if (!(o[7] & 1)) x = s[t ^ 1]; if (o[99] & 2) s[t] = x;".into(),
        format!("if (blockIdx.x == 9) {{ if (t < 32) return; t %= 32; {steps} }}"),
        format!("if (t / 32 == 5) {{ t %= 32; {steps} }}"),
        "__shared__ int a[8][4]; a[threadIdx.y][t] = t; o[t] = a[7 - threadIdx.y][t];".into(),
        "__shared__ int *p; if (t == 0) p = s; __syncthreads(); p[t] = t; o[t] = p[t ^ 1];".into(),
        "((char *)s)[t] = t; if (t < 8) o[t] = s[t];".into(),
        "if (t == 0) s[0] = 0; atomicAdd(s, 1);".into(),
    ];
    for kernel in kernels {
        let found = cuda(&format!("extern __shared__ int s[]; {kernel}"), "");
        assert!(found.contains("warning lock-step 3"), "{kernel}");
    }
}

#[test]
fn nvidia_only() {
    assert_eq!(opencl("o[t] = down(t);", ""), "error nvidia-only 1");
    assert_eq!(opencl("o[t] = down(t);", "--profile nvidia.json"), "");
    assert_eq!(opencl("asm(\"membar.gl;\");", ""), "error nvidia-only 3");
    assert_eq!(opencl("#ifdef __NV_CL_C_VERSION\nasm(\"membar.gl;\");\n#endif", ""), "");
    assert_eq!(
        cuda("asm volatile(\"discard.global.L2 [%0], 128;\" :: \"l\"(o));", ""),
        "error nvidia-only 3"
    );
}

#[test]
fn nonstandard() {
    for wrong in [
        "v[t] *= 0.5;",
        "o[t] = max(t, 1u);",
        "o[t] = fmax(v[t].x, 0.0);",
        "if (t) { local int s; s = 1; }",
        "long long n = t; o[t] = n;",
        "o[t] = 1ULL << t;",
    ] {
        assert_eq!(opencl(wrong, ""), "error nonstandard 3", "{wrong}");
    }
    assert_eq!(
        opencl("local int s; v[t] *= 0.5f; s = max(t, 1) + fmax(v[t].x, 0) + pow(v[t].y, 2);", ""),
        ""
    );
    assert_eq!(
        opencl("uchar4 small = 0; short2 other = 0; small++; --other; o[t] = 0xffffffffffffffff + 1UL;", ""),
        ""
    );
}

/// Intel's compiler and PoCL reject the first list, and accept the second.
#[test]
fn ambiguous_calls() {
    let check = |call: &str, flags| opencl(&format!("float x = t; uint u = t; o[t] = {call};"), flags);
    for call in
        ["max(x, 0)", "max(t, (char)1)", "clamp(x, 0, 1)", "sqrt(t)", "mix(x, x, 0.5)", "rotate(u, 3)"]
    {
        assert_eq!(check(call, ""), "error nonstandard 3", "{call}");
    }
    for call in [
        "clamp(t, 0, 9)",
        "pow(2, x)",
        "native_sqrt(t)",
        "mad(x, 2, 1)",
        "clamp(v[t], 0, 1).x",
        "max(t < u, t)",
    ] {
        assert_eq!(check(call, ""), "", "{call}");
    }
    assert_eq!(check("mix(x, x, 0.5) + (v[t] * 0.5).x", "--profile small.json"), "");
}

#[test]
fn parameters_and_address_spaces() {
    let check = |parameters: &str, body: &str, flags| {
        let source = format!(
            "void f(local int *p) {{}} void g(const int *p) {{}}\nkernel void k({parameters}) {{ {body} }}"
        );
        findings("k.cl", &source, flags)
    };
    for parameters in ["size_t n", "int a, const ptrdiff_t n", "int *p", "bool b"] {
        assert_eq!(check(parameters, "", ""), "error nonstandard 2", "{parameters}");
    }
    assert_eq!(check("global size_t *p, local float q[], ulong n", "size_t i = n;", ""), "");
    assert_eq!(check("global int *global *p", "", ""), "error version 2");
    assert_eq!(check("global int *global *p", "", "--std 2.0"), "");
    assert_eq!(check("global int *p", "f(p);", ""), "error nonstandard 2");
    assert_eq!(check("global int *p", "constant int *c = p;", ""), "error nonstandard 2");
    assert_eq!(check("constant int *p", "g(p);", "--std 2.0"), "error nonstandard 2");
    assert_eq!(check("local int *p", "f(p + 1); g(p); global int *q = 0;", "--std 2.0"), "");
}

#[test]
fn structs_as_parameters() {
    let check = |fields: &str, parameter: &str| {
        let source = format!(
            "typedef size_t Index; typedef struct {{ {fields} }} In; struct Out {{ In in[2]; }}; struct Other {{ size_t n; }};\n\
             kernel void k({parameter}) {{}}"
        );
        findings("k.cl", &source, "")
    };
    for (fields, parameter) in [
        ("size_t n;", "In p"),
        ("Index n;", "In p"),
        ("int a;", "Index n"),
        ("int a; bool b;", "In p"),
        ("ptrdiff_t d[2];", "struct Out p"),
    ] {
        assert_eq!(check(fields, parameter), "error nonstandard 2", "{fields}");
    }
    assert_eq!(
        check("ulong n; float4 v; char pad[sizeof(size_t)];", "In p, struct Out q, global struct Other *r"),
        ""
    );
}

#[test]
fn valid_code_that_kport_cannot_read_is_no_error() {
    for body in [
        "o[t] = sub_group_ballot(t).x;",
        "o[t] = get_fence(o);",
        "o[t] = t ?: 1;",
        "switch (t) { case 1 ... 3: o[t] = 1; }",
        "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ o[t] = 1; });",
    ] {
        assert_eq!(opencl(body, "--std 2.0"), "warning untranslatable 3", "{body}");
    }
    let small = "enum __attribute__((packed)) E { A };\nkernel void k() { enum E e = A; }";
    assert_eq!(findings("k.cl", small, ""), "warning untranslatable 1");
    let pipe = "kernel void k(read_only pipe int p) {}";
    assert_eq!(findings("k.cl", pipe, "--std 2.0"), "warning untranslatable 1");
    assert_eq!(findings("k.cl", pipe, "--std 1.2"), "error version 1");
    assert_eq!(opencl("int pipe = t; pipe *= 2;", ""), "");
}

#[test]
fn host_code_that_is_never_compiled_is_passed_over() {
    let source = "#ifndef MY_OPENCL_VERSION_H
        #define MY_OPENCL_VERSION_H
        #define HINT \"call clCloneKernel(k)\"
        #define ONE 1 // clCloneKernel(k)
        #define CLONE(k) (puts(\"//\"), clCloneKernel(k))
        #if 0
        void f(void) { clSVMFree(c, p); }
        #else
        void f(void) { clSVMFree(c, p); }
        #endif
        #endif
        ";
    assert_eq!(findings("host.c", source, ""), "error host-too-new 5, error host-too-new 9");
    let taken =
        "#if 1\nvoid f(void) { clSVMFree(c, p); }\n#else\nvoid f(void) { clSVMFree(c, p); }\n#endif\n";
    assert_eq!(findings("host.c", taken, ""), "error host-too-new 2");
    let raw = "auto s = R\"cl(\n clCreatePipe(1); é)\"\n)cl\";\nvoid f() { puts(\"R\"); clSVMFree(c, p); puts(\")\"); }";
    assert_eq!(findings("host.cpp", raw, ""), "error host-too-new 4");
}

#[test]
fn invalid() {
    assert_eq!(opencl("o[t] = missing;", ""), "error invalid 3");
    assert_eq!(opencl("o[t] = missing;", "-Dmissing=1"), "");
}

#[test]
fn untranslatable_and_emulated() {
    assert_eq!(opencl("o[t] = intel_sub_group_block_read(o);", ""), "warning untranslatable 3");
    assert_eq!(cuda("o[t] = cub::LaneId();", ""), "error untranslatable 3");
    assert_eq!(cuda("o[t] = __shfl_sync(~0u, t, 0);", ""), "note emulated 1");
    assert_eq!(cuda("o[t] = __shfl_sync(~0u, t, 0);", "--profile nvidia.json --device gpu"), "");
    assert_eq!(cuda("o[t] = t;", ""), "");
}

#[test]
fn host_calls() {
    let source = "cl_mem clCreateImage(void);
        void f(void) { /* clSVMAlloc() */
            q = clCreateCommandQueue(c, d, 0, &e);
            CHECK(clEnqueueFillBuffer(q));
        #if CL_TARGET_OPENCL_VERSION >= 200
            clSVMFree(c, p);
        #endif
        }";
    assert_eq!(findings("host.c", source, "--std 1.1"), "error host-too-new 4");
    assert_eq!(findings("host.c", source, "--std 1.2"), "");
    assert_eq!(findings("host.c", source, "--std 2.0"), "warning host-deprecated 3");
    assert_eq!(
        findings("host.cpp", "void A::f() { auto k = ::clCloneKernel(x<1>(), nullptr); }", ""),
        "error host-too-new 1"
    );
    let (status, text) = run("host.c", source, "--std 3.0 --deny-warnings");
    assert_holds(
        &text,
        &["host.c:3:17: warning[host-deprecated]", "help: use clCreateCommandQueueWithProperties"],
    );
    assert_eq!(status, Some(1));
}

#[test]
fn a_cuda_tree_is_summed_up_by_kernel() {
    let folder = Folder::with("src/a.cu", "__global__ void plain(int *o) { *o = 1; } __global__ void votes(int *o) { *o = __ballot_sync(~0u, *o); }")
        .and("src/deep/b.cu", "__global__ void stuck(int *o) { *o = cub::LaneId(); }")
        .and("src/notes.txt", "");
    let text = String::from_utf8(folder.kport("check", &["src"]).stdout).unwrap();
    assert_holds(
        &text,
        &[
            "src/a.cu:1: plain: translates",
            "votes: emulated",
            "stuck: blocked: `cub::LaneId`",
            "1 translate, 1 more with emulation, 1 blocked",
        ],
    );
}

#[test]
fn sarif_names_the_rule_and_the_line() {
    let sarif: Value = serde_json::from_str(
        &run("k.cl", "kernel void k() {\n printf(\"\"); }", "--std 1.0 --format sarif").1,
    )
    .unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&sarif["version"], &result["ruleId"], &result["level"]),
        (&json!("2.1.0"), &json!("version"), &json!("error"))
    );
    let location =
        json!({ "artifactLocation": { "uri": "k.cl" }, "region": { "startLine": 2, "startColumn": 2 } });
    assert_eq!(result["locations"][0]["physicalLocation"], location);
}

#[test]
fn a_bad_target_is_an_error_that_names_the_way_out() {
    assert_holds(&run("k.cl", "", "--profile k.cl").1, &["is not a profile", "ktune devices --json"]);
    assert_holds(
        &run("k.cl", "", "--profile small.json --device cpu").1,
        &["no device matches `cpu`", "opencl:0 Small"],
    );
    assert_eq!(run("k.cl", "", "--std 4.0").0, Some(2));
}

#[test]
fn a_program_is_judged_as_kport_cc_builds_it() {
    let recursive = "__device__ int f(int n) { return n ? n + f(n - 1) : 0; }\n\
                     __global__ void k(int *p) { *p = f(*p); }\nint main() { k<<<1, 1>>>(0); }";
    assert_eq!(findings("k.cu", recursive, ""), "");
    let needy = "#include <cudnn.h>\n#include <nccl.h>\nint main() {}";
    assert_eq!(findings("k.cu", needy, ""), "error build 1, error build 2");
}

#[test]
fn a_compilation_database_gives_each_file_its_flags() {
    let commands = r#"[{"directory": ".", "file": "a.cu", "command": "nvcc -DTYPE=int -c a.cu -o a.o"},
                       {"directory": ".", "file": "b.cu", "arguments": ["nvcc", "-c", "b.cu"]}]"#;
    let kernel = "\n__global__ void k(int *p) { *p = sizeof(TYPE); }";
    let folder = Folder::with("compile_commands.json", commands).and("a.cu", kernel).and("b.cu", kernel);
    let output = folder.kport("check", &["compile_commands.json"]);
    assert_holds(
        &String::from_utf8_lossy(&output.stdout),
        &["b.cu:2:", "error[build]", "`TYPE`", "1 error(s)"],
    );
    assert!(output.status.code() == Some(1) && !folder.path("a.o").exists());
}
