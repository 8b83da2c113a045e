//! Hides a kernel's shared variables where Intel's CPU driver would read stale values from them.
//!
//! It takes a pointer that was made of an integer, as tagged pointers are, for one that cannot lead to those variables.
//! In a body that emulates divergent barriers, it also moves loads to before the stores that they depend on. It stops
//! doing both once the variables' addresses have passed through a volatile pointer.

use kport_ir::*;

pub const MACRO: &str = "KP_HIDDEN";

/// It also does what `KP_OPAQUE` does for PoCL.
pub const DEFINITION: [&str; 5] = [
    "// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.",
    "#ifdef cl_intel_vec_len_hint",
    "#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})",
    "#elif defined(POCL_DEVICE_ADDRESS_BITS)\n#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))",
    "#else\n#define KP_HIDDEN(pointer) (pointer)\n#endif",
];

pub fn is_needed(module: &Module, kernel: FunctionId) -> bool {
    let mut found = module[kernel].kernel.as_ref().is_some_and(|kernel| kernel.without_ptx.is_some());
    for id in module.reachable([kernel]) {
        walk_exprs(module[id].statements(), &mut |expr| {
            found |= matches!(&expr.kind, ExprKind::Cast { operand, .. }
                if expr.ty.spaces() == Spaces::LOCAL && operand.ty.is_integer())
        });
    }
    found
}
