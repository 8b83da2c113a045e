//! Prints the IR as OpenCL C 1.2, or with `cuda` as CUDA, for people to read. The files at this level print the C that
//! both languages share.
//!
//! Internal to kport: nothing here is a stable API.

pub mod cuda;
mod definition;
mod expression;
mod inventory;
mod macros;
mod manifest;
mod names;
pub mod native;
mod opencl;
mod statement;
mod types;

use std::collections::{HashMap, HashSet};

use kport_ir::{ConstantId, FunctionId, Module};
use kport_passes::{Hints, Launcher, Ptx, Target};
use kport_syntax::preprocess::{MacroId, Unit};
use kport_syntax::{Diagnostic, Symbol};

pub use manifest::{Kernel, Parameter, ParameterKind};
pub use opencl::program;

use inventory::{Definition, Inventory};
use names::{Names, Output, Scopes};
use opencl::{library_symbols, reserved};

/// The first line of every translation to OpenCL C starts with this, which is how kport knows a file that it wrote.
pub const SIGNATURE: &str = "// Translated from CUDA by kport";
/// The same for a translation to CUDA.
pub const CUDA_SIGNATURE: &str = "// Translated from OpenCL C by kport";
/// Printed CUDA is in this namespace, because nvcc always includes the host's headers.
pub const CUDA_NAMESPACE: &str = "opencl";

const SPEC_OPENER: &str = "/* ktune";

pub struct Context<'a> {
    pub unit: &'a Unit,
    pub macro_constants: &'a HashMap<MacroId, ConstantId>,
    /// From the command line and the spec.
    pub defines: &'a [(String, String)],
    /// The tuning spec, if there is one, for kernels that have these names in the output.
    pub spec: &'a dyn Fn(&[Kernel]) -> Option<String>,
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
    /// Whether it is a kernel that uses its shared variables directly, rather than through pointers to them.
    owns_shared: bool,
    /// The macro that a quirk wants those pointers to pass through.
    shared_wrapper: &'static str,
    /// Whether kernels can be built to take an offset for each pointer.
    takes_offsets: bool,
    target: Target,
    hints: Hints<'a>,
    /// Those printed so far. A jump to one of them makes a loop.
    labels: HashSet<(FunctionId, Symbol)>,
    out: String,
    depth: usize,
}

pub fn print(module: &Module, kernels: &[FunctionId], target: Target, context: &Context) -> Printed {
    let inventory = Inventory::of(module, kernels);
    let names = Names::assign(module, &inventory, Output::OpenCl);
    let mut printer =
        Printer::new(module, &inventory, names, target, Hints::new(module, kernels, target, Launcher::Any));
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
    fn new(
        module: &'a Module,
        inventory: &'a Inventory,
        names: Names,
        target: Target,
        hints: Hints<'a>,
    ) -> Self {
        Printer {
            module,
            inventory,
            names,
            scopes: Scopes::default(),
            current: None,
            owns_shared: false,
            takes_offsets: false,
            shared_wrapper: "",
            target,
            hints,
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
        self.define_shared_wrapper(kernels);
        self.define_load_wrapper();
        self.inventory.definitions.iter().for_each(|&definition| self.definition(definition));
        self.inventory.functions.iter().for_each(|&function| self.function(function));
    }

    fn heading(&mut self, context: &Context, kernels: &[crate::Kernel]) {
        if let Some(spec) = (context.spec)(kernels) {
            self.line(&format!("{}{}*/", SPEC_OPENER, spec.replace("*/", "* /")));
        }
        self.line(&match self.names.is_cuda() {
            true => {
                format!("{}. Launch with grid = global / local and block = local.", crate::CUDA_SIGNATURE)
            }
            false if self.target.is_one_driver() => format!(
                "{SIGNATURE}, for `{}` alone. Launch with global = grid * block and local = block.",
                self.target.name
            ),
            false => format!("{}. Launch with global = grid * block and local = block.", crate::SIGNATURE),
        });
        self.blank_line();
        for comment in context.unit.heading.iter().filter(|comment| !comment.text.starts_with(SPEC_OPENER)) {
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

    fn lines(&mut self, lines: &[&str]) {
        lines.iter().for_each(|line| self.line(line));
    }

    /// The directive that starts code for the drivers with PTX, or for those without.
    fn if_ptx(&self, has_ptx: bool) -> String {
        let Ptx::WhereDefined(name) = self.target.ptx else {
            unreachable!("a pass has chosen for the one driver")
        };
        format!("#{} {name}", if has_ptx { "ifdef" } else { "ifndef" })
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
