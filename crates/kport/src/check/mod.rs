//! `kport check`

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
    /// Kernels (.cu, .cl), OpenCL host code (.c, .cpp), or folders of them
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
}

fn language(path: &Path) -> Option<Language> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "cu" | "cuh" => Language::Cuda,
        "cl" | "ocl" | "opencl" => Language::OpenCl,
        "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" => Language::Host,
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
    let Preprocessing { include_dirs, defines } = args.preprocessing;
    let options = Options { include_dirs, defines, ..Options::default() };
    let mut report = Report::new(&targets);
    for (path, language) in &files {
        let source = read_source(path).with_context(|| format!("cannot read {}", path.display()))?;
        match language {
            Language::Host if args.files.contains(path) && holds_only_kernels(&source) => {
                kernels::check_opencl(path, &source, &options, &targets, &mut report)?
            }
            Language::Host => host::check(path, &source, &targets, &mut report)?,
            Language::Cuda => kernels::check_cuda(path, &source, &options, &targets, &mut report)?,
            Language::OpenCl => kernels::check_opencl(path, &source, &options, &targets, &mut report)?,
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
                    && path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("cuh")) =>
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
