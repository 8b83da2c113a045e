use crate::{kernel::KernelArgs, text};
use anyhow::{Context, Result, bail};
use ktune_core::Project;
use std::io::Write;

/// Guess a kernel's spec, and write it beside the kernel for editing
#[derive(clap::Args)]
#[command(after_help = "Example:
  ktune init blur.cl && ktune search blur.cl")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelArgs,
}

const HEADER: &str =
    "# Guessed by `ktune init`. Check the sizes, the lengths, and which arguments are outputs.\n";

pub fn run(args: Args) -> Result<()> {
    let (file, path) = (&args.kernel.file, Project::spec_path(&args.kernel.file));
    let Some(guess) = args.kernel.load()?.guess else {
        bail!("{} already has a spec; edit that, or remove it to get a new one", file.display());
    };
    let write = || -> Result<()> {
        // Whole or not at all, and never over another file. `make` leaves permissions to the umask.
        let directory = std::path::absolute(&path)?.with_file_name("");
        let mut draft =
            tempfile::Builder::new().make_in(directory, |path| std::fs::File::create_new(path))?;
        draft.write_all([HEADER, &guess.text].concat().as_bytes())?;
        Ok(draft.persist_noclobber(&path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    guess.objections.iter().for_each(|(why, _)| text::note(&format!("warning: {why}")));
    Ok(text::print(&format!("wrote {}; edit it, then run: ktune search {}", path.display(), file.display()))?)
}
