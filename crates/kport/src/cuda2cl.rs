//! `kport cuda2cl`

use std::path::PathBuf;

use anyhow::{Context, Result};
use kport_translate::{Options, SIGNATURE, cuda_to_opencl, read_source};

use crate::output::Output;

const MANIFEST_GENERATOR: &str = "kport cuda2cl";

/// Translates the kernels of a CUDA file to OpenCL C 1.2
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kport cuda2cl blur.cu
  kport cuda2cl reduce.cu --instantiate 'reduce<float, 256>' -o - --manifest reduce.json")]
pub struct Args {
    /// The CUDA source; its host code is skipped
    file: PathBuf,
    /// Where to write; `-` is standard output [default: FILE with .cl]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = parse_define)]
    defines: Vec<(String, String)>,
    /// The architecture that __CUDA_ARCH__ names: sm_80, 80 or 800
    #[arg(long, default_value = "sm_80", value_parser = parse_arch)]
    arch: u32,
    /// Translate this instance of a kernel template too
    #[arg(long, value_name = "KERNEL<ARGS>")]
    instantiate: Vec<String>,
    /// Write the kernels that can be translated, even if others cannot
    #[arg(long)]
    keep_going: bool,
    /// Write each kernel's parameters and needs as JSON [default: OUT with .json]
    #[arg(long, value_name = "FILE")]
    manifest: Option<Option<PathBuf>>,
    /// Overwrite a file that kport did not write
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let source = read_source(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let options = Options {
        include_dirs: args.include_dirs,
        defines: args.defines,
        arch: args.arch,
        instantiate: args.instantiate,
        keep_going: args.keep_going,
        ..Options::default()
    };
    let translation = cuda_to_opencl(&args.file, &source, &options)?;
    translation.skipped.iter().chain(&translation.warnings).for_each(|message| eprintln!("{message}\n"));

    let path = args.output.unwrap_or_else(|| args.file.with_extension("cl"));
    let mut outputs =
        vec![Output::prepare(&path, translation.source, SIGNATURE, &translation.inputs, args.force)?];
    if let Some(manifest) = args.manifest {
        let beside = if path.as_os_str() == "-" { &args.file } else { &path }.with_extension("json");
        let manifest = manifest.unwrap_or(beside);
        anyhow::ensure!(
            manifest != path,
            "the manifest and the translation cannot both go to {}",
            path.display()
        );
        let json = serde_json::json!({ "generator": MANIFEST_GENERATOR, "kernels": translation.kernels });
        outputs.push(Output::prepare(
            &manifest,
            format!("{json:#}\n"),
            MANIFEST_GENERATOR,
            &translation.inputs,
            args.force,
        )?);
    }
    outputs.into_iter().try_for_each(Output::commit)?;
    if !translation.skipped.is_empty() {
        eprintln!(
            "warning: the kernels with the errors above were left out; {} were written",
            translation.kernels.len()
        );
    }
    Ok(())
}

fn parse_define(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') || text.contains('\n') {
        return Err("expected NAME or NAME=VALUE, on one line".into());
    }
    Ok((name.into(), value.into()))
}

fn parse_arch(text: &str) -> Result<u32, String> {
    let digits = text.trim_start_matches("sm_").trim_start_matches("compute_").trim_end_matches(['a', 'f']);
    match digits.parse() {
        Ok(short @ 10..200) => Ok(short * 10),
        Ok(long @ 200..2000) => Ok(long),
        _ => Err("expected an architecture such as sm_80".into()),
    }
}
