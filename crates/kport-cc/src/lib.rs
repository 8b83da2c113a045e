//! Builds whole CUDA programs: the system's compiler gets the host code, and the translator the device code.
//!
//! Internal to kport: nothing here is a stable API.

mod compile;
mod driver;
mod flags;
mod forgive;
mod host;
mod instances;
mod layout;
mod libraries;
mod missing;
mod module;
mod native;
mod overwrite;
mod scratch;
mod separate;
mod toolkit;
mod tools;
mod unix;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use driver::{build, build_and_run};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("error: {0}")]
    Usage(String),
    #[error("error: {0}")]
    Input(String),
    #[error("error: cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: std::io::Error },
    #[error(transparent)]
    Translation(#[from] kport_translate::Error),
    /// The tool has printed its own errors.
    #[error("error: {0} failed")]
    Tool(&'static str),
}

type Result<T> = std::result::Result<T, Error>;

/// For `map_err`: names the file that `action` failed on.
fn cannot(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::File { action, path: path.into(), cause }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(cannot("read", path))
}

/// Whole or not at all.
fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let write = || {
        // A device or a pipe cannot be replaced.
        if path.exists() && !path.is_file() {
            return std::fs::write(path, bytes);
        }
        let folder = std::path::absolute(path)?.with_file_name("");
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(bytes.as_ref())?;
        Ok(draft.persist(path).map(drop)?)
    };
    write().map_err(cannot("write", path))
}
