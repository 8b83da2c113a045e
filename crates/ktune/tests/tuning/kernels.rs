//! The kinds of kernel that can be tuned.

use crate::harness::*;
use ktune_db::{Database, Filter};

#[test]
fn a_kernel_without_a_spec_is_guessed_and_init_writes_the_same_guess() {
    let lab = lab!();
    let source = "kernel void saxpy(int count, float a, global const float *x, global float *y) {
        int i = get_global_id(0);
        if (i < count) y[i] += a * x[i];
    }";
    lab.write("saxpy.cl", source);
    let output =
        lab.search_command("saxpy.cl --size count=1000 --strategy exhaustive --budget 4").output().unwrap();
    assert_contains(&errors(&output), "ktune assumed");
    let search = &json(&output)["devices"][0];
    assert_eq!(column(search, "/status"), "ok ok ok ok");
    assert_eq!(column(search, "/params/KP_DERIVED"), "0 1 1 1");
    let shown = text(
        &lab.run(&format!("show saxpy.cl work_group=hint vec_type_hint=float4 --device {}", lab.device)),
    );
    assert_contains(
        &shown,
        "__attribute__((work_group_size_hint(64, 1, 1))) __attribute__((vec_type_hint(float4))) saxpy(",
    );

    assert_contains(&text(&lab.run("init saxpy.cl")), "wrote saxpy.toml");
    assert_contains(&errors(&lab.run("init saxpy.cl")), "already has a spec");
    let again = lab.search("saxpy.cl --size count=1000 --strategy exhaustive --budget 4");
    assert_eq!(column(&again, "/cached"), "true true true true");
}

#[test]
fn a_pipeline_with_scratch_and_local_memory_is_tuned_at_each_size() {
    let lab = lab!();
    let spec = r#"
        name = "sum"
        size = { n = 1000 }
        params = { WG = [64, 32] }
        work = { bytes = "4 * n" }
        [[step]]
        kernel = "reduce"
        global = ["n"]
        local = ["WG"]
        args = { out = "partial" }
        [[step]]
        kernel = "reduce"
        global = ["WG"]
        local = ["WG"]
        args = { in = "partial", n = "cdiv(n, WG)" }
        [args]
        out = { len = 1, output = true }
        in = { len = "n", fill = "range" }
        partial = { len = "cdiv(n, WG)", scratch = true }
        tile = { len = "WG" }"#;
    lab.write("sum.toml", spec);
    lab.write(
        "fold.j2",
        "{% macro fold(width) %}{% for i in range(1, width) %} + tile[{{ i }}]{% endfor %}{% endmacro %}",
    );
    let source = r#"{% from "fold.j2" import fold %}
        kernel void reduce(global int *out, global const int *in, local int *tile, int n) {
            tile[get_local_id(0)] = get_global_id(0) < n ? in[get_global_id(0)] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) out[get_group_id(0)] = tile[{{ 0 / 2 }}] {{ fold(WG) }};
        }"#;
    lab.write("sum.cl.j2", source);
    let searches = json(&lab.search_command("sum.cl.j2 --size n=1000,2000").output().unwrap());
    // At 2000, 32 work-items cannot add up 63 partial sums.
    assert_eq!(column(&searches["devices"][0], "/status"), "ok ok");
    assert_eq!(column(&searches["devices"][1], "/status"), "ok wrong");
    let best = text(&lab.run("best sum"));
    assert_contains(&best, "GB/s");
    assert_contains(&best, "sum.cl.j2");

    let winner = Database::open(&lab.path("ktune.db")).unwrap().winners(Filter::default()).unwrap().remove(1);
    let [first, second] = &winner.details.launches[..] else { panic!("{:?}", winner.details) };
    assert_eq!((&first.global[..], &first.global_expressions[0][..]), (&[2048][..], "n"));
    assert_eq!(second.arguments[3].expression, "cdiv(n, 64)");
    assert!(!winner.binary.is_empty() && !winner.source.contains("{{") && !winner.details.size_specific);
}

