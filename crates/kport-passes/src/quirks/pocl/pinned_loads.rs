//! Finds the loads whose values are still needed after a barrier.
//!
//! Rather than save such a value for each work-item, PoCL 7 computes it again where it is used, load included. By then
//! the memory may have changed: in `x = a[t]; barrier(); a[t] = 0; b[t] = x;` it stores 0 in `b`. Only an environment
//! variable turns this off, so a translation that someone else will launch makes these loads volatile on PoCL.
//!
//! The search walks each function in order, and notes for each variable the loads that its value comes from. A barrier
//! makes those stale, and a use of the variable then pins them.

use std::collections::{HashMap, HashSet};

use kport_ir::*;

use crate::analysis::effects::{mentions, reads, space_of, variable_of};
use crate::analysis::uniformity::Reach;

pub const MACRO: &str = "KP_LOAD_NOW";
pub const DEFINITION: [&str; 4] = [
    "// PoCL 7 would repeat these loads after a barrier, when the memory may have changed.",
    super::IS_POCL,
    "#define KP_LOAD_NOW(object) (*(volatile __typeof__(object) *)&(object))",
    "#else\n#define KP_LOAD_NOW(object) (object)\n#endif",
];

/// Expressions, by their addresses.
pub type Loads = HashSet<*const Expr>;

pub fn find(module: &Module, kernels: &[FunctionId]) -> Loads {
    // Of a kernel with two bodies, PoCL is given the second.
    let kernels = Vec::from_iter(kernels.iter().filter_map(|&id| module.with_other_bodies(&[id]).pop()));
    let synchronizing = Reach::reaching(module, kernels.iter().copied(), |role| role == Intrinsic::Barrier);
    let (mut pinned, mut outputs) = (Loads::new(), HashMap::new());
    for id in module.reachable(kernels.iter().copied().filter(|&kernel| synchronizing.includes(kernel))) {
        let mut search = Search {
            module,
            synchronizing: &synchronizing,
            outputs: &outputs,
            pinned: &mut pinned,
            inputs: inputs(&module[id]),
            variables: HashMap::new(),
            depth: 0,
            returned: Loads::new(),
        };
        search.block(module[id].statements());
        // The caller goes on to use what the function has stored through its pointers.
        let is_pointer = |&local: &LocalId| module[id][local].ty.spaces().includes(Spaces::PRIVATE);
        for pointer in (0..module[id].parameter_count as u32).map(LocalId).filter(is_pointer) {
            let loads = search.read(pointer);
            search.returned.extend(loads);
        }
        let returned = search.returned;
        outputs.insert(id, returned);
    }
    pinned
}

/// The pointers among a kernel's parameters that are only ever indexed to read.
fn inputs(function: &Function) -> HashSet<LocalId> {
    let base = |object: &Expr| match &object.root().kind {
        ExprKind::Index(pointer, _) => variable_of(pointer),
        _ => None,
    };
    let (mut indexed, mut changed) = (Vec::new(), HashSet::new());
    walk_exprs(function.statements(), &mut |expr| match &expr.kind {
        ExprKind::Index(pointer, _) if matches!(pointer.kind, ExprKind::Local(_)) => {
            indexed.extend(base(expr))
        }
        ExprKind::Assign(_, target, _)
        | ExprKind::Step { target, .. }
        | ExprKind::AddressOf(target)
        | ExprKind::Decay(target) => changed.extend(base(target)),
        _ => {}
    });
    let is_input = |id: &LocalId| {
        let is_only_indexed =
            || mentions(function.statements(), *id) == indexed.iter().filter(|it| *it == id).count();
        function[*id].ty.pointee().is_some_and(Type::is_const) || !changed.contains(id) && is_only_indexed()
    };
    let count = if function.kernel.is_some() { function.parameter_count } else { 0 };
    (0..count as u32).map(LocalId).filter(is_input).collect()
}

#[derive(Default)]
struct Variable {
    /// How many loops it is declared in.
    depth: usize,
    /// The loads that its value comes from: those since the last barrier, and those before.
    fresh: Loads,
    stale: Loads,
}

struct Search<'a> {
    module: &'a Module,
    synchronizing: &'a Reach,
    /// For each function so far, the loads that its results come from.
    outputs: &'a HashMap<FunctionId, Loads>,
    pinned: &'a mut Loads,
    inputs: HashSet<LocalId>,
    variables: HashMap<LocalId, Variable>,
    depth: usize,
    returned: Loads,
}

