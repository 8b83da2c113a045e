//! Rewrites the IR until OpenCL C 1.2 can express it, and means by it what CUDA does.

mod alignment;
mod arithmetic;
pub mod array_choices;
mod constant_branches;
pub mod cuda;
mod early_exit;
pub mod effects;
mod inline;
pub mod kept_values;
mod lockstep;
pub mod loop_variables;
mod machine;
mod one_barrier;
mod own_parameters;
mod pocl;
mod predication;
pub mod recursion;
pub mod respell;
mod scaled_index;
mod simulation;
mod spaces;
mod tidy;
mod uniformity;
pub mod unswitching;
pub mod variants;
mod whole_copies;

use std::collections::{HashMap, HashSet};

use kport_ir::{Function, FunctionId, Identity, Kernel, Module, Type};
use kport_syntax::{Diagnostic, Result};

pub use lockstep::first_race;
pub use uniformity::first_divergent_barrier;

/// The prelude's functions that the passes call.
#[derive(Clone, Copy)]
enum Helper {
    Divide,
    ShiftLeft,
    ShiftLeft64,
    ShiftRight,
    ShiftRight64,
    SignedShiftRight,
    SignedShiftRight64,
    Converge,
    Schedule,
    Arrived,
    AnyThread,
}

/// In the order of `Helper`.
pub const HELPERS: [&str; 11] = [
    "__kp_div",
    "__kp_shl",
    "__kp_shl64",
    "__kp_shr",
    "__kp_shr64",
    "__kp_sar",
    "__kp_sar64",
    "__kp_converge",
    "__kp_schedule",
    "__kp_arrived_scheduled",
    "__kp_any_thread",
];

struct Helpers(Vec<FunctionId>);

impl std::ops::Index<Helper> for Helpers {
    type Output = FunctionId;

    fn index(&self, helper: Helper) -> &FunctionId {
        &self.0[helper as usize]
    }
}

/// Gives the kernels that are ready to print, and why each of the others is not.
pub fn run(
    module: &mut Module,
    kernels: Vec<FunctionId>,
    helpers: Vec<FunctionId>,
) -> (Vec<FunctionId>, Vec<Diagnostic>) {
    let mut failures = Vec::new();
    let mut keep = |result: Result<FunctionId>| result.map_err(|error| failures.push(*error)).ok();
    let mut finite = HashSet::new();
    let kernels: Vec<_> = kernels
        .into_iter()
        .filter_map(|kernel| keep(refuse_recursion(module, kernel, &mut Vec::new(), &mut finite)))
        .collect();
    let helpers = Helpers(helpers);
    whole_copies::run(module, &kernels);
    for &kernel in &kernels {
        let findings = simulation::run(module, kernel, simulation::Volatile::StoresMeet);
        lockstep::order_races(module, kernel, &findings.races, &helpers);
        restrain_pocl(module, kernel, findings.revisits_strided_memory);
    }
    kernels.iter().for_each(|&kernel| own_parameters::run(&mut module[kernel]));
    scaled_index::run(module, &kernels);
    arithmetic::run(module, &kernels, &helpers);

    let mut specializer = spaces::Specializer::new(module);
    let kernels: Vec<_> = kernels.into_iter().filter_map(|kernel| keep(specializer.root(kernel))).collect();
    let helpers = Helpers(
        helpers
            .0
            .into_iter()
            .map(|helper| specializer.root(helper).expect("the helpers take no pointers"))
            .collect(),
    );

    for id in module.reachable(kernels.iter().copied()) {
        lockstep::order_volatile_stores(module, id, &helpers);
    }
    let waits = uniformity::Waits::of(module, kernels.iter().chain(&helpers.0).copied());
    let mut verdicts = HashMap::new();
    for &kernel in &kernels {
        alignment::run(module, kernel);
        restrain_pocl(module, kernel, pocl::is_unsafe(module, kernel, &waits));
        if !uniformity::waits_together(module, kernel, &waits, &mut verdicts) {
            let portable = predication::build(module, kernel, &waits, &helpers)
                .unwrap_or_else(|| machine::build(module, kernel, &waits, &helpers));
            let portable = module.add_function(portable);
            module[kernel].kernel.iter_mut().for_each(|kernel| kernel.portable = Some(portable));
        }
    }
    early_exit::run(
        module,
        &kernels.iter().copied().filter(|&kernel| !waits.includes(kernel)).collect::<Vec<_>>(),
    );
    for id in module.reachable(with_other_bodies(module, &kernels)) {
        tidy::run(module, id);
        loop_variables::run(&mut module[id]);
    }
    kernels.iter().for_each(|&kernel| one_barrier::run(module, kernel));
    unswitching::run(module, &with_other_bodies(module, &kernels));
    (kernels, failures)
}

fn restrain_pocl(module: &mut Module, kernel: FunctionId, is_needed: bool) {
    module[kernel].kernel.iter_mut().for_each(|kernel| kernel.restrains_pocl |= is_needed);
}

pub fn with_other_bodies(module: &Module, kernels: &[FunctionId]) -> Vec<FunctionId> {
    kernels
        .iter()
        .flat_map(|&id| [Some(id), module[id].kernel.as_ref().and_then(Kernel::other_body)])
        .flatten()
        .collect()
}

fn refuse_recursion(
    module: &Module,
    id: FunctionId,
    callers: &mut Vec<FunctionId>,
    finite: &mut HashSet<FunctionId>,
) -> Result<FunctionId> {
    if finite.contains(&id) {
        return Ok(id);
    }
    callers.push(id);
    for (callee, at) in module[id].calls() {
        let name = module[callee].identity.name;
        if callers.contains(&callee) {
            return Err(Diagnostic::refusal(
                at,
                format!("`{name}` is recursive, which OpenCL forbids"),
                "use a loop with a stack of its own, or build the whole program with `kport cc`",
            ));
        }
        if module[callee].body.is_none() && module[callee].spelling.is_none() {
            return Err(Diagnostic::new(at, format!("`{name}` could not be translated"))
                .help("fix the error reported for it"));
        }
        refuse_recursion(module, callee, callers, finite)?;
    }
    callers.pop();
    finite.insert(id);
    Ok(id)
}

/// Adds a function that prints as an OpenCL expression.
fn spelled(module: &mut Module, spelling: &str, result: Type) -> FunctionId {
    let identity = Identity { builtin: true, ..Identity::default() };
    module.add_function(Function { spelling: Some(spelling.into()), ..Function::new(identity, result) })
}

/// Edits one function with the rest of the module at hand.
fn edit<T>(
    module: &mut Module,
    id: FunctionId,
    work: impl FnOnce(&Module, &mut Function, &mut kport_ir::Block) -> T,
) -> Option<T> {
    let mut body = module[id].body.take()?;
    let mut function = module[id].clone();
    let known = function.locals.len();
    let result = work(module, &mut function, &mut body);
    // The temporaries that a pass adds are declared at the top.
    body.splice(
        ..0,
        (known..function.locals.len())
            .map(|index| kport_ir::Stmt::Declare(kport_ir::LocalId(index as u32), None)),
    );
    module[id] = Function { body: Some(body), ..function };
    Some(result)
}
