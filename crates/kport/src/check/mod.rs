//! `kport check`

mod build;
mod host;
mod kernels;
mod report;
mod rules;
mod target;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kport_translate::{Options, read_source};

use crate::output::{Output, real_path};
use crate::translate::Preprocessing;
use report::{Format, Report};
use rules::Severity;

/// Reports what in kernels and OpenCL host code will not port, and to which devices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kport check kernels/ host.c --std 1.2
  kport check blur.cl --device all
  kport check src/ --profile other-machine.json --format sarif > kport.sarif")]
pub struct Args {
    /// Kernels (.cu, .cl), OpenCL host code (.c, .cpp), folders of them, or a compile_commands.json
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check against any device of this OpenCL version [default: 1.2, unless devices are named]
    #[arg(long, value_name = "VERSION", value_parser = crate::cl2cuda::parse_version)]
    std: Vec<u32>,
    /// Check against installed devices, or choose among a profile's: all, cpu, gpu, cuda, opencl, an id or part of a name
    #[arg(long, value_name = "SEL")]
    device: Vec<String>,
    /// Check against the devices in a file that `ktune devices --json` wrote
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    #[command(flatten)]
    preprocessing: Preprocessing,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Exit with 1 for warnings too
    #[arg(long)]
    deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Cuda,
    OpenCl,
    Host,
    /// A compilation database.
    Commands,
}

fn language(path: &Path) -> Option<Language> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "cu" | "cuh" => Language::Cuda,
        "cl" | "ocl" | "opencl" => Language::OpenCl,
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => Language::Host,
        "json" => Language::Commands,
        _ => return None,
    })
}

/// Some projects keep their kernels in `.c` or `.h` files. Host code has them in strings or a macro's argument.
fn holds_only_kernels(source: &str) -> bool {
    let mut lines = source.lines().map(str::trim_start);
    lines.any(|line| line.starts_with("__kernel ") || line.starts_with("kernel void "))
        && !["clCreate", "clBuild", "cl::", "char *", "char*", "R\"", "string"]
            .iter()
            .any(|sign| source.contains(sign))
}

/// Such a file is for `kport cc`, which can do more than a translation of its kernels alone.
fn is_part_of_program(source: &str, is_named: bool) -> bool {
    let has_main = ["int main(", "int main ("].iter().any(|start| source.contains(start));
    has_main
        || !is_named
            && ["<<<", "cudaMalloc", "cudaLaunch", "thrust::"].iter().any(|sign| source.contains(sign))
}

pub fn run(args: Args) -> Result<()> {
    let targets = target::choose(&args.std, &args.device, &args.profile)?;
    let mut files = Vec::new();
    for path in &args.files {
        if !path.is_dir() {
            kport_text::refuse_compiled(path)?;
        }
        let before = files.len();
        gather(path, true, &mut files)?;
        ensure!(files.len() > before, "{} holds no .cu, .cl, .c or .cpp file", path.display());
    }
    let mut seen = HashSet::new();
    files.retain(|(path, _)| seen.insert(real_path(path)));
    let Preprocessing { mut include_dirs, defines } = args.preprocessing;
    // A tree's own headers are usually named from its top, or from its `include` or `src`.
    let tops = args.files.iter().flat_map(|top| ["", "include", "src"].map(|inner| top.join(inner)));
    include_dirs.extend(tops.filter(|folder| folder.is_dir()));
    let mut compilations = Vec::new();
    let options = Options { include_dirs, defines, ..Options::default() };
    let mut report = Report::new(&targets);
    for (path, language) in &files {
        let source = read_source(path).with_context(|| format!("cannot read {}", path.display()))?;
        match language {
            Language::Host if args.files.contains(path) && holds_only_kernels(&source) => {
                kernels::check_opencl(path, &source, &options, &targets, &mut report)?
            }
            Language::Host => host::check(path, &source, &targets, &mut report)?,
            Language::Commands => compilations.extend(build::from_database(path)?),
            Language::Cuda => {
                let is_built = is_part_of_program(&source, args.files.contains(path));
                compilations.extend(is_built.then(|| build::Compilation::guessed(path, &options)));
                kernels::check_cuda(path, &source, &options, is_built, &targets, &mut report)?
            }
            Language::OpenCl => kernels::check_opencl(path, &source, &options, &targets, &mut report)?,
        }
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    for batch in compilations.chunks(threads) {
        let found = std::thread::scope(|scope| {
            let runs: Vec<_> =
                batch.iter().map(|compilation| scope.spawn(|| compilation.blockers())).collect();
            runs.into_iter()
                .map(|run| run.join().expect("reading errors does not panic"))
                .collect::<Result<Vec<_>>>()
        })?;
        for finding in found.into_iter().flatten() {
            targets.iter().for_each(|target| report.add(target, finding.clone()));
        }
    }
    let text = report.render(if args.json { Format::Json } else { args.format });
    Output::Stdout(text).commit()?;
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    ensure!(errors == 0, "the check found {errors} error(s)");
    ensure!(
        warnings == 0 || !args.deny_warnings,
        "the check found {warnings} warning(s), and --deny-warnings is set"
    );
    Ok(())
}

/// In a folder, CUDA's headers are checked through the files that include them, and links to folders are not followed.
fn gather(path: &Path, is_named: bool, files: &mut Vec<(PathBuf, Language)>) -> Result<()> {
    if path.is_dir() && (is_named || !path.is_symlink()) {
        let entries = std::fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut entries: Vec<_> = entries
            .flatten()
            .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
            .map(|entry| entry.path())
            .collect();
        entries.sort();
        return entries.iter().try_for_each(|entry| gather(entry, false, files));
    }
    match language(path) {
        Some(language)
            if is_named
                || path.is_file()
                    && path.extension().is_some_and(|extension| {
                        !extension.eq_ignore_ascii_case("cuh") && language != Language::Commands
                    }) =>
        {
            files.push((path.into(), language))
        }
        None if is_named && path.exists() => {
            bail!("cannot tell the language of {}; name it .cu, .cl or .c", path.display())
        }
        None if is_named => bail!("cannot read {}: there is no such file or folder", path.display()),
        _ => {}
    }
    Ok(())
}
