//! Aligns shared arrays that a kernel reads through wider types.
//!
//! `(unsigned *)bytes` works under nvcc, which happens to place arrays well. NVIDIA's OpenCL does not, and faults.

use kport_ir::*;

const WIDEST_ACCESS: u64 = 16;

pub fn run(module: &mut Module, kernel: FunctionId) {
    let alignment_of = |ty: &Type| {
        ty.pointee().and_then(|pointee| module.layout(pointee)).map_or(1, |layout| layout.alignment)
    };
    let (mut shared, mut needed) = (Vec::new(), 1);
    for id in module.reachable([kernel]) {
        walk_exprs(module[id].statements(), &mut |expr| match &expr.kind {
            ExprKind::Global(global) if module[*global].storage == Storage::Shared => shared.push(*global),
            ExprKind::Cast { operand, .. }
                if expr.ty.spaces() == Spaces::LOCAL
                    && alignment_of(&expr.ty) > alignment_of(&operand.ty) =>
            {
                needed = needed.max(alignment_of(&expr.ty).min(WIDEST_ACCESS))
            }
            _ => {}
        });
    }
    for id in shared {
        let is_loose = module
            .layout(&module[id].ty)
            .is_some_and(|layout| layout.alignment < needed && layout.size >= needed);
        if is_loose && !module[id].identity.builtin {
            module[id].alignment = module[id].alignment.max(Some(needed));
        }
    }
}
