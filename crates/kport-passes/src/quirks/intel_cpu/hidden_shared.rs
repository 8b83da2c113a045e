//! Hides a kernel's shared variables if it makes pointers to shared memory out of integers, as tagged pointers do.
//!
//! Intel's CPU driver takes such a pointer for one that cannot lead to those variables, and so reads stale values from
//! them. It stops doing so once their addresses have passed through a volatile pointer. The same holds for the
//! pointers in a state machine's structs, which start as null.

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
    let emulated = module[kernel].kernel.as_ref().and_then(|kernel| kernel.without_ptx);
    let holds_pointer = |local: &Local| {
        local.ty.pointee().is_none() && module.stores(&local.ty, &mut |part| part.spaces() == Spaces::LOCAL)
    };
    let mut found = emulated.is_some_and(|id| module[id].locals.iter().any(holds_pointer));
    for id in module.reachable([kernel]) {
        walk_exprs(module[id].statements(), &mut |expr| {
            found |= matches!(&expr.kind, ExprKind::Cast { operand, .. }
                if expr.ty.spaces() == Spaces::LOCAL && operand.ty.is_integer())
        });
    }
    found
}
