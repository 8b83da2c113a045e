//! Intel's CPU runtime 2026.2. It runs neighbouring work-items as the elements of a vector, and all of these faults are
//! in the vectoriser that does so. Random kernels in `crates/kport/tests/conformance` showed each of them.

pub mod array_choices;
pub mod hidden_shared;
pub mod loop_variables;
pub mod loop_vectors;
pub mod scalar_kernels;
pub mod scaled_index;
pub mod scheduler_calls;
pub mod single_thread_test;
pub mod unswitching;

use kport_ir::{FunctionId, Module};

/// What a kernel that was written in OpenCL C needs before variants are derived from it.
pub fn protect_opencl(module: &mut Module, kernel: FunctionId) {
    for id in module.reachable([kernel]) {
        loop_variables::pin_narrow_counters(&mut module[id]);
    }
    unswitching::run(module, &[kernel]);
}
