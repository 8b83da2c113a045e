//! The order of the passes, for each way from a source language to an output.

use std::collections::{HashMap, HashSet};

use kport_ir::opencl::Entry;
use kport_ir::vector::Lanewise;
use kport_ir::{FunctionId, Helpers, Module};
use kport_syntax::{Diagnostic, Result};

use crate::analysis::simulation::{self, Volatile, Watched};
use crate::analysis::uniformity::{self, Reach};
use crate::legalize::{self, alignment, arithmetic, lockstep, machine, one_target, predication, spaces};
use crate::normalize::{tidy, whole_copies};
use crate::{Ptx, Target, quirks, refuse_recursion};

/// Makes CUDA's kernels into ones that OpenCL C 1.2 can express on `target`, and that mean there what they do in CUDA.
/// Gives the kernels that are ready to print, and why each of the others is not.
pub fn cuda_to_opencl(
    module: &mut Module,
    mut kernels: Vec<FunctionId>,
    helpers: &Helpers,
    target: &Target,
) -> (Vec<FunctionId>, Vec<Diagnostic>) {
    let mut failures = Vec::new();
    let mut keep = |result: Result<FunctionId>| result.map_err(|error| failures.push(*error)).ok();
    let mut finite = HashSet::new();
    kernels.retain(|&kernel| keep(refuse_recursion(module, kernel, &mut Vec::new(), &mut finite)).is_some());
    if target.ptx == Ptx::No {
        kernels.retain(|&kernel| keep(one_target::refuse_ptx(module, kernel, target)).is_some());
    }
    finished("lowering", module, &kernels);

    order_races(module, &kernels, helpers, Watched::All);
    quirks::before_legalizing(module, &kernels, target);
    arithmetic::run(module, &kernels, helpers);
    finished("arithmetic", module, &kernels);

    let mut specializer = spaces::Specializer::new(module);
    let kernels: Vec<_> = kernels.into_iter().filter_map(|kernel| keep(specializer.root(kernel))).collect();
    let helpers = helpers.map(|helper| specializer.root(helper).expect("the helpers take no pointers"));
    finished("spaces", module, &kernels);

    for id in module.reachable(kernels.iter().copied()) {
        lockstep::order_volatile_stores(module, id, &helpers);
    }
    let synchronizing = Reach::of_synchronization(module, kernels.iter().copied().chain(helpers.all()));
    let mut verdicts = HashMap::new();
    for &kernel in &kernels {
        alignment::run(module, kernel);
        if target.ptx != Ptx::Yes && !uniformity::is_convergent(module, kernel, &synchronizing, &mut verdicts)
        {
            let emulated = predication::build(module, kernel, &synchronizing, &helpers)
                .unwrap_or_else(|| machine::build(module, kernel, &synchronizing, &helpers));
            let emulated = module.add_function(emulated);
            let kernel = module.kernel_mut(kernel);
            (kernel.without_ptx, kernel.has_divergent_barriers) = (Some(emulated), true);
        }
    }
    finished("barriers", module, &kernels);

    quirks::before_tidying(module, &kernels, &synchronizing, target);
    one_target::choose_branches(module, &kernels, target);
    module.reachable(module.with_other_bodies(&kernels)).into_iter().for_each(|id| tidy::run(module, id));
    quirks::after_tidying(module, &kernels, target);
    one_target::choose_bodies(module, &kernels, target);
    finished("quirks", module, &kernels);
    (kernels, failures)
}

/// Adds warp barriers where a kernel relies on lock-step. This is the only pass that CUDA as a target needs, since
/// NVIDIA's compiler reorders such accesses too.
pub fn order_lock_step(module: &mut Module, kernels: &[FunctionId], helpers: &Helpers) {
    order_races(module, kernels, helpers, Watched::KnownAddresses);
}

fn order_races(module: &mut Module, kernels: &[FunctionId], helpers: &Helpers, watched: Watched) {
    whole_copies::run(module, kernels);
    for &kernel in kernels {
        let findings = simulation::run(module, kernel, Volatile::StoresMeet, watched);
        lockstep::order_races(module, kernel, &findings.races, helpers);
        let kernel = module.kernel_mut(kernel);
        kernel.relies_on_lock_step = !findings.races.is_empty();
        kernel.revisits_strided_memory = findings.revisits_strided_memory;
    }
}

/// Keeps the kernels that are ready to print as CUDA, and gives the reason for each of the others.
pub fn opencl_to_cuda(module: &mut Module, kernels: &mut Vec<Entry>) -> Vec<Diagnostic> {
    let failures = legalize::cuda::run(module, kernels);
    finished("cuda", module, &Vec::from_iter(kernels.iter().map(|kernel| kernel.id)));
    failures
}

/// Makes an OpenCL kernel ready to print as OpenCL C again, which its derived variants need.
pub fn opencl_to_opencl(
    module: &mut Module,
    kernel: FunctionId,
    lanewise: &HashMap<FunctionId, Lanewise>,
    is_builtin: fn(&str) -> bool,
) -> Result<FunctionId> {
    let kernel = legalize::respell::run(module, kernel, lanewise, is_builtin)?;
    quirks::intel_cpu::protect_opencl(module, kernel);
    finished("quirks", module, &[kernel]);
    Ok(kernel)
}

/// Marks the end of a stage. A debug build validates the IR here, and `KPORT_DUMP=stage` or `=all` prints it.
pub(crate) fn finished(stage: &str, module: &Module, kernels: &[FunctionId]) {
    if std::env::var("KPORT_DUMP").is_ok_and(|wanted| wanted == stage || wanted == "all") {
        eprintln!("--- after {stage} ---\n{}", module.dump(module.with_other_bodies(kernels)));
    }
    if cfg!(debug_assertions)
        && let Err(invalid) = module.validate(module.with_other_bodies(kernels))
    {
        panic!("after {stage}, {invalid}:\n{}", module.dump_function(invalid.function));
    }
}
