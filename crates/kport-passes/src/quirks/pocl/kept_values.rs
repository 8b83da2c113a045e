//! Finds the variables that carry a loaded value past a barrier.
//!
//! Rather than save such a value for each work-item, PoCL 7 computes it again where it is used, load included. By then
//! the memory may have changed: in `x = a[t]; barrier(); a[t] = 0; b[t] = x;` it stores 0 in `b`. Only an environment
//! variable turns this off, so a translation that someone else will launch makes these variables volatile on PoCL,
//! and stores each a second time: PoCL recomputes only the variables that have a single store.

use std::collections::{HashMap, HashSet};

use kport_ir::*;

use crate::analysis::effects::space_of;
use crate::analysis::effects::{addressed_in, mentions, reads, variable_of};
use crate::analysis::uniformity::Waits;

pub const DEFINITION: [&str; 4] = [
    "// PoCL 7 would load these variables' values again after a barrier, when memory has changed.",
    super::IS_POCL,
    "#define KP_KEPT volatile\n#define KP_KEEP(variable) variable = variable",
    "#else\n#define KP_KEPT\n#define KP_KEEP(variable)\n#endif",
];

pub fn declare(declaration: &str, name: &str) -> String {
    format!("KP_KEPT {declaration}; KP_KEEP({name});")
}

/// Those of all the functions that `kernels` reach.
pub fn find(module: &Module, kernels: &[FunctionId]) -> HashSet<(FunctionId, LocalId)> {
    let waits = Waits::reaching(module, kernels.iter().copied(), |role| role == Intrinsic::Barrier);
    let (mut found, mut loading) = (HashSet::new(), HashSet::new());
    for id in module.reachable(kernels.iter().copied()) {
        let function = &module[id];
        let mut search = Search {
            module,
            waits: &waits,
            loading: &loading,
            inputs: inputs(function),
            depths: HashMap::new(),
            loaded: HashSet::new(),
            past_barrier: HashSet::new(),
            kept: HashSet::new(),
        };
        let mut loads = false;
        walk_exprs(function.statements(), &mut |expr| loads |= search.is_load(expr));
        if waits.includes(id) {
            search.block(function.statements(), 0);
            let addressed = addressed_in(function.statements());
            let can_be_volatile =
                |local: &LocalId| !addressed.contains(local) && function[*local].ty.pointee().is_none();
            found.extend(search.kept.into_iter().filter(can_be_volatile).map(|local| (id, local)));
        }
        loading.extend(loads.then_some(id));
    }
    found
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

struct Search<'a> {
    module: &'a Module,
    waits: &'a Waits,
    /// The functions that load from memory which a kernel may change.
    loading: &'a HashSet<FunctionId>,
    inputs: HashSet<LocalId>,
    /// How many loops each variable is declared in.
    depths: HashMap<LocalId, usize>,
    loaded: HashSet<LocalId>,
    past_barrier: HashSet<LocalId>,
    kept: HashSet<LocalId>,
}

impl Search<'_> {
    fn is_load(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Call(callee, _) => self.loading.contains(callee),
            ExprKind::Index(pointer, _) | ExprKind::Deref(pointer)
                if reads(pointer, |id| self.inputs.contains(&id)) =>
            {
                false
            }
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_) => {
                !expr.ty.is_array()
                    && space_of(self.module, expr).includes(Spaces::GLOBAL.union(Spaces::LOCAL))
            }
            _ => false,
        }
    }

    fn block(&mut self, block: &[Stmt], depth: usize) {
        for stmt in block {
            let inner_depth = depth + usize::from(matches!(stmt, Stmt::Loop(_)));
            if let Stmt::Loop(looping) = stmt {
                looping
                    .init
                    .iter()
                    .for_each(|init| init.for_each_expr(|it| it.walk(&mut |part| self.visit(part, depth))));
            }
            stmt.for_each_expr(|expr| expr.walk(&mut |part| self.visit(part, inner_depth)));
            if let Stmt::Declare(id, value) = stmt {
                self.depths.insert(*id, depth);
                self.loaded.remove(id);
                self.past_barrier.remove(id);
                value.iter().for_each(|value| self.assign(*id, value, depth));
            }
            match stmt {
                // The second time through shows the uses that follow an earlier iteration's barrier.
                Stmt::Loop(looping) if depth == 0 => {
                    (0..2).for_each(|_| self.block(&looping.body, inner_depth))
                }
                Stmt::Loop(looping) => self.block(&looping.body, inner_depth),
                _ => stmt.for_each_block(|inner| self.block(inner, depth)),
            }
        }
    }

    fn visit(&mut self, expr: &Expr, depth: usize) {
        match &expr.kind {
            ExprKind::Local(id) if self.past_barrier.contains(id) => drop(self.kept.insert(*id)),
            ExprKind::Assign(_, target, value) => {
                variable_of(target).into_iter().for_each(|id| self.assign(id, value, depth))
            }
            ExprKind::Call(callee, _) if self.waits.includes(*callee) => {
                self.past_barrier.extend(&self.loaded)
            }
            _ => {}
        }
    }

    /// PoCL saves a variable that a loop assigns to, such as a sum, so those are left out.
    fn assign(&mut self, id: LocalId, value: &Expr, depth: usize) {
        let is_loaded = value.any(|part| self.is_load(part))
            || reads(value, |source| self.loaded.contains(&source) && !self.kept.contains(&source));
        if is_loaded && self.depths.get(&id) == Some(&depth) {
            self.loaded.insert(id);
        }
    }
}
