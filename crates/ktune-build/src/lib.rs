//! Embeds ktune's winners in a program, from its build script. It needs no device and no driver.
//!
//! ```no_run
//! # fn main() -> Result<(), ktune_build::Error> {
//! ktune_build::Builder::new("ktune.db").kernel("kernels/gemm.cu").write("kernels.rs")?;
//! # Ok(())
//! # }
//! ```
//!
//! The program then includes `kernels.rs` from `OUT_DIR`, and depends on `ktune-runtime`.

mod collect;
mod expression;
mod portability;
mod rust;
mod signature;
mod sizing;
#[cfg(test)]
mod tests;
mod variant;

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
};

/// Says what to embed.
#[derive(Clone, Debug)]
pub struct Builder {
    database: PathBuf,
    kernels: Vec<PathBuf>,
    deny_stale: bool,
    any_size: bool,
}

impl Builder {
    /// Takes winners from a database, or from the text that `ktune db export` made of one.
    pub fn new(database: impl AsRef<Path>) -> Self {
        Builder {
            database: database.as_ref().into(),
            kernels: Vec::new(),
            deny_stale: false,
            any_size: false,
        }
    }

    /// Embeds the kernels of this file, and checks their results against it.
    ///
    /// If this is never called, every kernel in the database is embedded, and its file is looked
    /// for where it was when tuned, relative to the database.
    #[must_use]
    pub fn kernel(mut self, file: impl AsRef<Path>) -> Self {
        self.kernels.push(file.as_ref().into());
        self
    }

    /// Fails, rather than warns, if a kernel has changed since it was tuned.
    #[must_use]
    pub fn deny_stale(mut self, deny: bool) -> Self {
        self.deny_stale = deny;
        self
    }

    /// Declares that the kernels handle sizes that their work-groups and tiles do not divide.
    ///
    /// Otherwise a variant is used at such a size only if it was tuned, and so checked, at one.
    #[must_use]
    pub fn any_size(mut self, handled: bool) -> Self {
        self.any_size = handled;
        self
    }

    /// Writes the generated code to this file in `OUT_DIR`, and tells Cargo when to run again.
    pub fn write(&self, file_name: &str) -> Result<(), Error> {
        let directory = env::var_os("OUT_DIR")
            .ok_or_else(|| Error("OUT_DIR is not set; call this from build.rs".into()))?;
        let collection = collect::collect(self)?;
        for path in &collection.inputs {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        for warning in &collection.warnings {
            println!("cargo::warning={}", warning.replace('\n', " "));
        }
        for (name, bytes) in rust::files(&collection.kernels, file_name) {
            let path = Path::new(&directory).join(name);
            fs::write(&path, bytes)
                .map_err(|error| Error(format!("cannot write {}: {error}", path.display())))?;
        }
        Ok(())
    }
}

/// Why nothing was embedded, and what to do about it.
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, since this is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// For `ktune embed`. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::collect::{Collection, Kernel, bundle_of, collect};
    pub use crate::signature::{Element, Parameter, Passing, identifier, unique_names};
}
