//! The device code of one file of a whole program, for `kport cc`.
//!
//! The host compiler has said which kernels and variables are needed, and kport's runtime will launch them. That
//! allows what a lone OpenCL file cannot have: a heap, faults that reach the host, and with those indirect calls
//! and recursion.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use kport_ir::{
    Evaluator, Expr, ExprKind, FunctionId, GlobalId, Kind, Module, Spaces, Storage, Type, walk_exprs,
};
use kport_syntax::Diagnostic;
use kport_syntax::preprocess::{Config, Host, HostCompiler, Unit};

use crate::{Error, back, front, passes};

pub use crate::front::program::{Definition, HostLambda, KernelRequest, LambdaName, NameUse, Wanted};
pub use crate::headers::find as builtin_header;
pub use crate::host::NVCC_MACROS;
pub use crate::passes::variants::Freedoms;

/// The `__constant` arguments that every OpenCL device allows.
const MAX_CONSTANT_ARGUMENTS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub include_dirs: Vec<PathBuf>,
    /// The compiler of the host code, with the flags under which it would read device code.
    pub compiler: HostCompiler,
    pub has_texture_references: bool,
    pub wanted: Wanted,
}

#[derive(Debug, Default)]
pub struct Program {
    /// In the order of the request.
    pub kernels: Vec<Kernel>,
    /// The requested variables, and then the others that kernels use.
    pub symbols: Vec<Symbol>,
    pub layouts: crate::crossing::Layouts,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub struct Kernel {
    pub name: String,
    pub source_name: String,
    /// Of this kernel alone, so that a device builds only what is launched. With `KP_OFFSETS` defined it takes one
    /// more argument for each `Argument::Pointer`: the bytes to add to it if that macro is 1, or its whole address
    /// if `KP_ADDRESS_` and the pointer's index is defined.
    pub source: String,
    pub arguments: Vec<Argument>,
    pub max_threads: Option<u64>,
    pub shared_bytes: u64,
    /// It may reach memory that no argument points to.
    pub follows_pointers: bool,
    /// It needs `KP_RECURSION_DEPTH`.
    pub recurses: bool,
    pub derived: Option<Derived>,
}

/// A kernel's variants, for `ktune app`.
#[derive(Debug)]
pub struct Derived {
    pub source: String,
    pub freedoms: Freedoms,
    /// One for each of the original's arguments.
    pub parameter_names: Vec<String>,
    pub read_only: Vec<usize>,
}

#[derive(Debug)]
pub enum Argument {
    /// With the offsets of the pointers in it.
    Value {
        size: u64,
        pointers: Vec<u64>,
    },
    Pointer,
    DynamicShared,
    Symbol(usize),
    Report,
    Heap,
}

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub size: u64,
    /// Without the zeros at its end.
    pub initial: Vec<u8>,
}

pub fn translate(path: &Path, source: &str, request: &Request) -> Result<Program, Error> {
    crate::on_large_stack(path, |unit| translate_unit(unit, path, source, request))
}

/// Fails if the file meets one of the preprocessor's limits, or has text that the host's compiler misreads.
/// Any other error is left to the step that can say more about it.
pub fn screen(path: &Path, source: &str, request: &Request) -> Result<(), Error> {
    crate::on_large_stack(path, |unit| {
        match unit.preprocess(path, source, &config(request, &prelude(request), "")) {
            Err(error) if error.fatal => Err(vec![*error]),
            _ => Ok(()),
        }
    })
}

fn prelude(request: &Request) -> String {
    let mut text = String::from("#define __KP_PROGRAM\n");
    text += if request.has_texture_references { "#define __KP_TEXTURE_REFERENCES\n" } else { "" };
    text += "#include <kport/prelude.h>\n#include <kport/program.h>\n";
    let enums = request.compiler.toolkit.iter().map(|folder| folder.join("kport/enums.h"));
    text.extend(enums.map(|path| format!("#include \"{}\"\n", path.display())));
    text
}

fn config<'a>(request: &'a Request, prelude: &'a str, epilogue: &'a str) -> Config<'a> {
    Config {
        include_dirs: &request.include_dirs,
        defines: &[],
        host: Host::Building(&request.compiler),
        prelude,
        after_defines: "#include <assert.h>\n",
        epilogue,
        builtin_header: Some(crate::headers::find),
    }
}

