use crate::templates::{self, Template};
use crate::{exchange, text};
use anyhow::{Context, Result, bail};
use ktune_core::did_you_mean;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Copy out a kernel template, with its spec and reference; without a name, list them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ktune new gemm && ktune search gemm.cl.j2 --budget 50")]
pub struct Args {
    /// The template
    name: Option<String>,
    /// Where to put its files [default: the working directory]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let Some(name) = &args.name else {
        let row = |template: &Template| vec![template.name.into(), template.summary.into()];
        let rows: Vec<_> = templates::ALL.iter().map(row).collect();
        return Ok(text::print(&text::table(&["template", "computes"], &rows))?);
    };
    let Some(template) = templates::ALL.iter().find(|template| template.name == name) else {
        let names: Vec<_> = templates::ALL.iter().map(|template| template.name).collect();
        let near = Some(did_you_mean(name, &names)).filter(|help| help.starts_with("did"));
        let near = near.map_or(String::new(), |help| format!(" {help}"));
        bail!("there is no template `{name}`;{near} these exist: {}", names.join(", "));
    };
    let directory = args.directory.unwrap_or_default();
    let files = template.files().map(|(name, text)| (directory.join(name), text));
    let mut missing = Vec::new();
    for (path, text) in &files {
        if !is_there(path, text)? {
            missing.push((path, text));
        }
    }
    fs::create_dir_all(&directory).with_context(|| format!("cannot make {}", directory.display()))?;
    // The template comes last, so that it never stands without what it needs.
    for (path, text) in missing.into_iter().rev() {
        exchange::write_output(path, text, text, [])?;
    }
    let [kernel, plain, macros] = files.each_ref().map(|(path, _)| path.display());
    Ok(text::print(&format!(
        "wrote {kernel}, {plain} and {macros}; next: ktune search {kernel} --budget 50"
    ))?)
}

/// Whether the file already has this text. Other text is the user's work, and an error.
fn is_there(path: &Path, text: &str) -> Result<bool> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot write {}", path.display())),
        Ok(_) if path.is_file() && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) => Ok(true),
        Ok(_) => {
            bail!("{} exists, and differs from ktune's; move it, or name another directory", path.display())
        }
    }
}
