//! The device code of one file of a whole program, for `kport cc`.
//!
//! The host compiler has said which kernels and variables are needed, and kport's runtime will launch them. That
//! allows what a lone OpenCL file cannot have: a heap, faults that reach the host, and with those indirect calls
//! and recursion.

use std::path::{Path, PathBuf};

use kport_module::link::Exports;
use kport_module::{DeviceCode, Ir};
use kport_syntax::Diagnostic;
use kport_syntax::preprocess::{Config, Host, HostCompiler, Unit};

use crate::native::{self, Compiler, Source, Switches};
use crate::{Error, front};

pub use crate::front::program::{Definition, HostLambda, KernelRequest, LambdaName, NameUse, Wanted};
pub use crate::headers::find as builtin_header;
pub use crate::host::NVCC_MACROS;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub include_dirs: Vec<PathBuf>,
    /// The compiler of the host code, with the flags under which it would read device code.
    pub compiler: HostCompiler,
    pub has_texture_references: bool,
    pub wanted: Wanted,
    /// Set if the kernels are also wanted for the CPU.
    pub native: Option<(Compiler, Switches)>,
}

#[derive(Default)]
pub struct Program {
    /// Its kernels and its first variables are in the order of the request.
    pub code: DeviceCode,
    /// Under `-rdc`, what the link step needs beside the code.
    pub exports: Option<Vec<u8>>,
    /// The indices of the requested kernels that the code lacks.
    pub left_out: Vec<usize>,
    pub layouts: crate::crossing::Layouts,
    pub warnings: Vec<String>,
    /// What `code.native` lacks its library for.
    pub native_sources: Vec<Source>,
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
    text += if request.wanted.relocatable { "#include <kport/children.h>\n" } else { "" };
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
    let epilogue = request.wanted.epilogue();
    let parsed = crate::parse_cuda(unit, path, source, &config(request, &prelude(request), &epilogue))
        .map_err(alone)?;
    let front::program::LoweredProgram { lowered, variables, too_deep, stop, layouts, linkage, left_out } =
        front::program::lower(unit, &parsed, &request.wanted)?;
    let front::Lowered { module, helpers, kernels, warnings, .. } = lowered;
    let mut ir = Ir { module, helpers, too_deep, stop, kernels, variables: Vec::new() };
    // Relocatable code is checked and compiled when it is linked.
    let is_complete = !request.wanted.relocatable;
    if is_complete {
        ir.check()?;
    }
    let mut code = DeviceCode::describe(&mut ir, request.wanted.variable_names().zip(&variables));
    let native = request.native.as_ref().filter(|_| is_complete);
    let printed = native.map(|(compiler, switches)| native::print_program(unit, &ir, compiler, *switches));
    let native_sources;
    (native_sources, code.native.kernels) = printed.unwrap_or_default();
    let exports = (!is_complete).then(|| Exports::encode(linkage, variables));
    let warnings = crate::render(unit, &warnings, true);
    Ok(Program { code, exports, left_out, layouts, native_sources, warnings })
}

/// The C++ of linked code for the CPU. It has no line numbers, since the sources are gone.
pub fn print_linked(
    code: &mut DeviceCode,
    compiler: &Compiler,
    switches: Switches,
) -> Result<Vec<Source>, String> {
    let sources;
    (sources, code.native.kernels) =
        code.with_ir(|ir| Ok(native::print_program(&Unit::default(), &ir, compiler, switches)))?;
    Ok(sources)
}