#[test]
fn structs_and_vectors_are_laid_out_as_the_driver_lays_them_out() {
    let lab = lab!();
    let source = r#"/* ktune
        params = { BUG = [0, 1] }
        launch = { global = [64], local = [16] }
        [args]
        bodies = { len = 64, fill = 1, output = true }
        step = [3, 0.5]
        */
        typedef struct { char tag; float3 position; short ids[3]; } body;
        struct step { uchar count; float scale; };
        kernel void move(global body *bodies, struct step step) {
            global body *b = bodies + get_global_id(0);
            if (step.count == 3 && step.scale == 0.5f && b->tag == 1 && b->position.z == 1 && b->ids[2] == 1)
                b->ids[2] = 7 + (BUG && get_global_id(0) == 63);
        }"#;
    lab.write("k.cl", source);
    let search = lab.search("k.cl");
    assert_eq!(column(&search, "/status"), "ok wrong");
    assert_contains(&column(&search, "/reason"), "bodies[63] is 8, not 7; 1 of");
}

#[test]
fn a_cuda_kernel_is_translated_for_opencl_and_its_results_are_reused() {
    let lab = lab!();
    lab.write("blur.cu", example("blur.cu"));
    let flags = "--size n=100 --strategy exhaustive --budget 3";
    assert_eq!(column(&lab.search(&format!("blur.cu {flags}")), "/status"), "ok ok ok");
    assert_eq!(column(&lab.search(&format!("./blur.cu {flags}")), "/cached"), "true true true");
    let winner = json(&lab.run("best --json"))["winners"][0].take();
    assert_contains(winner["source"].as_str().unwrap(), "reqd_work_group_size(8, ");
}

#[test]
fn a_translated_kernel_gets_its_dynamic_shared_memory() {
    let lab = lab!();
    let spec = |values: &str| {
        format!(
            "launch = {{ global = [256], block = [\"BLOCK\"], shared = \"4 * BLOCK\" }}
            [params]
            BLOCK = {values}
            [args]
            out = {{ len = 256, output = true }}
            in = {{ len = 256 }}"
        )
    };
    let source = "__global__ void swap_pairs(float *out, const float *in) {
        extern __shared__ float tile[];
        const int i = blockIdx.x * BLOCK + threadIdx.x;
        tile[threadIdx.x] = in[i];
        __syncthreads();
        out[i] = tile[threadIdx.x ^ 1];
    }";
    lab.write("k.cu", source);
    lab.write("k.toml", spec("[32]"));
    assert_eq!(column(&lab.search("k.cu"), "/status"), "ok");
    lab.write("k.toml", spec("[32, 64]"));
    let wider = lab.search("k.cu");
    assert_eq!((column(&wider, "/status"), column(&wider, "/cached")), ("ok ok".into(), "true false".into()));
    lab.write("k.toml", spec("[32]").replace(", shared = \"4 * BLOCK\"", ""));
    let refusal = lab.refusal("k.cu");
    let counts =
        ["`extern __shared__` array, and no size", "help:"].map(|part| refusal.matches(part).count());
    assert_eq!(counts, [1, 1], "{refusal}");
}

#[test]
fn a_template_in_a_namespace_is_translated_for_each_instance() {
    let lab = lab!();
    let source = r#"/* ktune
        kernel = "sim::scale<double, N>"
        params = { N = [2, 4, 3] }
        launch = { grid = [2], block = [32] }
        args = { x = { len = 64, fill = "random", output = true } }
        */
        namespace sim {
        template <typename T, int Steps> __global__ void scale(T *x) {
            x[blockIdx.x * 32 + threadIdx.x] *= 2 + Steps % 2;
        }
        }
        int main() { sim::scale<float, 1><<<1, 1>>>(nullptr); }"#;
    lab.write("k.cu", source);
    assert_eq!(column(&lab.search("k.cu"), "/status"), "ok ok wrong");
}
