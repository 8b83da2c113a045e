//! Gives lock-step execution to the warps that rely on it.
//!
//! Many published kernels pass values between the lanes of a warp with no barrier, because NVIDIA's GPUs run the
//! lanes in step. Other devices promise no such thing. There the lanes must *meet*: a lane that calls
//! `__kp_converge` waits until no lane of its warp is at an earlier place in the kernel.
//!
//! Meetings are expensive, so they are added in two cases only:
//!
//! 1. Before each access that races with an earlier access by another lane. `simulation` finds these.
//! 2. Before and after each store to `volatile` shared memory, which is how the source asks for lock-step.
//!
//! For example, in the second of these steps lane 0 reads what lane 8 stored in the first, and then lane 8
//! overwrites what lane 0 has to read:
//!
//! ```text
//! s[t] += s[t + 16];          stored = s[t]; stored += s[t + 16]; meet(); s[t] = stored;
//! s[t] += s[t + 8];     =>    meet(); stored = s[t]; stored += s[t + 8]; meet(); s[t] = stored;
//! ```

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::{At, Symbol};

use crate::analysis::effects::space_of;
use crate::analysis::simulation::{self, Site, Volatile, Watched};
use crate::{Helper, Helpers, edit};

/// The first access of a kernel that relies on lock-step. The kernel may be CUDA or OpenCL.
pub fn first_race(module: &Module, kernel: FunctionId) -> Option<At> {
    simulation::run(module, kernel, Volatile::IsOrdinary, Watched::All).first_race
}

/// Adds meetings before the accesses that race. Helpers are copied first, so that other kernels do not pay for them.
pub fn order_races(module: &mut Module, kernel: FunctionId, sites: &HashSet<Site>, helpers: &Helpers) {
    if sites.is_empty() {
        return;
    }
    let mut copies = HashMap::new();
    for id in module.reachable([kernel]) {
        // Whether the read and the store of each expression race, in the order of a walk.
        let mut races = Vec::new();
        walk_exprs(module[id].statements(), &mut |expr| {
            races.push([Site::read(expr), Site::store(expr)].map(|site| sites.contains(&site)))
        });
        let calls_a_copy = module[id].calls().iter().any(|(callee, _)| copies.contains_key(callee));
        if !calls_a_copy && !races.as_flattened().contains(&true) {
            continue;
        }
        let copy = if id == kernel { id } else { module.add_function(module[id].clone()) };
        edit(module, copy, |module, function, body| {
            let mut meetings = Meetings { module, function, converge: helpers[Helper::Converge] };
            let mut races = races.into_iter();
            walk_exprs_mut(body, &mut |expr| {
                if let ExprKind::Call(callee, _) = &mut expr.kind {
                    *callee = copies.get(callee).copied().unwrap_or(*callee);
                }
                let [read, store] = races.next().expect("a copy has the same expressions");
                if store {
                    meetings.before_store(expr);
                }
                if read {
                    *expr = meetings.meet(expr.at).then(expr.take());
                }
            });
            meetings.before_backward_jumps(body, &mut HashSet::new());
        });
        copies.insert(id, copy);
    }
}

/// Adds meetings around the stores to `volatile` shared memory. Address spaces must be known.
pub fn order_volatile_stores(module: &mut Module, id: FunctionId, helpers: &Helpers) {
    if module[id].identity.builtin {
        return;
    }
    edit(module, id, |module, function, body| {
        let mut meetings = Meetings { module, function, converge: helpers[Helper::Converge] };
        walk_exprs_mut(body, &mut |expr| {
            if let ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } = &expr.kind
                && target.ty.is_volatile()
                && space_of(module, target) == Spaces::LOCAL
            {
                meetings.around_store(expr);
            }
        });
    });
}

struct Meetings<'a> {
    module: &'a Module,
    function: &'a mut Function,
    converge: FunctionId,
}

impl Meetings<'_> {
    fn meet(&self, at: At) -> Expr {
        Expr::new(ExprKind::Call(self.converge, Vec::new()), Type::void(), at)
    }

    fn variable(&mut self, name: &str, ty: Type, at: At) -> Expr {
        let id = self.function.add_variable(name, ty);
        self.function.local(id, at)
    }

    fn before_store(&mut self, change: &mut Expr) {
        let (store, result) = self.split(change.take());
        *change = store.then(result);
    }

    fn around_store(&mut self, change: &mut Expr) {
        let (store, result) = self.split(change.take());
        *change = store.then(self.meet(change.at)).then(result);
    }

    /// Rewrites an assignment or an increment so that the lanes meet after all its reads and before its store.
    /// Also gives the value of the original.
    fn split(&mut self, mut change: Expr) -> (Expr, Expr) {
        let (ty, at) = (change.ty.unqualified(), change.at);
        let reads_target = !matches!(change.kind, ExprKind::Assign(None, ..));
        let gives_old_value = matches!(change.kind, ExprKind::Step { postfix: true, .. });
        let stored = self.variable("stored", ty.clone(), at);
        let (ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. }) = &mut change.kind else {
            unreachable!("only these store");
        };
        let mut target = std::mem::replace(&mut **target, stored.clone());
        let mut steps = Vec::new();
        if !target.is_pure(self.module) || address_needs_a_load(&target) {
            let pointer = target.ty.clone().pointer_in(self.known_space(&target));
            let variable = self.variable("target", pointer.clone(), at);
            steps.push(variable.clone().assign(target.wrap(pointer, ExprKind::AddressOf)));
            target = variable.dereferenced();
        }
        if reads_target {
            steps.push(stored.clone().assign(target.clone()));
        }
        let result = if gives_old_value { self.variable("before", ty, at) } else { stored.clone() };
        steps.push(if gives_old_value { result.clone().assign(change) } else { change });
        steps.extend([self.meet(at), target.assign(stored)]);
        (steps.into_iter().reduce(Expr::then).expect("there are steps"), result)
    }

    /// Shared memory if `object` is known to lie there. Inference fills in any other space later.
    fn known_space(&self, object: &Expr) -> Spaces {
        Some(space_of(self.module, object)).filter(|&space| space == Spaces::LOCAL).unwrap_or_default()
    }

    /// Without a meeting, the lanes that jump back would start the next iteration of a `goto` loop too early.
    fn before_backward_jumps(&self, block: &mut Block, labels: &mut HashSet<Symbol>) {
        for stmt in block {
            match stmt {
                Stmt::Label(label) => drop(labels.insert(*label)),
                Stmt::Goto(label) if labels.contains(label) => {
                    *stmt = Stmt::Block(vec![Stmt::Expr(self.meet(self.function.identity.at)), stmt.clone()])
                }
                _ => stmt.for_each_block_mut(|inner| self.before_backward_jumps(inner, labels)),
            }
        }
    }
}

/// Whether finding where `object` lies reads memory, as in `s[s[t]]`.
fn address_needs_a_load(object: &Expr) -> bool {
    let mut loads = false;
    object.for_each_operand(|operand| {
        loads |= match (&object.kind, &operand.kind) {
            (ExprKind::Field(..) | ExprKind::Decay(_), _) | (_, ExprKind::Decay(_)) => {
                address_needs_a_load(operand)
            }
            _ => operand.any(|part| {
                matches!(part.kind, ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_))
            }),
        }
    });
    loads
}
