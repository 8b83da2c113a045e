//! The lines that quirks add to printed code. The printer asks for them at fixed places, and knows no driver itself.

use std::collections::HashSet;

use kport_ir::{Expr, FunctionId, Loop, Module};

use super::intel_cpu::{hidden_shared, loop_vectors, scalar_kernels, unswitching};
use super::pocl::{opaque_shared, pinned_loads, restraint, single_barrier};
use crate::{Driver, Target};

/// Each line stands under its own driver's `#ifdef`.
pub type Lines = &'static [&'static str];

/// Who will launch the printed code.
#[derive(Clone, Copy, PartialEq)]
pub enum Launcher {
    /// The user's own host code, for a translation.
    Any,
    /// ktune or the user, for a derived variant. Its floats must be summed in the original's order.
    OfVariant,
    /// kport's runtime, which wants that order too. It also sets the drivers' own switches, so it needs fewer lines.
    Runtime,
}

pub struct Hints<'a> {
    module: &'a Module,
    target: Target,
    launcher: Launcher,
    /// The functions of the kernels that must not be vectorised in any way.
    scalar_functions: HashSet<FunctionId>,
    pinned: pinned_loads::Loads,
}

impl<'a> Hints<'a> {
    /// `kernels` are those that are printed into one file.
    pub fn new(module: &'a Module, kernels: &[FunctionId], target: Target, launcher: Launcher) -> Self {
        let mut hints =
            Hints { module, target, launcher, scalar_functions: HashSet::new(), pinned: HashSet::new() };
        let scalar = Vec::from_iter(kernels.iter().copied().filter(|&id| hints.why_scalar(id).is_some()));
        hints.scalar_functions = module.reachable(module.with_other_bodies(&scalar)).into_iter().collect();
        if target.avoids(Driver::Pocl) && launcher != Launcher::Runtime {
            hints.pinned = pinned_loads::find(module, kernels);
        }
        hints
    }

    /// The definition of the macro that [`Self::load_wrapper`] gives, if any load needs it.
    pub fn load_wrapper_definition(&self) -> Lines {
        if self.pinned.is_empty() { &[] } else { &pinned_loads::DEFINITION }
    }

    /// The macro that this expression of the module must pass through, if it is a load that must not be repeated.
    pub fn load_wrapper(&self, expr: &Expr) -> Option<&'static str> {
        self.pinned.contains(&(expr as *const Expr)).then_some(pinned_loads::MACRO)
    }

    fn only_for(&self, driver: Driver, is_needed: impl FnOnce() -> bool, lines: Lines) -> Lines {
        if self.target.avoids(driver) && is_needed() { lines } else { &[] }
    }

    fn why_scalar(&self, kernel: FunctionId) -> Option<&'static str> {
        self.target.avoids(Driver::IntelCpu).then(|| scalar_kernels::reason(self.module, kernel))?
    }

    /// The directive under which a kernel keeps its first body rather than its single-barrier one, and why it has both.
    pub fn single_barrier_choice(&self) -> [&'static str; 2] {
        single_barrier::CHOICE
    }

    pub fn before_kernel(&self, body: FunctionId) -> Vec<&'static str> {
        let with_attribute = |reason| [reason].into_iter().chain(scalar_kernels::ATTRIBUTE);
        self.why_scalar(body).into_iter().flat_map(with_attribute).collect()
    }

    pub fn at_kernel_start(&self, body: FunctionId) -> Lines {
        let is_restrained =
            || self.module[body].kernel.as_ref().is_some_and(|kernel| kernel.forbids_reordering);
        self.only_for(Driver::Pocl, is_restrained, &restraint::LINES)
    }

    /// The macro through which a kernel must take the addresses of its shared variables, if any, and its definition.
    pub fn shared_wrapper(&self, kernel: FunctionId) -> Option<(&'static str, Lines)> {
        if self.target.avoids(Driver::IntelCpu) && hidden_shared::is_needed(self.module, kernel) {
            return Some((hidden_shared::MACRO, &hidden_shared::DEFINITION));
        }
        let is_needed = self.target.avoids(Driver::Pocl) && opaque_shared::is_needed(self.module, kernel);
        is_needed.then_some((opaque_shared::MACRO, &opaque_shared::DEFINITION))
    }

    pub fn before_loop(&self, function: FunctionId, looping: &Loop) -> Lines {
        let is_scalar = self.scalar_functions.contains(&function);
        let is_needed =
            || loop_vectors::are_forbidden(self.module, looping, is_scalar, self.launcher != Launcher::Any);
        self.only_for(Driver::IntelCpu, is_needed, &loop_vectors::LINES)
    }

    /// The lines for the start of a loop's body, and those for its end.
    pub fn in_loop(&self, looping: &Loop) -> [Lines; 2] {
        // The driver lifts a mark out of the loop if it comes before the first test.
        let needs_last = looping.condition.as_ref().is_none_or(Expr::is_c_constant);
        [true, needs_last].map(|is_needed| {
            self.only_for(Driver::IntelCpu, || is_needed && looping.forbids_unswitching, &unswitching::LINES)
        })
    }

    /// A `goto` to an earlier label makes a loop too.
    pub fn before_backward_jump(&self) -> Lines {
        self.only_for(Driver::IntelCpu, || true, &unswitching::LINES)
    }
}