impl Search<'_> {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::Declare(id, value) => {
                    let fresh = value.as_ref().map(|value| self.value(value)).unwrap_or_default();
                    self.variables.insert(*id, Variable { depth: self.depth, fresh, stale: Loads::new() });
                }
                Stmt::Return(Some(value)) => {
                    let loads = self.value(value);
                    self.returned.extend(loads);
                }
                Stmt::Loop(looping) => {
                    self.block(&looping.init);
                    self.depth += 1;
                    // The second time through shows the uses that follow an earlier iteration's barrier.
                    for _ in 0..if self.depth == 1 { 2 } else { 1 } {
                        stmt.for_each_expr(|expr| drop(self.value(expr)));
                        self.block(&looping.body);
                    }
                    self.depth -= 1;
                }
                _ => {
                    stmt.for_each_expr(|expr| drop(self.value(expr)));
                    stmt.for_each_block(|inner| self.block(inner));
                }
            }
        }
    }

    fn read(&mut self, id: LocalId) -> Loads {
        let variable = self.variables.entry(id).or_default();
        self.pinned.extend(variable.stale.drain());
        variable.fresh.clone()
    }

    /// Gives the loads that the value comes from.
    fn value(&mut self, expr: &Expr) -> Loads {
        let mut loads = Loads::new();
        match &expr.kind {
            ExprKind::Local(id) => return self.read(*id),
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => return self.address(object),
            // The lane of a vector has no address, so it is the vector that is pinned.
            ExprKind::Field(whole, _)
                if whole.ty.record().is_some_and(|id| self.module[id].spelling.is_some()) =>
            {
                return self.value(whole);
            }
            ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_) => {
                loads = self.address(expr);
                loads.extend(self.may_change(expr).then_some(expr as *const Expr));
            }
            ExprKind::Assign(op, target, value) => {
                loads = self.value(value);
                let before = if op.is_some() { self.value(target) } else { self.address(target) };
                if space_of(self.module, target).includes(Spaces::PRIVATE) {
                    self.store(target.root(), &loads);
                }
                loads.extend(before.into_iter().filter(|_| op.is_some()));
            }
            ExprKind::Step { target, .. } => return self.value(target),
            _ => expr.for_each_operand(|operand| {
                // An earlier operand waits for a barrier in a later one.
                if !loads.is_empty() && self.synchronizing.in_expr(operand) {
                    self.pinned.extend(loads.drain());
                }
                loads.extend(self.value(operand));
            }),
        }
        if let ExprKind::Call(callee, arguments) = &expr.kind {
            self.call(*callee, arguments, &mut loads);
        }
        loads
    }

    /// Gives the loads that an object's address comes from, and for a thread's own variable those of its value.
    fn address(&mut self, object: &Expr) -> Loads {
        let mut loads = Loads::new();
        match &object.kind {
            ExprKind::Field(whole, _) => return self.address(whole),
            ExprKind::Index(..) | ExprKind::Deref(_) => {
                object.for_each_operand(|part| loads.extend(self.value(part)))
            }
            ExprKind::Global(_) => {}
            _ => return self.value(object),
        }
        loads
    }

    fn may_change(&self, object: &Expr) -> bool {
        let is_input = matches!(&object.root().kind, ExprKind::Index(pointer, _) | ExprKind::Deref(pointer)
            if reads(pointer, |id| self.inputs.contains(&id)));
        !is_input
            && !object.ty.is_volatile()
            && !object.ty.is_array()
            && space_of(self.module, object).includes(Spaces::GLOBAL.union(Spaces::LOCAL))
    }

    /// `place` is a variable, or reaches one through a pointer. PoCL saves what a loop assigns to, such as a sum.
    fn store(&mut self, place: &Expr, loads: &Loads) {
        place.walk(&mut |part| {
            if let ExprKind::Local(id) = part.kind {
                let variable = self.variables.entry(id).or_default();
                variable.fresh.extend(loads.iter().filter(|_| variable.depth == self.depth));
            }
        });
    }

    /// `loads` are those of the arguments, and become those of the result.
    fn call(&mut self, callee: FunctionId, arguments: &[Expr], loads: &mut Loads) {
        if self.synchronizing.includes(callee) {
            self.pinned.extend(loads.drain());
            self.variables.values_mut().for_each(|variable| variable.stale.extend(variable.fresh.drain()));
        }
        loads.extend(self.outputs.get(&callee).into_iter().flatten());
        for pointer in arguments.iter().filter(|argument| argument.ty.spaces().includes(Spaces::PRIVATE)) {
            self.store(pointer, loads);
        }
    }
}
