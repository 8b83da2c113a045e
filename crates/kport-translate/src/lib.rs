//! Translates CUDA C++ to OpenCL C 1.2 and back. Each entry point preprocesses a file, has `kport-front` lower it to the
//! IR, runs a pipeline of `kport-passes`, and prints the result with `kport-back`.
//!
//! Internal to kport: nothing here is a stable API.

mod host;
pub mod indexing;
pub mod native;
mod opencl;
pub mod program;
mod spec;

pub mod survey;
pub mod variants;

use std::path::{Path, PathBuf};

use kport_back as back;
use kport_front as front;
use kport_front::headers;
use kport_passes as passes;
use kport_syntax::parse::Parsed;
use kport_syntax::preprocess::{Config, Host, Unit};
use kport_syntax::{Diagnostic, Origin};

pub use kport_back::{CUDA_NAMESPACE, CUDA_SIGNATURE, Kernel, Parameter, ParameterKind, SIGNATURE};
pub use kport_front::crossing;
pub use kport_passes::Target;
pub use kport_syntax::read_source;
pub use opencl::opencl_to_cuda;

#[derive(Clone, Debug)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    pub defines: Vec<(String, String)>,
    /// The value of `__CUDA_ARCH__`.
    pub arch: u32,
    /// The driver that OpenCL C is made for.
    pub target: Target,
    /// The value of `__OPENCL_C_VERSION__`, when OpenCL C is read.
    pub opencl_version: u32,
    /// Instances of kernel templates, such as `reduce<float, 256>`.
    pub instantiate: Vec<String>,
    /// The kernels to translate; all of them if empty.
    pub kernels: Vec<String>,
    /// Leaves out the kernels that cannot be translated, rather than failing.
    pub keep_going: bool,
    /// Whether the host's compiler may be asked for the macros that a CUDA file tests.
    pub asks_compiler: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            include_dirs: Vec::new(),
            defines: Vec::new(),
            arch: 800,
            target: Target::ANY,
            opencl_version: 120,
            instantiate: Vec::new(),
            kernels: Vec::new(),
            keep_going: false,
            asks_compiler: true,
        }
    }
}

#[derive(Debug)]
pub struct Translation {
    pub source: String,
    pub kernels: Vec<Kernel>,
    /// Rendered with source excerpts.
    pub warnings: Vec<String>,
    /// With `keep_going`, the errors of the kernels that were left out.
    pub skipped: Vec<String>,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
}

/// One or more errors, rendered with source excerpts.
#[derive(Debug)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Translates `source`. `path` names it in errors, and is where its includes and its spec are looked for.
pub fn cuda_to_opencl(path: &Path, source: &str, options: &Options) -> Result<Translation, Error> {
    on_large_stack(path, |unit| translate(unit, path, source, options))
}

fn on_large_stack<T: Send>(
    path: &Path,
    mut work: impl FnMut(&mut Unit) -> Result<T, Vec<Diagnostic>> + Send,
) -> Result<T, Error> {
    let outcome = kport_module::stack::run(|stack_bytes| {
        let mut unit = Unit::default();
        let mut attempt = |unit: &mut Unit| {
            kport_syntax::budget::within(stack_bytes, || work(unit)).unwrap_or_else(|limit| Err(vec![*limit]))
        };
        let mut result = attempt(&mut unit);
        // A name that device code lacks may be a system header's macro, or be declared in a header on CPATH.
        let may_lack_name = result.as_ref().is_err_and(|errors| errors.iter().any(|error| !error.fatal));
        if may_lack_name && !unit.is_opencl && !unit.has_host_macros {
            unit = Unit { wants_host_macros: true, ..Unit::default() };
            result = attempt(&mut unit);
        }
        result.map_err(|errors| Error(render(&unit, &errors, false).join("\n\n")))
    });
    let outcome = outcome.map_err(|error| Error(format!("error: cannot start the translator: {error}")))?;
    outcome.unwrap_or_else(|_| {
        Err(Error(format!(
            "error: kport has a bug that {} shows; please report it with this file",
            path.display()
        )))
    })
}

