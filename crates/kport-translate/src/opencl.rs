//! From OpenCL C to CUDA.

use std::path::Path;

use kport_syntax::preprocess::{Config, Unit};
use kport_syntax::{Diagnostic, Origin};

use crate::front::opencl::Program;
use crate::spec::Spec;
use crate::{Error, Options, Translation, back, front, passes, render};

/// The first line of every translation to CUDA starts with this.
pub const CUDA_SIGNATURE: &str = "// Translated from OpenCL C by kport";

/// Translates `source`. `path` names it in errors, and is where its includes and its spec are looked for.
pub fn opencl_to_cuda(path: &Path, source: &str, options: &Options) -> Result<Translation, Error> {
    crate::on_large_stack(path, |unit| translate(unit, path, source, options))
}

pub fn read(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    defines: &[(String, String)],
    options: &Options,
) -> kport_syntax::Result<Program> {
    let prelude = format!(
        "#define __OPENCL_C_VERSION__ {}\n{}",
        options.opencl_version,
        include_str!("../headers/opencl/prelude.h")
    );
    let config = Config {
        include_dirs: &options.include_dirs,
        defines,
        prelude: &prelude,
        epilogue: "",
        builtin_header: |_| None,
    };
    unit.is_opencl = true;
    unit.preprocess(path, source, &config)?;
    front::opencl::lower(unit, &kport_syntax::parse::parse(unit)?, &options.kernels)
}

fn translate(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    options: &Options,
) -> Result<Translation, Vec<Diagnostic>> {
    let alone = |error: Box<Diagnostic>| vec![*error];
    let spec = Spec::find(path, source).map_err(alone)?;
    let defines = spec.with_defaults(&options.defines);
    let mut program = read(unit, path, source, &defines, options).map_err(alone)?;
    let mut failures = std::mem::take(&mut program.failures);
    failures.extend(passes::cuda::run(&mut program.module, &mut program.kernels));
    if !failures.is_empty() && (!options.keep_going || program.kernels.is_empty()) {
        return Err(failures);
    }
    if program.kernels.is_empty() && !options.kernels.is_empty() {
        return Err(alone(crate::no_kernels(path, options)));
    }
    if program.kernels.is_empty() {
        let error =
            Diagnostic::new(Origin::Nowhere, format!("{} has no kernel to translate", path.display()));
        return Err(alone(
            error.help("a kernel is a `__kernel` function; if an `#if` hides it, check -D and --std"),
        ));
    }
    let macro_constants = std::mem::take(&mut program.macro_constants);
    let context = back::Context { unit, macro_constants: &macro_constants, defines: &defines, spec: &spec };
    let printed = back::cuda::print(&mut program, &context);
    program.warnings.extend(printed.warnings);
    Ok(Translation {
        source: printed.source,
        kernels: printed.kernels,
        warnings: render(unit, &program.warnings, true),
        skipped: render(unit, &failures, false),
        inputs: unit.sources.user_paths().map(Path::to_owned).collect(),
    })
}
