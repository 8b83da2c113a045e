//! What `kport cuda2cl` and `kport cl2cuda` share: their flags, and writing the result.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kport_translate::{Error, Options, Translation, read_source};

use crate::output::{BLANK_CHECKSUM, Output, real_path};

pub struct Direction {
    pub command: &'static str,
    /// The command that translates the other way.
    pub opposite: &'static str,
    pub extension: &'static str,
    pub signature: &'static str,
    pub translate: fn(&Path, &str, &Options) -> Result<Translation, Error>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Preprocessing {
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = parse_define)]
    pub defines: Vec<(String, String)>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The source to translate
    file: PathBuf,
    /// Where to write; `-` is standard output [default: FILE with the other extension]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    preprocessing: Preprocessing,
    /// Write the kernels that can be translated, even if others cannot
    #[arg(long)]
    keep_going: bool,
    /// Write each kernel's parameters and needs as JSON [default: OUT with .json]
    #[arg(long, value_name = "FILE")]
    manifest: Option<Option<PathBuf>>,
    /// Overwrite a file that kport did not write, or that was edited since
    #[arg(long)]
    force: bool,
}

/// `options` holds what only this direction has.
pub fn run(args: Args, options: Options, direction: &Direction) -> Result<()> {
    anyhow::ensure!(
        args.file.as_os_str() != "-",
        "`-` is no file; to read a pipe, write `/dev/stdin -o OUT`"
    );
    kport_text::refuse_compiled(&args.file)?;
    let source = read_source(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let Preprocessing { include_dirs, defines } = args.preprocessing;
    let options = Options { include_dirs, defines, keep_going: args.keep_going, ..options };
    let mut translation = (direction.translate)(&args.file, &source, &options).inspect_err(|_| {
        if args.file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case(direction.extension)) {
            let Direction { command, extension, opposite, .. } = direction;
            kport_text::note(format_args!(
                "note: `{command}` writes .{extension} files; to translate one, use `{opposite}`\n"
            ));
        }
    })?;
    translation
        .skipped
        .iter()
        .chain(&translation.warnings)
        .for_each(|message| kport_text::note(format_args!("{message}\n")));

    translation.inputs.extend(kport_text::spec_paths(&args.file));
    let path = args.output.unwrap_or_else(|| args.file.with_extension(direction.extension));
    let mut outputs = vec![Output::prepare(
        &path,
        format!(
            "{}\n// kport replaces this file only while it is unedited ({BLANK_CHECKSUM}).\n",
            translation.source
        ),
        direction.signature,
        &translation.inputs,
        args.force,
    )?];
    if let Some(manifest) = args.manifest {
        let beside = if path.as_os_str() == "-" { &args.file } else { &path }.with_extension("json");
        let manifest = manifest.unwrap_or(beside);
        anyhow::ensure!(
            real_path(&manifest) != real_path(&path),
            "the manifest and the translation cannot both go to {}",
            path.display()
        );
        let json = serde_json::json!({ "generator": direction.command, "kernels": translation.kernels, "checksum": BLANK_CHECKSUM });
        outputs.push(Output::prepare(
            &manifest,
            format!("{json:#}\n"),
            &format!("  \"generator\": \"{}\"", direction.command),
            &translation.inputs,
            args.force,
        )?);
    }
    outputs.into_iter().try_for_each(Output::commit)?;
    if !translation.skipped.is_empty() {
        kport_text::note(format_args!(
            "warning: the kernels with the errors above were left out; {} were written",
            translation.kernels.len()
        ));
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
