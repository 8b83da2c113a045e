//! Hides which shared variable a pointer leads to.
//!
//! PoCL 7.1 moves a read of a `__local` variable past a barrier when it can see every use of that variable. It does so in
//! hand-written OpenCL too. Adding a zero that it cannot know to the variable's address prevents that.

use kport_ir::{FunctionId, Module};

pub const MACRO: &str = "KP_OPAQUE";

pub const DEFINITION: [&str; 4] = [
    "// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.",
    super::IS_POCL,
    "#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))",
    "#else\n#define KP_OPAQUE(pointer) (pointer)\n#endif",
];

pub fn is_needed(module: &Module, kernel: FunctionId) -> bool {
    module.reachable(module.with_other_bodies(&[kernel])).iter().any(|&id| module[id].is_block_barrier())
}
