//! Prints the kernels of a whole program as CUDA again, for NVRTC.
//!
//! The IR comes straight from the front end. No pass has legalised it, since CUDA has all that it uses.

use kport_ir::*;
use kport_passes::{Hints, Launcher, Target};

use super::{builtins, reserved};
use crate::Printer;
use crate::expression::{ASSIGNMENT, POSTFIX, Piece, UNARY, at_least};
use crate::inventory::{Definition, Inventory};
use crate::names::{Names, Output, Scopes, Variable};
use crate::opencl::function::is_symbol;
use crate::types::aligned;

/// The helpers that all printed code needs. They come once in a file.
pub const PRELUDE: &str = include_str!("../../headers/program.cuh");

/// How kernels reach `__device__` and `__constant__` variables.
#[derive(Clone, Copy, PartialEq)]
pub enum Variables {
    /// The file defines them, as under nvcc.
    Defined,
    /// As the kernel's last arguments, so that a tuner can fill them.
    Passed,
}

pub struct Printed {
    /// Without [`PRELUDE`].
    pub source: String,
    /// The name of each kernel in the binary.
    pub entries: Vec<String>,
    /// The variables that are defined or passed, each with its name.
    pub variables: Vec<(GlobalId, String)>,
    /// Those of the last kernel.
    pub parameter_names: Vec<String>,
}

pub fn print(module: &mut Module, kernels: &[FunctionId], variables: Variables) -> Printed {
    builtins::respell(module);
    for &kernel in kernels {
        let name = &mut module[kernel].identity.name;
        if reserved::is_c_function(name) {
            *name = format!("{name}_").as_str().into();
        }
    }
    if variables == Variables::Defined {
        // They have C linkage, so that the runtime can name them, and must not meet a function of the C library.
        let symbols = module.globals.iter_mut().enumerate().filter(|(_, global)| is_symbol(global.storage));
        symbols.for_each(|(index, global)| {
            global.identity.name = format!("{}_{index}", global.identity.name).as_str().into();
        });
    }
    let module = &*module;
    let inventory = Inventory::defining(module, kernels, |storage| {
        !is_symbol(storage) || variables == Variables::Defined
    });
    let names = Names::assign(module, &inventory, Output::CudaProgram);
    let hints = Hints::new(module, kernels, Target::CUDA, Launcher::Runtime);
    let mut printer = Printer::new(module, &inventory, names, Target::CUDA, hints);
    printer.line("namespace program {");
    let defined = printer.program_definitions();
    // Functions may call each other.
    for &id in inventory.functions.iter().filter(|&&id| module[id].kernel.is_none()) {
        printer.program_signature(id);
        printer.out.replace_range(printer.out.len() - " {\n".len().., ";\n");
    }
    let (mut passed, mut parameter_names) = (Vec::new(), Vec::new());
    for &id in &inventory.functions {
        printer.blank_line();
        let names = printer.program_signature(id);
        if kernels.last() == Some(&id) {
            let last = names[module[id].parameter_count..].iter().cloned();
            passed = printer.kernel_variables(id, is_symbol).into_iter().zip(last).collect();
            parameter_names = names;
        }
        printer.block(module[id].statements());
        printer.line("}");
    }
    printer.line("}");
    Printed {
        entries: kernels.iter().map(|&id| printer.name_of(Definition::Function(id)).into()).collect(),
        variables: if variables == Variables::Defined { defined } else { passed },
        parameter_names,
        source: printer.out,
    }
}

