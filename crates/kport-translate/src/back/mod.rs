//! Prints the IR as OpenCL C 1.2, or with `cuda` as CUDA, for people to read.

pub mod cuda;
mod definition;
mod expression;
mod function;
mod inventory;
mod library_symbols;
mod loop_hints;
mod macros;
mod names;
pub mod program;
mod reserved;
mod statement;
mod summary;
mod types;
mod unvectorised;

use std::collections::{HashMap, HashSet};

use kport_ir::{ConstantId, FunctionId, LocalId, Module};
use kport_syntax::preprocess::{MacroId, Unit};
use kport_syntax::{Diagnostic, Symbol};

pub use reserved::is_predefined_constant;

use crate::passes::with_other_bodies;
use inventory::{Definition, Inventory};
use names::{Names, Output, Scopes};

const IS_NVIDIA: &str = "#ifdef __NV_CL_C_VERSION";

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub macro_constants: &'a HashMap<MacroId, ConstantId>,
    /// From the command line and the spec.
    pub defines: &'a [(String, String)],
    pub spec: &'a crate::spec::Spec,
}

pub struct Printed {
    pub source: String,
    pub kernels: Vec<crate::Kernel>,
    pub warnings: Vec<Diagnostic>,
}

struct Printer<'a> {
    module: &'a Module,
    inventory: &'a Inventory,
    names: Names,
    scopes: Scopes,
    /// The function being printed.
    current: Option<FunctionId>,
    /// Whether it is a kernel that uses its local variables directly, rather than through `KP_OPAQUE`.
    owns_shared: bool,
    /// Whether kernels can be built to take an offset for each pointer.
    takes_offsets: bool,
    /// Whether loops are kept from being summed in another order.
    keeps_order: bool,
    /// The functions of the kernels that Intel's CPU driver must not vectorise in any way.
    unvectorised: HashSet<FunctionId>,
    /// The variables that are volatile on PoCL.
    kept: HashSet<(FunctionId, LocalId)>,
    /// Those printed so far. A jump to one of them makes a loop.
    labels: HashSet<(FunctionId, Symbol)>,
    out: String,
    depth: usize,
}

pub fn print(module: &Module, kernels: &[FunctionId], context: &Context) -> Printed {
    let inventory = Inventory::of(module, kernels);
    let names = Names::assign(module, &inventory, Output::OpenCl);
    let mut printer = Printer::new(module, &inventory, names);
    let summaries: Vec<_> = kernels.iter().map(|&kernel| printer.summary(kernel)).collect();
    printer.heading(context, &summaries);
    printer.extension_pragmas();
    printer.macros(context);
    printer.code(kernels);

    let warnings = kernels
        .iter()
        .zip(&summaries)
        .filter(|(id, _)| {
            let name = &module[**id].identity.name;
            reserved::is_reserved(name) || library_symbols::clashes_with_kernel(name)
        })
        .map(|(id, kernel)| {
            let identity = &module[*id].identity;
            *Diagnostic::new(
                identity.at,
                format!(
                    "OpenCL reserves the name `{}`, so this kernel is called `{}`",
                    identity.name, kernel.name
                ),
            )
        });
    let warnings = warnings.chain(printer.renamed_macros(context)).collect();
    Printed { warnings, kernels: summaries, source: printer.out }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, inventory: &'a Inventory, names: Names) -> Self {
        Printer {
            module,
            inventory,
            names,
            scopes: Scopes::default(),
            current: None,
            owns_shared: false,
            takes_offsets: false,
            keeps_order: false,
            unvectorised: HashSet::new(),
            kept: HashSet::new(),
            labels: HashSet::new(),
            out: String::new(),
            depth: 0,
        }
    }

    fn extension_pragmas(&mut self) {
        for extension in self.inventory.extensions(self.module, &self.inventory.functions) {
            self.line(&format!("#pragma OPENCL EXTENSION {extension} : enable"));
        }
        self.blank_line();
    }

    fn code(&mut self, kernels: &[FunctionId]) {
        let has_reason = |id: &FunctionId| unvectorised::reason(self.module, *id).is_some();
        let bodies =
            with_other_bodies(self.module, &Vec::from_iter(kernels.iter().copied().filter(has_reason)));
        self.unvectorised = self.module.reachable(bodies).into_iter().collect();
        self.opaque_macro(kernels);
        self.kept_macro(kernels);
        self.inventory.definitions.iter().for_each(|&definition| self.definition(definition));
        self.inventory.functions.iter().for_each(|&function| self.function(function));
    }

    fn heading(&mut self, context: &Context, kernels: &[crate::Kernel]) {
        if let Some(spec) = context.spec.renamed(kernels) {
            self.line(&format!("{}{}*/", crate::spec::OPENER, spec.replace("*/", "* /")));
        }
        self.line(&match self.names.is_cuda() {
            true => {
                format!("{}. Launch with grid = global / local and block = local.", crate::CUDA_SIGNATURE)
            }
            false => format!("{}. Launch with global = grid * block and local = block.", crate::SIGNATURE),
        });
        self.blank_line();
        for comment in
            context.unit.heading.iter().filter(|comment| !comment.text.starts_with(crate::spec::OPENER))
        {
            if comment.blank_line_before {
                self.blank_line();
            }
            self.comment(comment.text);
        }
        self.blank_line();
    }

    fn line(&mut self, text: &str) {
        if !text.starts_with('#') {
            self.out.extend(std::iter::repeat_n("    ", self.depth));
        }
        self.out.push_str(text);
        self.out.push('\n');
    }

    fn blank_line(&mut self) {
        if !self.out.ends_with("\n\n") && !self.out.ends_with("{\n") {
            self.out.push('\n');
        }
    }

    fn comment(&mut self, text: Symbol) {
        let text = harmless(&text);
        for (index, line) in text.lines().enumerate() {
            match line.trim_start() {
                starred if index > 0 && starred.starts_with('*') => {
                    self.line(&format!(" {}", starred.trim_end()))
                }
                _ if index > 0 => self.out.extend([line.trim_end(), "\n"]),
                _ => self.line(line.trim_end()),
            }
        }
    }

    fn comments(&mut self, comments: &[Symbol]) {
        comments.iter().for_each(|&comment| self.comment(comment));
    }

    fn name_of(&self, definition: Definition) -> &'static str {
        self.names.of(definition).as_str()
    }
}

/// A comment that cannot swallow the next line, as one ending in a backslash or its trigraph `??/` would.
fn harmless(comment: &str) -> String {
    comment.trim_end_matches(['\\', ' ']).replace("??/", "?? /").replace('\0', " ")
}