fn translate_unit(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    request: &Request,
) -> Result<Program, Vec<Diagnostic>> {
    let alone = |error: Box<Diagnostic>| vec![*error];
    let instances = request.wanted.kernels.iter().filter_map(|kernel| kernel.arguments.as_ref());
    let epilogue: String = instances.map(|arguments| format!("__kp_instance<{arguments} >;\n")).collect();
    let parsed = crate::parse_cuda(unit, path, source, &config(request, &prelude(request), &epilogue))
        .map_err(alone)?;
    let front::program::LoweredProgram { mut lowered, variables, too_deep, layouts } =
        front::program::lower(unit, &parsed, &request.wanted)?;
    let module = &mut lowered.module;
    let mut symbols = Symbols::default();
    for (variable, definition) in variables.iter().zip(&request.wanted.variables) {
        symbols.add_requested(module, variable, &definition.name);
    }
    lowered.kernels.iter().for_each(|&kernel| limit_constant_arguments(module, kernel));
    // Nothing overrides a macro once a program is built.
    module.constants.iter_mut().for_each(|constant| constant.pinned = true);
    passes::recursion::run(module, &lowered.kernels, too_deep);
    let (kernels, failures) =
        passes::cuda_to_opencl(module, lowered.kernels, &lowered.helpers, &crate::Target::RUNTIME);
    if !failures.is_empty() {
        return Err(failures);
    }
    let mut described = Vec::new();
    for id in kernels {
        // An offset may be added to it.
        let count = module[id].parameter_count;
        for body in module.with_other_bodies(&[id]) {
            module[body].locals[..count]
                .iter_mut()
                .for_each(|parameter| parameter.ty = parameter.ty.with_const(false));
        }
        let mut printed = back::program::print(module, id);
        let names = std::mem::take(&mut printed.parameter_names);
        let mut kernel = describe(module, id, printed, &mut symbols);
        let is_plain = !kernel.follows_pointers
            && !kernel.recurses
            && !kernel.arguments.iter().any(|argument| matches!(argument, Argument::Report | Argument::Heap));
        if is_plain {
            kernel.derived = derive(module, id, &kernel.name, &names);
        }
        described.push(kernel);
    }
    Ok(Program {
        kernels: described,
        symbols: symbols.all,
        layouts,
        warnings: crate::render(unit, &lowered.warnings, true),
    })
}

fn describe(
    module: &Module,
    id: FunctionId,
    printed: back::program::Printed,
    symbols: &mut Symbols,
) -> Kernel {
    let back::program::Printed { source, summary, passed, .. } = printed;
    let own = module[id].parameters().iter().map(|parameter| match parameter.ty.pointee() {
        Some(_) => Argument::Pointer,
        None => Argument::Value {
            size: module.size_of(&parameter.ty),
            pointers: pointer_offsets(module, &parameter.ty),
        },
    });
    let passed_arguments = passed.iter().map(|&global| match module[global].identity.name.as_str() {
        "__kp_report" => Argument::Report,
        "__kp_heap" => Argument::Heap,
        _ => Argument::Symbol(symbols.index_of(module, global)),
    });
    Kernel {
        arguments: own
            .chain(summary.dynamic_shared.then_some(Argument::DynamicShared))
            .chain(passed_arguments)
            .collect(),
        follows_pointers: follows_pointers(module, id, &passed),
        recurses: source.contains(passes::recursion::DEPTH_MACRO),
        derived: None,
        name: summary.name,
        source_name: summary.source_name,
        max_threads: summary.max_threads,
        shared_bytes: declared_shared_bytes(module, id),
        source,
    }
}

fn derive(module: &mut Module, id: FunctionId, name: &str, parameter_names: &[String]) -> Option<Derived> {
    let (derived, freedoms) = passes::variants::derive(module, id)?;
    let (mut printed, own) = (back::program::print(module, derived), module[id].parameter_count);
    printed.parameter_names.drain(own..own + 3);
    let is_read_only = |index: &usize| module[id].locals[*index].ty.pointee().is_some_and(Type::is_const);
    (printed.parameter_names == parameter_names && printed.summary.name == name).then(|| Derived {
        source: passes::variants::with_macros(&printed.source, &freedoms),
        freedoms,
        parameter_names: printed.parameter_names,
        read_only: (0..own).filter(is_read_only).collect(),
    })
}

