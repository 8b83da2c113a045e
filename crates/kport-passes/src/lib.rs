//! Analyses and rewrites of the IR. `pipeline.rs` has their order, and `target.rs` the devices that they serve.
//!
//! Internal to kport: nothing here is a stable API.

mod analysis;
mod legalize;
mod normalize;
mod pipeline;
mod quirks;
pub mod simd;
mod target;
#[cfg(test)]
mod testing;
pub mod variants;

use std::collections::HashSet;

use kport_ir::{Function, FunctionId, Helper, Helpers, Identity, Module, Type};
use kport_syntax::{Diagnostic, Result};

pub use analysis::effects;
pub use analysis::uniformity::first_divergent_barrier;
pub use legalize::cuda::recursive_call;
pub use legalize::lockstep::first_race;
pub use legalize::{recursion, stopping};
pub use pipeline::{cuda_to_opencl, opencl_to_cuda, opencl_to_opencl, order_lock_step};
pub use quirks::{Hints, Launcher};
pub use target::{Driver, Ptx, Target};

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