fn translate(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    options: &Options,
) -> Result<Translation, Vec<Diagnostic>> {
    let alone = |error: Box<Diagnostic>| vec![*error];
    let spec = spec::Spec::find(path, source).map_err(alone)?;
    let defines = spec.with_defaults(&options.defines);
    let parsed = read_cuda(unit, path, source, &spec, &defines, options).map_err(alone)?;
    let mut lowered = front::lower(unit, &parsed, &options.kernels).map_err(alone)?;
    let (kernels, refused) =
        passes::cuda_to_opencl(&mut lowered.module, lowered.kernels, &lowered.helpers, &options.target);
    let failures: Vec<_> = lowered.failures.into_iter().chain(refused).collect();
    if !failures.is_empty() && (!options.keep_going || kernels.is_empty()) {
        return Err(failures);
    }
    if kernels.is_empty() {
        return Err(lowered.warnings.into_iter().chain([*no_kernels(path, options)]).collect());
    }
    let context = back::Context {
        unit,
        macro_constants: &lowered.macro_constants,
        defines: &defines,
        spec: &|kernels| spec.renamed(kernels),
    };
    let printed = back::print(&lowered.module, &kernels, options.target, &context);
    lowered.warnings.extend(printed.warnings);
    Ok(Translation {
        source: printed.source,
        kernels: printed.kernels,
        warnings: render(unit, &lowered.warnings, true),
        skipped: render(unit, &failures, false),
        inputs: unit.sources.user_paths().map(Path::to_owned).collect(),
    })
}

fn read_cuda(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    spec: &spec::Spec,
    defines: &[(String, String)],
    options: &Options,
) -> kport_syntax::Result<Parsed> {
    let (compiler, assumed) = (host::lone_compiler(options.arch), host::assumed_macros(options.arch));
    let in_spec = spec.kernels.iter().filter(|name| name.contains('<') && options.kernels.is_empty());
    let epilogue: String =
        options.instantiate.iter().chain(in_spec).map(|name| format!("{name};\n")).collect();
    let config = Config {
        include_dirs: &options.include_dirs,
        defines,
        host: Host::Alone { compiler: options.asks_compiler.then_some(&compiler), assumed: &assumed },
        prelude: "#include <kport/prelude.h>\n",
        after_defines: "#include <assert.h>\n",
        epilogue: &epilogue,
        builtin_header: Some(headers::find),
    };
    parse_cuda(unit, path, source, &config)
}

fn parse_cuda(unit: &mut Unit, path: &Path, source: &str, config: &Config) -> kport_syntax::Result<Parsed> {
    unit.preprocess(path, source, config)?;
    let parsed = kport_syntax::parse::parse(unit)?;
    host::refuse_doubts(unit, &parsed).map(|()| parsed)
}

fn no_kernels(path: &Path, options: &Options) -> Box<Diagnostic> {
    match options.kernels.as_slice() {
        [] => Diagnostic::new(Origin::Nowhere, format!("{} has no kernel to translate", path.display()))
            .help("a kernel is a `__global__` function; if an `#if` hides it, check -D and --arch"),
        names => Diagnostic::new(
            Origin::Nowhere,
            format!("{} has no kernel called `{}`", path.display(), names.join("` or `")),
        ),
    }
}

/// Many kernels can fail for one cause, which is shown once.
fn render(unit: &Unit, diagnostics: &[Diagnostic], warnings: bool) -> Vec<String> {
    let mut shown: Vec<&Diagnostic> = Vec::new();
    for diagnostic in diagnostics {
        if !shown.iter().any(|known| known.origin == diagnostic.origin && known.message == diagnostic.message)
        {
            shown.push(diagnostic);
        }
    }
    shown.into_iter().map(|diagnostic| unit.render(diagnostic, warnings)).collect()
}
