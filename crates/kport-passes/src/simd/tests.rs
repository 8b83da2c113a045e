//! Which form a kernel gets. The conformance tests check that each form computes the right thing.

use expect_test::expect;

use super::code::{Op, Statement, walk};
use super::*;
use crate::testing::lower;

/// The versions for AVX-512 of a kernel with this body.
fn versions(body: &str) -> Vec<Version> {
    let file = lower(&format!("__global__ void k(float *x, float *y, int *p, int n) {{ {body} }}"));
    let kernel = prepare(&file.module, &file.kernels, Options::default()).kernels.remove(0).unwrap();
    vectorize(&file.module, &kernel, 16, true)
}

/// The bytes between two lanes' addresses for each access, or `None` for a gather or a scatter.
fn strides(body: &str) -> Vec<Option<i64>> {
    let Version { code, dependence, .. } = versions(body).remove(0);
    let stride = |value| match code[value].op {
        Op::Load(access) | Op::Store(access) => {
            let address = dependence.shape(code[value].operands[0]);
            Some((access.index.is_none() && !address.is_varying()).then_some(address.stride))
        }
        _ => None,
    };
    code.values_in(&code.body).into_iter().filter_map(stride).collect()
}

#[test]
fn references_structs_and_small_arrays_become_values() {
    let body = "struct { int a[2]; } s; auto set = [&](int i) { s.a[i] = n + i; };
                for (int i = 0; i < 2; ++i) set(i);
                *p = s.a[0] * s.a[1];";
    expect![[r#"
        %1 = ReadArgument(8) Argument(2)
        %3 = ReadArgument(4) Argument(3)
        %5 = Add %3 1
        %6 = Multiply %3 %5
        %7 = Store %1 %6
    "#]]
    .assert_eq(&versions(body)[0].code.dump());
}

#[test]
fn a_warp_for_each_row_reads_its_row_as_vectors() {
    let body = "int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32; float sum = 0;
                for (int j = p[row] + threadIdx.x % 32; j < n; j += 32) sum += x[j];
                y[row] = __shfl_down_sync(~0u, sum, 16);";
    assert_eq!(strides(body), [Some(0), Some(4), Some(0)]);
    let blocks = Vec::from_iter(versions(body).iter().map(|version| version.blocks));
    assert_eq!(blocks, [Blocks::RowsOfWholeGangs, Blocks::WarpsAcrossRows]);
}

#[test]
fn a_counter_stays_scalar_while_lanes_leave_but_not_afterwards() {
    assert_eq!(strides("int i = 0; while (i < threadIdx.x) x[i++] = 1; y[i] = 2;"), [Some(0), None]);
}

#[test]
fn a_gang_within_one_row_needs_no_gather() {
    assert_eq!(
        strides("int i = blockIdx.x * 256 + threadIdx.x; y[i % n] = x[i / n];"),
        [Some(0), Some(4), None, None]
    );
}

#[test]
fn an_array_indexed_alike_in_all_lanes_is_interleaved() {
    assert_eq!(strides("float a[64]; a[n] = 1; y[threadIdx.y] = a[n / 2];"), [Some(4), Some(4), Some(0)]);
}

#[test]
fn only_loops_that_wait_for_another_thread_need_coroutines() {
    let is_vector = |body| !versions(body).is_empty();
    assert!(!is_vector("while (atomicCAS(p, 0, 1)); *x += 1; atomicExch(p, 0);"));
    assert!(!is_vector("while (*(volatile int *)p < n);"));
    assert!(!is_vector("while (atomicSub(p, 1) <= 0) atomicAdd(p, 1);"));
    assert!(is_vector(
        "int seen = *p, old; do old = seen, seen = atomicCAS(p, old, old * 3); while (seen != old);"
    ));
    assert!(!is_vector("for (int j = 0; j < n;) if (((volatile int *)p)[j]) ++j;"));
    assert!(!is_vector("for (int j = 0; j < n;) j += ((volatile int *)p)[j];"));
    assert!(!is_vector(
        "int seen = 0, old; do old = seen & ~1, seen = atomicCAS(p, old, old | 1); while (seen != old);"
    ));
    assert!(!is_vector(
        "int seen = 0, old; do old = seen, seen = atomicCAS(p, old, old + (old < 2)); while (seen != old || old > 1);"
    ));
    assert!(is_vector("for (int j = n, up; (up = ((volatile int *)p)[j]) != j;) j = up;"));
    assert!(is_vector(
        "int seen = *p, old; do old = seen, seen = atomicCAS(p, old, n); while (seen != old && seen < n);"
    ));
    assert!(is_vector("for (int i; (i = atomicAdd(p, 1)) < n;) x[i] = 1;"));
    assert!(is_vector("for (int i = threadIdx.x; atomicCAS(p + i, 0, 1); ++i);"));
}

#[test]
fn barriers_in_both_arms_of_a_divergent_branch_need_coroutines() {
    assert!(
        versions("if (threadIdx.x < 32) { *x = 1; __syncthreads(); } else { __syncthreads(); *y = *x; }")
            .is_empty()
    );
    assert!(!versions("if (threadIdx.x >= n) return; *x = 1; __syncthreads(); *y = *x;").is_empty());
}

#[test]
fn only_updates_that_nobody_can_observe_are_deferred() {
    let deferred = |body| versions(body)[0].deferral.atomics.len();
    assert_eq!(deferred("atomicAdd(y, x[threadIdx.x]);"), 1);
    assert_eq!(deferred("*x = atomicAdd(y, 1);"), 0);
    assert_eq!(deferred("atomicAdd(y, 1); *x = y[n];"), 0);
    assert_eq!(deferred("atomicAdd(y, 1); __threadfence(); *p = 1;"), 0);
}

#[test]
fn a_grid_stride_loop_gets_a_barrier_and_joins_blocks() {
    let body =
        "for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = 0;";
    let Version { code, dependence, .. } = versions(body).remove(0);
    let mut loops = Vec::new();
    walk(&code.body, &mut |it| {
        loops.extend(if let Statement::Loop(_, body) = it { Some(body) } else { None })
    });
    assert!(code.contains(loops[0], |op| op == Op::Barrier) && dependence.facts.joins_blocks);
}

#[test]
fn a_value_is_loaded_again_only_if_it_may_have_changed() {
    let accesses = |body| strides(&format!("int t = threadIdx.x; {body}")).len();
    assert_eq!(accesses("y[t] = x[p[t]] * x[p[t]];"), 3);
    assert_eq!(accesses("x[t] += 1; (x + t)[1024] = 0; y[t] = x[t];"), 4);
    // Here the lane before has written it.
    assert_eq!(accesses("x[t] += 1; (x + t)[1] = 0; y[t] = x[t];"), 5);
    assert_eq!(accesses("x[t] += 1; y[t] = 0; y[t + 32] = x[t];"), 5);
    assert_eq!(accesses("x[t] += 1; __syncwarp(); y[t] = x[t];"), 4);
}
