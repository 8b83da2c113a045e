//! Kernels for the CPU's own vector units: the passes of the device `native`.
//!
//! 1. `lower` inlines everything into [`Code`], which describes one thread.
//! 2. `promote`, `simplify` and `prune` take turns until a thread's variables and small arrays are values.
//! 3. That code is printed as it is, as the scalar version, which runs any kernel on any processor.
//! 4. Unless `progress` finds that threads need to run independently, `vectorize` makes versions in which a gang of
//!    threads is one vector. `dependence` tells the printer what stays scalar there, and `reloads` spares loads.

mod addresses;
mod builder;
pub mod code;
pub mod deferral;
pub mod dependence;
mod divisions;
mod fold;
mod forward;
mod interchange;
mod lifetimes;
mod lower;
mod one_lane;
mod progress;
mod promote;
mod prune;
mod reloads;
mod simplify;
#[cfg(test)]
mod tests;
mod unnest;
mod unroll;
mod vectorize;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use kport_ir::{FunctionId, GlobalId, Module, Storage};
use kport_syntax::Result;

use code::{Code, Label, Op, Statement, Ty};
pub use interchange::strides_by_grid;
pub use lower::value_type;
pub use vectorize::{Blocks, Version, vectorize};

/// A block's shared memory lies within this many bytes.
pub const SHARED_BYTES: u64 = 256 << 10;
const MAX_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Keeps the user's variables and functions, for a debugger.
    pub debugs: bool,
    /// Checks each access to memory and each barrier.
    pub sanitizes: bool,
    pub flushes_denormals: bool,
    /// Forbids fusing a product into a sum.
    pub keeps_products: bool,
}

pub struct Function {
    pub code: Code,
    pub spin_loops: HashSet<Label>,
    pub is_recursive: bool,
}

pub struct Kernel {
    pub id: FunctionId,
    pub own: Function,
    /// The functions that it calls, directly or not.
    pub callees: BTreeSet<FunctionId>,
    pub globals: BTreeSet<GlobalId>,
    /// It expects a warp's lanes to run in step, as GPUs before Volta promised.
    pub relies_on_lock_step: bool,
    /// It has barriers or warp operations.
    pub cooperates: bool,
    pub spins: bool,
    pub has_doubles: bool,
    /// Its threads meet where the lanes of a vector cannot.
    needs_coroutines: bool,
    callees_see_lanes: bool,
}

pub struct Program {
    pub kernels: Vec<Result<Kernel>>,
    /// Those that are not inlined.
    pub functions: BTreeMap<FunctionId, Function>,
}

pub fn prepare(module: &Module, kernels: &[FunctionId], options: Options) -> Program {
    let calls = lower::Calls::of(module, kernels, options);
    let mut context = Context { module, calls, options, functions: BTreeMap::new() };
    let kernels = kernels.iter().map(|&id| context.kernel(id)).collect();
    Program { kernels, functions: context.functions }
}

pub fn is_shared(module: &Module, op: Op) -> bool {
    op == Op::Counter
        || matches!(op, Op::Global(id) if matches!(module[id].storage, Storage::Shared | Storage::DynamicShared))
}

struct Context<'a> {
    module: &'a Module,
    calls: lower::Calls,
    options: Options,
    functions: BTreeMap<FunctionId, Function>,
}

