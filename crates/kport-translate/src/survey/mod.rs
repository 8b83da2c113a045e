//! What the kernels of a file need of a device, and what in them is not portable. `kport check` judges the result.

mod cuda;
mod needs;
mod nonstandard;
mod words;

use std::path::{Path, PathBuf};

use kport_ir::{FunctionId, Module};
use kport_syntax::preprocess::Unit;
use kport_syntax::{At, Diagnostic, Origin};

pub use cuda::survey_cuda;
pub use needs::Feature;
use words::Words;

use crate::front::opencl::{Entry, Program};
use crate::{Error, Options};

#[derive(Debug, Default)]
pub struct Survey {
    pub kernels: Vec<KernelFacts>,
    pub hazards: Vec<Hazard>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    pub source_line: String,
}

#[derive(Debug)]
pub struct KernelFacts {
    pub name: String,
    pub place: Place,
    /// Each with its first use.
    pub needs: Vec<(Feature, Place)>,
    pub local_memory_bytes: u64,
    /// For CUDA: the local memory that emulation adds off NVIDIA.
    pub emulation_bytes: u64,
    /// From `reqd_work_group_size`; empty without it.
    pub group_size: Vec<u64>,
    /// For CUDA: what is emulated off NVIDIA.
    pub emulated: Vec<&'static str>,
    /// For CUDA: why it has no translation.
    pub blocked_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HazardKind {
    Invalid,
    /// A part of OpenCL C 2.0 that kport cannot read, under an older version.
    TooNew,
    /// Valid code that kport cannot read or translate.
    Untranslatable,
    /// A kernel template that the file never instantiates.
    Uninstantiated,
    DivergentBarrier,
    Lockstep,
    /// Only NVIDIA's compiler takes it.
    NvidiaOnly,
    /// The standard forbids it, whatever a compiler does.
    Nonstandard,
    MissingPragma,
}

#[derive(Debug)]
pub struct Hazard {
    pub kind: HazardKind,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
}

type Found = Vec<(HazardKind, Box<Diagnostic>)>;

/// Reads the file as a device with these extensions would, at `Options::opencl_version`.
pub fn survey_opencl(
    path: &Path,
    source: &str,
    options: &Options,
    extensions: &[String],
) -> Result<Survey, Error> {
    crate::on_large_stack(path, |unit| {
        let defines = crate::spec::Spec::find(path, source)
            .map_err(|error| vec![*error])?
            .with_defaults(&options.defines);
        let mut program = match crate::opencl::read(unit, path, source, &defines, options, Some(extensions)) {
            Ok(program) => program,
            Err(error) => {
                return Ok(Survey {
                    kernels: Vec::new(),
                    hazards: hazards(unit, vec![unreadable(*error, options, "file")]),
                });
            }
        };
        let mut found =
            Found::from_iter(program.failures.drain(..).map(|error| unreadable(error, options, "kernel")));
        let has_doubles = extensions.iter().any(|name| name == needs::FP64[0]);
        let words = Words::of(unit);
        let kernels = program
            .kernels
            .iter()
            .map(|entry| {
                opencl_kernel(unit, &program, entry, &words, options.opencl_version, has_doubles, &mut found)
            })
            .collect();
        Ok(Survey { kernels, hazards: hazards(unit, found) })
    })
}

/// `lost` is what the error kept from being checked.
fn unreadable(error: Diagnostic, options: &Options, lost: &str) -> (HazardKind, Box<Diagnostic>) {
    let newer = ["pipes", "device-side enqueue", "the generic address space"];
    if let Some(part) = newer
        .iter()
        .find(|part| options.opencl_version < 200 && error.message.contains(&format!(" of {part}")))
    {
        let message = format!("this needs OpenCL C 2.0, for {part}");
        return (HazardKind::TooNew, Box::new(Diagnostic { message, ..error }));
    }
    let own_limits = [
        "cannot be translated",
        "CUDA",
        "a warp",
        "statement expression",
        "not supported",
        "string literal",
        "not one byte",
        "that was given whole",
    ];
    if !own_limits.iter().any(|words| error.message.contains(words)) {
        return (HazardKind::Invalid, Box::new(error));
    }
    let message = format!("{}; the rest of the {lost} was not checked", error.message);
    (HazardKind::Untranslatable, Box::new(Diagnostic { message, ..error }))
}

fn opencl_kernel(
    unit: &Unit,
    program: &Program,
    entry: &Entry,
    words: &Words,
    version: u32,
    has_doubles: bool,
    found: &mut Found,
) -> KernelFacts {
    let module = &program.module;
    let mut needs = needs::of(program, entry);
    words.add_to(&mut needs);
    found.extend(nonstandard::find(unit, module, entry, has_doubles));
    found.extend(nonstandard::missing_pragmas(unit, &needs, version));
    found.extend(lockstep(module, entry.id, "put a barrier between the two"));
    found.extend(divergent_barrier(module, entry.id));
    KernelFacts {
        name: module[entry.id].kernel.as_ref().map(|kernel| kernel.source_name.clone()).unwrap_or_default(),
        place: place(unit, [entry.at.into()]),
        needs: needs
            .into_iter()
            .map(|(feature, at)| (feature, place(unit, [at.into(), entry.at.into()])))
            .collect(),
        local_memory_bytes: local_memory(module, entry.id),
        emulation_bytes: 0,
        group_size: entry.group_size.iter().map(|(size, _)| *size as u64).collect(),
        emulated: Vec::new(),
        blocked_by: None,
    }
}

fn divergent_barrier(module: &Module, kernel: FunctionId) -> Option<(HazardKind, Box<Diagnostic>)> {
    let is_finite = crate::passes::recursive_call(module, kernel).is_none();
    let at = is_finite.then(|| crate::passes::first_divergent_barrier(module, kernel))??;
    let warning =
        Diagnostic::new(at, "some work-items may skip this barrier, which is wrong or hangs on CPU drivers");
    Some((
        HazardKind::DivergentBarrier,
        warning.help("let every work-item reach it: guard the work, and do not return early"),
    ))
}

fn lockstep(module: &Module, kernel: FunctionId, help: &str) -> Option<(HazardKind, Box<Diagnostic>)> {
    let warning = Diagnostic::new(
        crate::passes::first_race(module, kernel)?,
        "another work-item uses the same memory with no barrier between, so this relies on warp lock-step",
    );
    Some((HazardKind::Lockstep, warning.help(help)))
}

fn local_memory(module: &Module, kernel: FunctionId) -> u64 {
    let mut variables = std::collections::BTreeSet::new();
    for id in module.reachable([kernel]) {
        kport_ir::walk_exprs(module[id].statements(), &mut |expr| {
            variables.extend(if let kport_ir::ExprKind::Global(id) = expr.kind { Some(id) } else { None });
        });
    }
    let shared = variables
        .into_iter()
        .filter(|&id| module[id].storage == kport_ir::Storage::Shared && !module[id].identity.builtin);
    shared.map(|id| module.size_of(&module[id].ty)).sum()
}

fn hazards(unit: &Unit, found: Found) -> Vec<Hazard> {
    let hazard = |(kind, diagnostic): (HazardKind, Box<Diagnostic>)| {
        let Diagnostic { origin, notes, message, help, .. } = *diagnostic;
        let origins = std::iter::once(origin).chain(notes.into_iter().map(|(_, origin)| origin));
        Hazard { kind, place: place(unit, origins), message, help }
    };
    found.into_iter().map(hazard).collect()
}

/// The first of the origins that lies in the user's code, or else the top of the file.
fn place(unit: &Unit, origins: impl IntoIterator<Item = Origin>) -> Place {
    let spans = origins.into_iter().filter_map(|origin| match origin {
        Origin::Token(At(index)) => unit.tokens.get(index as usize).map(|token| token.span),
        Origin::Span(span) => Some(span),
        Origin::Nowhere => None,
    });
    let Some(span) = spans.into_iter().find(|span| !unit.sources.file(span.file).builtin) else {
        let file = unit
            .sources
            .user_paths()
            .find(|path| !path.starts_with("<command line>"))
            .unwrap_or(Path::new(""));
        return Place { file: file.into(), line: 1, column: 1, source_line: String::new() };
    };
    let file = unit.sources.file(span.file);
    Place::at(&file.path, &file.text, span.start as usize)
}

impl Place {
    pub fn at(file: &Path, text: &str, offset: usize) -> Self {
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        Place {
            file: file.into(),
            line: text[..start].matches('\n').count() + 1,
            column: text[start..offset].chars().count() + 1,
            source_line: text[start..].lines().next().unwrap_or_default().trim().chars().take(200).collect(),
        }
    }
}
