//! One kernel as a file of its own, with no macro left open.

use kport_ir::{ConstantId, FunctionId, GlobalId, LocalId, Module};
use kport_passes::{Hints, Launcher, Target};

use super::function::is_symbol;
use crate::Printer;
use crate::inventory::{Definition, Inventory};
use crate::names::{Names, Output, Variable};

const IF_OFFSETS: &str = "#ifdef KP_OFFSETS";

pub struct Printed {
    pub source: String,
    pub summary: crate::Kernel,
    /// The variables that it takes as its last arguments.
    pub passed: Vec<GlobalId>,
    /// As printed.
    pub parameter_names: Vec<String>,
}

/// For kport's runtime.
pub fn print(module: &Module, kernel: FunctionId, target: Target) -> Printed {
    print_for(module, kernel, target, Launcher::Runtime)
}

/// For any launcher.
pub fn print_alone(module: &Module, kernel: FunctionId) -> Printed {
    print_for(module, kernel, Target::ANY, Launcher::OfVariant)
}

fn print_for(module: &Module, kernel: FunctionId, target: Target, launcher: Launcher) -> Printed {
    let takes_offsets = launcher == Launcher::Runtime;
    let inventory = Inventory::of(module, &[kernel]);
    let names = Names::assign(module, &inventory, Output::OpenClUnderOwnMacros);
    let hints = Hints::new(module, &[kernel], target, launcher);
    let mut printer = Printer { takes_offsets, ..Printer::new(module, &inventory, names, target, hints) };
    printer.extension_pragmas();
    for definition in &inventory.definitions {
        if let Definition::Constant(id) = *definition {
            printer.fixed_macro(id);
        }
    }
    printer.code(&[kernel]);
    let (summary, passed) = (printer.summary(kernel), printer.kernel_variables(kernel, is_symbol));
    // The kernel is printed last, so its names are still known.
    let own = (0..module[kernel].parameter_count as u32).map(|index| Variable::Local(LocalId(index)));
    let variables = own
        .chain(summary.dynamic_shared.then_some(Variable::DynamicShared))
        .chain(passed.iter().map(|&id| Variable::Global(id)));
    let parameter_names = variables.map(|variable| printer.variable(variable).to_string()).collect();
    Printed { summary, passed, parameter_names, source: printer.out }
}

impl Printer<'_> {
    fn fixed_macro(&mut self, id: ConstantId) {
        let constant = &self.module[id];
        if constant.is_macro && !constant.identity.builtin {
            let name = self.name_of(Definition::Constant(id));
            self.line(&format!("#undef {name}\n#define {name} {}", self.macro_body(&constant.value)));
        }
    }

    fn offset_pointers(&self, id: FunctionId) -> Vec<LocalId> {
        let function = &self.module[id];
        let parameters = (0..function.parameter_count as u32).map(LocalId);
        parameters
            .filter(|&local| {
                self.takes_offsets && function.kernel.is_some() && function[local].ty.pointee().is_some()
            })
            .collect()
    }

    /// Without shared virtual memory, a pointer into a buffer is passed as the buffer and an offset.
    pub(crate) fn add_offset_parameters(&self, id: FunctionId, parameters: &mut [String]) {
        let offsets: String =
            self.offset_pointers(id).iter().map(|local| format!(", ulong kp_offset_{}", local.0)).collect();
        if let Some(last) = parameters.last_mut().filter(|_| !offsets.is_empty()) {
            *last += &format!("\n{IF_OFFSETS}\n    {offsets}\n#endif\n");
        }
    }

    pub(crate) fn apply_offsets(&mut self, id: FunctionId) {
        for local in self.offset_pointers(id) {
            let (name, ty) =
                (self.variable(Variable::Local(local)), self.type_name(&self.module[id][local].ty));
            let (index, offset) = (local.0, format!("kp_offset_{}", local.0));
            self.line(&format!("#ifdef KP_ADDRESS_{index}\n    {name} = ({ty}){offset};"));
            self.line(&format!(
                "#elif KP_OFFSETS\n    {name} = ({ty})((__global char *){name} + {offset});\n#endif"
            ));
        }
    }
}
