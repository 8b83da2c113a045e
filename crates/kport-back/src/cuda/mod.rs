//! Prints lowered OpenCL, or in `program` a CUDA program's kernels, as CUDA.
//!
//! Statements and most expressions are C's, and come from the parent module.

mod builtins;
mod definition;
mod expression;
mod kernel;
mod lanewise;
mod library;
pub mod program;
pub mod reserved;

use kport_ir::Intrinsic;
use kport_syntax::Diagnostic;

use crate::inventory::Inventory;
use crate::names::{Names, Output};
use crate::{Context, Printed, Printer};
use kport_ir::opencl::Entry;
use kport_ir::vector::Lanewise;
use kport_ir::{FunctionId, Module};
use kport_passes::{Hints, Launcher, Target};
use std::collections::HashMap;

/// nvcc declares it for the device, but also reads kernels when it compiles for the host.
const DECLARE_PRINTF: &str = "#ifndef __CUDA_ARCH__\n#include <stdio.h>\n#endif";
/// More is allowed only as dynamic shared memory.
const STATIC_SHARED_BYTES: u64 = 48 << 10;
const NAMESPACE: &str = crate::CUDA_NAMESPACE;

pub fn print(
    module: &mut Module,
    entries: &[Entry],
    lanewise: &HashMap<FunctionId, Lanewise>,
    context: &Context,
) -> Printed {
    for kernel in entries {
        let name = &mut module[kernel.id].identity.name;
        if reserved::is_c_function(name) {
            *name = format!("{name}_").as_str().into();
        }
    }
    let (module, ids) = (&*module, entries.iter().map(|kernel| kernel.id).collect::<Vec<_>>());
    let mut inventory = Inventory::of(module, &ids);
    for (_, size) in entries.iter().flat_map(|kernel| &kernel.group_size) {
        size.walk(&mut |part| inventory.expr(module, part));
    }
    let mut printer = Printer {
        owns_shared: true,
        ..Printer::new(
            module,
            &inventory,
            Names::assign(module, &inventory, Output::Cuda),
            Target::CUDA,
            Hints::new(module, &ids, Target::CUDA, Launcher::Any),
        )
    };
    printer.macros(context);
    printer.cuda_definitions();
    for &id in &inventory.functions {
        printer.cuda_function(id, entries.iter().find(|kernel| kernel.id == id));
    }
    let code = std::mem::take(&mut printer.out);
    let helpers = lanewise::helpers(module, &inventory.functions, lanewise);
    let library = library::needed_by(&[&helpers, &code]);

    let kernels: Vec<_> = entries.iter().map(|kernel| printer.cuda_summary(kernel)).collect();
    printer.heading(context, &kernels);
    let prints = printer.calls_any(|callee| callee.intrinsic == Some(Intrinsic::Printf));
    let sections = [
        if prints { DECLARE_PRINTF } else { "" },
        &format!("namespace {NAMESPACE} {{"),
        &library,
        &helpers,
        &code,
        &format!("}}  // namespace {NAMESPACE}"),
    ];
    let sections: Vec<_> = sections.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
    let renamed = entries.iter().zip(&kernels).filter(|(_, kernel)| kernel.name != kernel.source_name);
    let warnings = renamed.map(|(entry, crate::Kernel { name, source_name, .. })| {
        *Diagnostic::new(
            entry.at,
            format!("CUDA reserves the name `{source_name}`, so this kernel is called `{name}`"),
        )
    });
    let large =
        entries.iter().zip(&kernels).filter(|(_, kernel)| kernel.local_memory_bytes > STATIC_SHARED_BYTES);
    let too_large = large.map(|(entry, kernel)| {
        let bytes = kernel.local_memory_bytes;
        let message = format!("this kernel has {bytes} bytes of `__local` variables, and CUDA builds none over {STATIC_SHARED_BYTES}");
        *Diagnostic::new(entry.at, message).help("make them smaller, or pass them as `__local` parameters")
    });
    Printed {
        warnings: warnings.chain(too_large).chain(printer.renamed_macros(context)).collect(),
        source: format!("{}{}\n", printer.out, sections.join("\n\n")),
        kernels,
    }
}