impl Context<'_> {
    fn function(&self, id: FunctionId, code: Code) -> Function {
        let optimized = optimize(&code);
        let mut spin_loops = progress::spin_loops(self.module, &optimized);
        let keeps = self.options.debugs && !self.module[id].identity.builtin;
        if keeps && !spin_loops.is_empty() {
            // The loops are not told apart in the code as written, so each lets other threads run.
            spin_loops = (0..code.labels).map(Label).collect();
        }
        Function {
            code: if keeps { code } else { optimized },
            spin_loops,
            is_recursive: self.calls.recursive.contains(&id),
        }
    }

    fn kernel(&mut self, id: FunctionId) -> Result<Kernel> {
        let (module, debugs) = (self.module, self.options.debugs);
        let mut own = self.function(id, lower::kernel(module, &self.calls, id, |_| debugs)?);
        let argument = |op| if let Op::Argument(index) = op { Some(index as usize) } else { None };
        let usages = promote::usages(&own.code, module[id].parameter_count, argument);
        let needs_copy = |index: usize| debugs || usages[index].escapes || usages[index].is_written;
        if !debugs && (0..usages.len()).any(needs_copy) {
            own = self.function(id, lower::kernel(module, &self.calls, id, needs_copy)?);
        }
        let (mut callees, mut pending) = (BTreeSet::new(), called_by(&own.code));
        while let Some(callee) = pending.pop() {
            if !self.functions.contains_key(&callee) {
                let function = self.function(callee, lower::function(module, &self.calls, callee)?);
                self.functions.insert(callee, function);
            }
            if callees.insert(callee) {
                pending.extend(called_by(&self.functions[&callee].code));
            }
        }
        let called = Vec::from_iter(callees.iter().map(|callee| &self.functions[callee]));
        let with_own = [&called[..], &[&own]].concat();
        let (others, all) = (|| called.iter().copied(), || with_own.iter().copied());
        let cooperates =
            |it: &Function| it.code.contains(&it.code.body, |op| matches!(op, Op::Barrier | Op::Warp(_)));
        let global = |op| if let Op::Global(id) = op { Some(id) } else { None };
        let stores_volatile = |code: &Code| {
            code.values_in(&code.body).into_iter().any(|value| {
                matches!(code[value].op, Op::Store(access) if access.is_volatile)
                    && !matches!(code[code.root(code[value].operands[0])].op, Op::Slot(_))
            })
        };
        let user_functions =
            callees.iter().filter(|&&it| !module[it].identity.builtin).map(|it| &self.functions[it]);
        let relies_on_lock_step = user_functions.chain([&own]).any(|it| stores_volatile(&it.code))
            || !self.options.sanitizes && crate::first_race(module, id).is_some();
        let globals = all().flat_map(|it| it.code.leaves()).filter_map(global).collect();
        Ok(Kernel {
            id,
            globals,
            relies_on_lock_step,
            cooperates: all().any(cooperates),
            needs_coroutines: others().any(cooperates) || self.calls.tangled.contains(&id),
            callees_see_lanes: others().any(|it| it.code.leaves().any(|op| op == Op::Lane)),
            spins: all().any(|it| !it.spin_loops.is_empty()),
            has_doubles: all().any(|it| it.code.instructions.iter().any(|it| it.ty == Ty::F64)),
            callees,
            own,
        })
    }
}

fn called_by(code: &Code) -> Vec<FunctionId> {
    let callee = |value| if let Op::Call(callee) = code[value].op { Some(callee) } else { None };
    code.values_in(&code.body).into_iter().filter_map(callee).collect()
}

fn simplified(code: &Code, unrolls: bool) -> Code {
    let mut code = simplify::run(code, unrolls, &mut |_, _, _, _| None);
    prune::run(&mut code);
    code
}

/// A variable without an owner is left by a loop that does not repeat, and the next round removes it.
fn settled(mut code: Code) -> Code {
    prune::run(&mut code);
    while code.variables.iter().any(|variable| variable.owner.is_none()) {
        code = simplified(&code, false);
    }
    code
}

fn optimize(lowered: &Code) -> Code {
    let size = |code: &Code| {
        let mut counts = (0, 0);
        code::walk(&code.body, &mut |it| {
            counts = (counts.0 + 1, counts.1 + usize::from(matches!(it, Statement::Loop(..))))
        });
        counts
    };
    let mut code = simplified(promote::run(lowered).as_ref().unwrap_or(lowered), false);
    for _ in 0..MAX_ROUNDS {
        let (before, promoted) = (size(&code), promote::run(&code));
        let has_promoted = promoted.is_some();
        code = promoted.unwrap_or(code);
        prune::nest_exits(&mut code.body);
        code = simplified(&code, true);
        if !has_promoted && size(&code) == before {
            break;
        }
    }
    dump("native", &code);
    settled(code)
}

fn dump(stage: &str, code: &Code) {
    if std::env::var("KPORT_DUMP").is_ok_and(|wanted| wanted == stage || wanted == "all") {
        eprintln!("--- after {stage} ---\n{}", code.dump());
    }
}
