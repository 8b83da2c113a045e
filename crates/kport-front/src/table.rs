//! Finds the device variables that can be defined in the program itself.

use kport_ir::{ExprKind, Storage};

use crate::*;

impl Front<'_> {
    /// An initialised `__device__` variable that nothing can write to needs no parameter.
    pub(crate) fn find_tables(&mut self) {
        let mut written = HashSet::new();
        for function in &self.module.functions {
            kport_ir::walk_stmts(function.statements(), &mut |stmt| {
                stmt.for_each_expr(|expr| {
                    note_writable(expr, matches!(stmt, kport_ir::Stmt::Asm(_)), &mut written)
                });
            });
        }
        // A kernel that was left out might write to anything, and so might another file.
        let all_lowered = !self.is_relocatable()
            && self.instances.values().all(Result::is_ok)
            && self
                .functions
                .iter()
                .filter(|function| function.declaration.attributes.kernel && function.has_body())
                .count()
                <= self.module.functions.iter().filter(|function| function.kernel.is_some()).count();
        for index in (0..self.module.globals.len()).filter(|_| all_lowered) {
            let global = &self.module.globals[index];
            let id = kport_ir::GlobalId(index as u32);
            let is_untouched = !written.contains(&id)
                && !self.program.addresses.involved.contains(&id)
                && !self.is_named_by_host(global.identity.name, global.identity.at);
            if global.storage == Storage::DeviceSymbol
                && global.initializer.is_some()
                && is_untouched
                && self.module.size_of(&global.ty) <= variable::MAX_TABLE_BYTES
            {
                self.module.globals[index].storage = Storage::Table;
            }
        }
    }
}

/// Adds the variables that `expr` writes to, or exposes to writing.
fn note_writable(expr: &Expr, is_written: bool, written: &mut HashSet<kport_ir::GlobalId>) {
    match &expr.kind {
        ExprKind::Global(id) if is_written => drop(written.insert(*id)),
        ExprKind::Field(object, _) => note_writable(object, is_written, written),
        ExprKind::Index(base, index) if matches!(base.kind, ExprKind::Decay(_)) => {
            base.for_each_operand(|array| note_writable(array, is_written, written));
            note_writable(index, false, written);
        }
        ExprKind::Assign(_, target, value) => [(target, true), (value, false)]
            .into_iter()
            .for_each(|(part, is_written)| note_writable(part, is_written, written)),
        ExprKind::Cast { operand, .. }
            if expr.ty.pointee().is_some_and(Type::is_const)
                && matches!(operand.kind, ExprKind::Decay(_) | ExprKind::AddressOf(_)) =>
        {
            operand.for_each_operand(|object| note_writable(object, false, written));
        }
        _ => {
            let exposes =
                matches!(expr.kind, ExprKind::Step { .. } | ExprKind::AddressOf(_) | ExprKind::Decay(_));
            expr.for_each_operand(|operand| note_writable(operand, exposes, written));
        }
    }
}