fn globals_of(module: &Module, kernel: FunctionId) -> std::collections::BTreeSet<GlobalId> {
    let mut used = std::collections::BTreeSet::new();
    for function in module.reachable([kernel]) {
        walk_exprs(module[function].statements(), &mut |expr| {
            used.extend(if let ExprKind::Global(id) = expr.kind { Some(id) } else { None })
        });
    }
    used
}

/// What the program declared, without what emulation adds.
fn declared_shared_bytes(module: &Module, kernel: FunctionId) -> u64 {
    let globals = globals_of(module, kernel).into_iter().map(|id| &module[id]);
    globals
        .filter(|global| global.storage == Storage::Shared && !global.identity.builtin)
        .map(|global| module.size_of(&global.ty))
        .sum()
}

fn limit_constant_arguments(module: &mut Module, kernel: FunctionId) {
    let mut constants: Vec<_> = globals_of(module, kernel).into_iter().collect();
    constants.retain(|&id| module[id].storage == Storage::ConstantSymbol);
    // Drivers count the program's own tables as one more.
    constants
        .into_iter()
        .skip(MAX_CONSTANT_ARGUMENTS - 1)
        .for_each(|id| module[id].storage = Storage::DeviceSymbol);
}

fn pointer_offsets(module: &Module, ty: &Type) -> Vec<u64> {
    let shifted = |ty: &Type, by: u64| pointer_offsets(module, ty).into_iter().map(move |offset| offset + by);
    match &ty.kind {
        Kind::Pointer(..) => vec![0],
        _ if !module.stores_pointer(ty) => Vec::new(),
        Kind::Array(element, length) => {
            (0..length.value).flat_map(|index| shifted(element, index * module.size_of(element))).collect()
        }
        // A union may hold a number where it could hold a pointer.
        Kind::Record(id) if !module[*id].is_union => {
            module[*id].fields.iter().flat_map(|field| shifted(&field.ty, field.offset)).collect()
        }
        _ => Vec::new(),
    }
}

/// A pointer that was stored is an integer by now, so following one shows as a cast.
fn follows_pointers(module: &Module, kernel: FunctionId, passed: &[GlobalId]) -> bool {
    let is_image = |ty: &Type| {
        ty.pointee().and_then(Type::record).is_some_and(|id| module[id].identity.name == "__kp_image")
    };
    let own =
        module[kernel].parameters().iter().map(|parameter| parameter.ty.pointee().unwrap_or(&parameter.ty));
    let is_given_pointers =
        own.chain(passed.iter().map(|&id| &module[id].ty)).any(|ty| module.stores_pointer(ty));
    module.reachable([kernel]).into_iter().map(|id| &module[id]).any(|function| {
        let mut casts = false;
        walk_exprs(function.statements(), &mut |expr| {
            casts |= matches!(&expr.kind, ExprKind::Cast { operand, .. } if expr.ty.spaces() == Spaces::GLOBAL && operand.ty.spaces() != Spaces::GLOBAL)
        });
        casts && (is_given_pointers || !function.identity.builtin) || function.parameters().iter().any(|parameter| is_image(&parameter.ty))
    })
}

#[derive(Default)]
struct Symbols {
    all: Vec<Symbol>,
    indices: HashMap<GlobalId, usize>,
}

impl Symbols {
    fn add(&mut self, module: &Module, name: &str, ty: &Type, value: Option<&Expr>) -> usize {
        let size = module.size_of(ty);
        let mut initial = Vec::new();
        if let Some(datum) = value.and_then(|value| Evaluator::new(module).evaluate(value)) {
            initial.resize(size as usize, 0);
            datum.write(ty, module, &mut initial);
            initial.truncate(initial.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        }
        self.all.push(Symbol { name: name.into(), size, initial });
        self.all.len() - 1
    }

    /// A variable that became a constant still has a copy for the host to read.
    fn add_requested(&mut self, module: &Module, variable: &Expr, name: &str) {
        match variable.kind {
            ExprKind::Global(id) => drop(self.index_of(module, id)),
            _ => drop(self.add(module, name, &variable.ty, Some(variable))),
        }
    }

    fn index_of(&mut self, module: &Module, id: GlobalId) -> usize {
        if let Some(&known) = self.indices.get(&id) {
            return known;
        }
        let index =
            self.add(module, &module[id].identity.name, &module[id].ty, module[id].initializer.as_ref());
        self.indices.insert(id, index);
        index
    }
}
