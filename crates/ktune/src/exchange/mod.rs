//! Files that come from other tools, or go to them.

pub mod kernel_tuner;
mod python;
pub mod recorded;
pub mod t1;
pub mod tables;

use anyhow::{Context, Result, bail};
use flate2::read::MultiGzDecoder;
use ktune_db::{Contents, Results};
use ktune_model::Winner;
use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

/// A file's text, unpacked if it is gzip.
pub fn read_text(path: &Path) -> Result<String> {
    const LIMIT: u64 = Contents::MAX_TEXT_BYTES;
    let read = || {
        let mut bytes = kport_text::read_bytes(path, LIMIT)?;
        if bytes.starts_with(b"\x1f\x8b") {
            let packed = std::mem::take(&mut bytes);
            let unpacked = || MultiGzDecoder::new(&packed[..]).take(LIMIT + 1);
            // Measured first, so that a small archive cannot fill memory.
            if io::copy(&mut unpacked(), &mut io::sink())? > LIMIT {
                return Err(kport_text::too_large(LIMIT));
            }
            unpacked().read_to_end(&mut bytes)?;
        }
        Ok(kport_text::decode(&bytes))
    };
    let text = read().with_context(|| format!("cannot read {}", path.display()))?;
    if let Some(index) = text.lines().position(kport_text::is_unreadable) {
        anyhow::bail!(
            "{}:{}: this text is not UTF-8; {}",
            path.display(),
            index + 1,
            kport_text::SAVE_AS_UTF8
        );
    }
    Ok(text)
}

/// A database, its text export, or a cache of Kernel Tuner's.
pub fn read_results(path: &Path) -> Result<Contents> {
    if path.is_file() && !is_database(path) {
        let text = read_text(path)?;
        if kernel_tuner::is_cache(&text) {
            return Ok(Contents { winners: Vec::new(), trials: kernel_tuner::trials(path, &text)? });
        }
    }
    Ok(Contents::read(path)?)
}

/// The same, but a database's trials are read only as they are needed.
pub fn open_results(path: &Path) -> Result<Results> {
    Ok(if is_database(path) { Results::open(path)? } else { read_results(path)?.into() })
}

/// Makes the paths of the winners' files, which are relative to `from`'s directory, relative to
/// `to`'s. Those that lead nowhere came from another machine, and stay as they are.
pub fn rebase(winners: &mut [Winner], from: &Path, to: &Path) {
    let Ok(target) = directory_of(to).canonicalize() else { return };
    for input in winners.iter_mut().flat_map(|winner| &mut winner.details.inputs) {
        let file = directory_of(from).join(&input.path).canonicalize().ok();
        if let Some(path) = file.and_then(|file| pathdiff::diff_paths(file, &target)) {
            input.path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        }
    }
}

/// Writes all of `text` or none. `-` is standard output.
///
/// It replaces only an earlier output of the same kind, which has `mark` near its start, and never one of `inputs`.
pub fn write_output<'a>(
    path: &Path,
    text: &str,
    mark: &str,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    stream_output(path, mark, inputs, |output| output.write_all(text.as_bytes()))
}

/// The same for a text that may be too large to hold.
pub fn stream_output<'a>(
    path: &Path,
    mark: &str,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let write = |output: &mut dyn Write| {
        let mut output = io::BufWriter::new(output);
        write(&mut output).and_then(|()| output.flush())
    };
    if path == Path::new("-") {
        return Ok(write(&mut io::stdout().lock())?);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let is_input = inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target));
    if is_input || is_database(path) {
        bail!(
            "{} is an input or a database, and was left untouched; name another file with -o",
            path.display()
        );
    }
    if is_of_another_kind(&target, mark) {
        bail!(
            "{} is no earlier output of this kind, and was left untouched; remove it, or name another file",
            path.display()
        );
    }
    let write = || {
        if target.exists() && !target.is_file() {
            return write(&mut fs::File::create(&target)?);
        }
        let create = |temporary: &Path| fs::File::create_new(temporary);
        let mut file = tempfile::Builder::new().make_in(directory_of(&target), create)?;
        let _removal = crate::unix::RemovedOnSignal::new(file.path())?;
        write(&mut file)?;
        file.persist(&target).map(drop).map_err(io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn is_of_another_kind(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && (fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_err()
            || !start.is_empty() && !kport_text::decode(&start).contains(mark))
}

fn is_database(path: &Path) -> bool {
    let mut start = [0; 16];
    path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}

fn directory_of(file: &Path) -> PathBuf {
    Path::new(".").join(file.parent().unwrap_or(file))
}

/// A parameter's value without JSON's quotes.
pub fn plain(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
