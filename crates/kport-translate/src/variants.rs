//! The variants of a lone kernel, CUDA or OpenCL, as one OpenCL kernel whose macros choose among them.

use std::path::Path;

use kport_ir::{FunctionId, Module};
use kport_syntax::preprocess::Unit;
use kport_syntax::{Diagnostic, Origin, Result};

pub use crate::passes::variants::{Form, Freedoms};
use crate::{Error, Kernel, Options, back, front, passes};

pub struct Derived {
    /// Lacks the macros that `kport-passes/headers/variants.cl` lists.
    pub source: String,
    /// It takes what a translation of the original would.
    pub kernel: Kernel,
    /// As printed.
    pub parameter_names: Vec<String>,
    pub freedoms: Freedoms,
}

/// Macros that are a driver's to define, each with a value other than the one that a kernel is read with.
const DRIVER_MACROS: &[(&str, Option<u32>)] = &[
    ("__OPENCL_VERSION__", Some(200)),
    ("__OPENCL_VERSION__", Some(300)),
    ("__OPENCL_C_VERSION__", Some(200)),
    ("__OPENCL_C_VERSION__", Some(300)),
    ("__opencl_c_fp64", Some(1)),
    ("__opencl_c_int64", Some(1)),
    ("__opencl_c_subgroups", Some(1)),
    ("__opencl_c_generic_address_space", Some(1)),
    ("__clang__", Some(1)),
    ("__NV_CL_C_VERSION", Some(120)),
    ("__AMDGCN__", Some(1)),
    ("FP_FAST_FMA", None),
    ("FP_FAST_FMAF", None),
];

/// The kernel is the one that `options` names. An error says why it has no variants.
pub fn derive(
    path: &Path,
    source: &str,
    is_opencl: bool,
    options: &Options,
    form: Form,
) -> std::result::Result<Derived, Error> {
    let (derived, mentioned) = derive_as_read(path, source, is_opencl, options, form)?;
    // The branches of our own translations mean the same.
    if !is_opencl || source.contains(crate::SIGNATURE) {
        return Ok(derived);
    }
    for &(name, value) in DRIVER_MACROS.iter().filter(|(name, _)| mentioned.contains(name)) {
        let definition = value.map(|value| format!("#define {name} {value}")).unwrap_or_default();
        let other =
            derive_as_read(path, &format!("#undef {name}\n{definition}\n{source}"), true, options, form);
        if !other.is_ok_and(|(other, _)| other.source == derived.source) {
            return Err(Error(format!(
                "error: it uses `{name}`, by which each driver may choose other code"
            )));
        }
    }
    Ok(derived)
}

/// Also gives the driver's macros that the files mention.
fn derive_as_read(
    path: &Path,
    source: &str,
    is_opencl: bool,
    options: &Options,
    form: Form,
) -> std::result::Result<(Derived, Vec<&'static str>), Error> {
    crate::on_large_stack(path, |unit| {
        let read = if is_opencl { read_opencl } else { read_cuda };
        let mut derive = || {
            let (mut module, original) = read(unit, path, source, options)?;
            let (id, freedoms) = passes::variants::derive_alone(&mut module, original, form)
                .ok_or_else(|| Diagnostic::new(Origin::Nowhere, "its threads wait at different places"))?;
            let printed = back::program::print_alone(&module, id);
            let source = passes::variants::with_macros(&printed.source, &freedoms);
            let derived = Derived {
                source,
                kernel: printed.summary,
                parameter_names: printed.parameter_names,
                freedoms,
            };
            let names = DRIVER_MACROS.iter().map(|&(name, _)| name);
            Ok((derived, names.filter(|name| unit.sources.mention(name)).collect()))
        };
        derive().map_err(|error: Box<Diagnostic>| vec![*error])
    })
}

pub(crate) fn only<T>(mut kernels: Vec<T>, failures: Vec<Diagnostic>) -> Result<T> {
    match (failures.into_iter().next(), kernels.pop()) {
        (Some(failure), _) => Err(failure.into()),
        (None, Some(kernel)) if kernels.is_empty() => Ok(kernel),
        _ => Err(Diagnostic::new(Origin::Nowhere, "its name does not choose one kernel")),
    }
}

fn read_cuda(unit: &mut Unit, path: &Path, source: &str, options: &Options) -> Result<(Module, FunctionId)> {
    let parsed = crate::read_cuda(unit, path, source, &Default::default(), &options.defines, options)?;
    let mut lowered = front::lower(unit, &parsed, &options.kernels)?;
    let kernel = only(lowered.kernels, lowered.failures)?;
    let (kernels, failures) =
        passes::cuda_to_opencl(&mut lowered.module, vec![kernel], &lowered.helpers, &crate::Target::ANY);
    Ok((lowered.module, only(kernels, failures)?))
}

/// The device's own macros are among the defines.
fn read_opencl(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    options: &Options,
) -> Result<(Module, FunctionId)> {
    let mut program = crate::opencl::read(unit, path, source, &options.defines, options, Some(&[]))?;
    let entry = only(std::mem::take(&mut program.kernels), std::mem::take(&mut program.failures))?;
    let kernel = passes::opencl_to_opencl(
        &mut program.module,
        entry.id,
        &program.lanewise,
        front::opencl::is_builtin,
    )?;
    Ok((program.module, kernel))
}