impl Printer<'_> {
    /// Gives the variables that the runtime must fill.
    fn program_definitions(&mut self) -> Vec<(GlobalId, String)> {
        let (mut declared, mut defined, mut symbols) = (Default::default(), Default::default(), Vec::new());
        for &definition in &self.inventory.definitions {
            match definition {
                Definition::Alias(_) => self.definition(definition),
                Definition::Record(id) => self.cuda_record(id, &mut declared, &mut defined),
                _ => {}
            }
        }
        for &definition in &self.inventory.definitions {
            let Definition::Table(id) = definition else { continue };
            let (global, name) = (&self.module[id], self.name_of(definition));
            let ty = global.ty.with_const(global.storage == Storage::Table);
            let variable = format!("{}{}", self.cuda_declarator(&ty, name), aligned(global.alignment));
            self.wrapped(&match global.storage {
                Storage::Shared => format!("__shared__ {variable};"),
                Storage::DynamicShared => format!("extern __shared__ {variable} __align__(16);"),
                Storage::ConstantSymbol => format!("extern \"C\" {{ __constant__ {variable}; }}"),
                Storage::DeviceSymbol => format!("extern \"C\" {{ __device__ {variable}; }}"),
                Storage::Table => {
                    let value = global.initializer.as_ref().map(|value| self.initializer(value));
                    format!("__device__ {variable} = {};", value.as_deref().unwrap_or("{}"))
                }
            });
            symbols.extend(is_symbol(global.storage).then(|| (id, name.into())));
        }
        symbols
    }

    /// Opens the function's body, and gives the names of its parameters.
    fn program_signature(&mut self, id: FunctionId) -> Vec<String> {
        let function = &self.module[id];
        (self.current, self.scopes) = (Some(id), Scopes::default());
        let mut parameters = Vec::new();
        for (index, parameter) in function.parameters().iter().enumerate() {
            let local = Variable::Local(LocalId(index as u32));
            parameters.push((self.scopes.declare(local, &parameter.name, &self.names), parameter.ty.clone()));
        }
        let passed = match function.kernel {
            Some(_) => self.kernel_variables(id, is_symbol),
            None => self.inventory.passed[&id].iter().copied().collect(),
        };
        for global in passed {
            let name = self.scopes.declare_global(global, self.module, &self.names);
            parameters.push((name, self.pointer_to(global)));
        }
        let (prefix, bounds) = match &function.kernel {
            Some(kernel) => ("extern \"C\" __global__ ", launch_bounds(kernel)),
            None if function.force_inline || function.always_inline => {
                ("static __device__ __forceinline__ ", String::new())
            }
            None => ("static __device__ inline ", String::new()),
        };
        let declared = parameters.iter().map(|(name, ty)| (None, self.cuda_declarator(ty, name)));
        self.signature_line(id, prefix, &bounds, &declared.collect::<Vec<_>>());
        parameters.iter().map(|(name, _)| name.to_string()).collect()
    }

    /// The expressions that a whole program spells in its own way. `None` for the others.
    pub(crate) fn program_piece(&self, expr: &Expr) -> Option<Piece> {
        let is_volatile_record = |object: &Expr| object.ty.is_volatile() && object.ty.record().is_some();
        let converted = |text: String| (format!("({}){text}", self.type_name(&expr.ty)), UNARY);
        Some(match &expr.kind {
            // Nothing overrides a macro once a program is built.
            ExprKind::Constant(id) => converted(at_least(self.piece(&self.module[*id].value), UNARY)),
            ExprKind::String(bytes) => converted(crate::expression::quote(bytes)),
            ExprKind::Null if expr.ty.pointee().is_some() => converted("nullptr".into()),
            // C++ makes fewer conversions of pointers by itself than C.
            ExprKind::Cast { operand, .. } if expr.ty.pointee().is_some() => {
                converted(at_least(self.exact_if_converted(operand), UNARY))
            }
            ExprKind::Assign(None, target, value) if is_volatile_record(target) => {
                (format!("kp_store_volatile({}, {})", self.expr(target), self.value(value)), POSTFIX)
            }
            ExprKind::Assign(None, target, value) if is_volatile_record(value) => {
                (format!("{} = {}", at_least(self.piece(target), UNARY), self.value(value)), ASSIGNMENT)
            }
            ExprKind::Call(id, arguments) if self.module[*id].spelling.is_some_and(|it| it == "::printf") => {
                let arguments = Vec::from_iter(arguments.iter().map(|argument| self.exact_expr(argument)));
                (format!("::printf((const char *){})", arguments.join(", ")), POSTFIX)
            }
            _ => return None,
        })
    }

    /// A constant object's constructor and destructor take a pointer that is not constant.
    pub(crate) fn argument(&self, argument: &Expr, parameter: Option<&Local>) -> String {
        let points_to_constant = |ty: &Type| ty.pointee().map(Type::is_const);
        match parameter.map(|parameter| &parameter.ty) {
            Some(ty)
                if self.names.is_program()
                    && points_to_constant(ty) == Some(false)
                    && self.may_point_to_constant(argument) =>
            {
                format!("({}){}", self.type_name(ty), at_least(self.piece(argument), UNARY))
            }
            _ => self.value(argument),
        }
    }

    fn may_point_to_constant(&self, pointer: &Expr) -> bool {
        pointer.ty.pointee().is_some_and(Type::is_const)
            || matches!(&pointer.kind, ExprKind::AddressOf(object) if object.ty.record().is_some())
    }

    /// An expression whose value is copied.
    pub(crate) fn value(&self, expr: &Expr) -> String {
        let text = at_least(self.piece(expr), ASSIGNMENT);
        let is_volatile_record = expr.ty.is_volatile() && expr.ty.record().is_some();
        if is_volatile_record && self.names.is_program() { format!("kp_load_volatile({text})") } else { text }
    }
}

fn launch_bounds(kernel: &Kernel) -> String {
    match (kernel.max_threads, kernel.min_blocks) {
        (Some(threads), Some(blocks)) => format!("__launch_bounds__({threads}, {blocks}) "),
        (Some(threads), None) => format!("__launch_bounds__({threads}) "),
        _ => String::new(),
    }
}
