//! From OpenCL C to CUDA.

use std::path::Path;

use kport_syntax::preprocess::{Config, Unit};
use kport_syntax::{Diagnostic, Origin};

use crate::front::opencl::Program;
use crate::spec::Spec;
use crate::{Error, Options, Translation, back, front, passes, render};

impl Options {
    /// The extensions whose macros are defined when OpenCL C is translated.
    pub const CUDA_EXTENSIONS: &[&str] = &[
        "cl_khr_fp16",
        "cl_khr_fp64",
        "cl_khr_byte_addressable_store",
        "cl_khr_3d_image_writes",
        "cl_khr_global_int32_base_atomics",
        "cl_khr_global_int32_extended_atomics",
        "cl_khr_local_int32_base_atomics",
        "cl_khr_local_int32_extended_atomics",
        "cl_khr_int64_base_atomics",
        "cl_khr_int64_extended_atomics",
        "cl_khr_subgroups",
        "cl_khr_subgroup_shuffle",
        "cl_khr_subgroup_shuffle_relative",
        "cl_intel_required_subgroup_size",
    ];
}

/// Defined too, from OpenCL C 2.0 on.
const CUDA_FEATURES: &[&str] = &[
    "__opencl_c_fp64",
    "__opencl_c_int64",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_read_write_images",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
];

/// Translates `source`. `path` names it in errors, and is where its includes and its spec are looked for.
pub fn opencl_to_cuda(path: &Path, source: &str, options: &Options) -> Result<Translation, Error> {
    crate::on_large_stack(path, |unit| translate(unit, path, source, options))
}

/// Reads the file as a device with these extensions would, or with `None` for translation.
pub fn read(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    defines: &[(String, String)],
    options: &Options,
    extensions: Option<&[String]>,
) -> kport_syntax::Result<Program> {
    let version = options.opencl_version;
    let own = Options::CUDA_EXTENSIONS
        .iter()
        .chain(CUDA_FEATURES.iter().filter(|_| version >= 200))
        .chain(&["__KPORT__"]);
    let names: Vec<&str> =
        extensions.map_or_else(|| own.copied().collect(), |names| names.iter().map(String::as_str).collect());
    let mut prelude: String = names
        .iter()
        .filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !name.is_empty())
        .map(|name| format!("#define {name} 1\n"))
        .collect();
    prelude += &format!(
        "#define __OPENCL_C_VERSION__ {version}\n#define __OPENCL_VERSION__ {}\n",
        if extensions.is_some() { version } else { 300 }
    );
    prelude += front::opencl::PRELUDE;
    let config =
        Config { include_dirs: &options.include_dirs, defines, prelude: &prelude, ..Config::default() };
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
    let mut program = read(unit, path, source, &defines, options, None).map_err(alone)?;
    let mut failures = std::mem::take(&mut program.failures);
    failures.extend(passes::opencl_to_cuda(&mut program.module, &mut program.kernels));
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
    let context = back::Context {
        unit,
        macro_constants: &macro_constants,
        defines: &defines,
        spec: &|kernels| spec.renamed(kernels),
    };
    let printed = back::cuda::print(&mut program.module, &program.kernels, &program.lanewise, &context);
    program.warnings.extend(printed.warnings);
    Ok(Translation {
        source: printed.source,
        kernels: printed.kernels,
        warnings: render(unit, &program.warnings, true),
        skipped: render(unit, &failures, false),
        inputs: unit.sources.user_paths().map(Path::to_owned).collect(),
    })
}
