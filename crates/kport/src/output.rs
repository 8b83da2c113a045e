//! Writes files whole or not at all, and never over the user's own.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// No translation is larger, so a file that is need not be read whole.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub enum Output {
    Stdout(String),
    /// A device or a pipe, which cannot be replaced.
    Stream(PathBuf, String),
    File(NamedTempFile, PathBuf),
}

/// Stands in a text where [`Output::prepare`] puts its checksum, by which a later run can tell that nobody has edited it.
pub const BLANK_CHECKSUM: &str = "crc32:00000000";

/// The text with its checksum in place. The sum does not cover itself.
fn sealed(text: &str) -> Option<String> {
    let start = text.rfind("crc32:")?;
    let (before, after) = (&text[..start], text.get(start + BLANK_CHECKSUM.len()..)?);
    Some(format!(
        "{before}crc32:{:08x}{after}",
        crc32fast::hash([before, after.trim_end()].concat().as_bytes())
    ))
}

impl Output {
    /// Checks the destination and writes beside it. Only kport's own files have a line that starts with `signature`.
    pub fn prepare(
        path: &Path,
        text: String,
        signature: &str,
        inputs: &[PathBuf],
        force: bool,
    ) -> Result<Self> {
        let text = sealed(&text).unwrap_or(text);
        if path.as_os_str() == "-" {
            return Ok(Output::Stdout(text));
        }
        let cannot_write = || format!("cannot write {}", path.display());
        ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(Output::Stream(path.into(), text));
        }
        let target = real_path(path);
        let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
        ensure!(!is_input, "{} is an input; choose another output with -o", path.display());
        if target.exists() && !force {
            let mut existing = Vec::new();
            let file = std::fs::File::open(&target).with_context(cannot_write)?;
            file.take(MAX_OUTPUT_BYTES).read_to_end(&mut existing).with_context(cannot_write)?;
            let existing = kport_text::decode(&existing);
            let why = if existing.lines().any(|line| line.starts_with(signature)) {
                "may have been edited since kport wrote it"
            } else {
                "exists and kport did not write it"
            };
            ensure!(
                existing.is_empty() || sealed(&existing).is_some_and(|sealed| sealed == existing),
                "{} {why}; choose another output with -o, or pass --force",
                path.display()
            );
        }
        let folder =
            target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Created by hand so that it gets a normal file's permissions.
        let mut file = tempfile::Builder::new()
            .make_in(folder, |path| std::fs::File::create_new(path))
            .with_context(cannot_write)?;
        file.write_all(text.as_bytes()).with_context(cannot_write)?;
        Ok(Output::File(file, target))
    }

    pub fn commit(self) -> Result<()> {
        match self {
            Output::Stdout(text) => {
                kport_text::print(text.as_bytes()).context("cannot write to standard output")
            }
            Output::Stream(path, text) => {
                std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))
            }
            Output::File(file, path) => {
                file.persist(&path).map(drop).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}

/// With links followed, also for a file that does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let in_real_folder =
        || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}
