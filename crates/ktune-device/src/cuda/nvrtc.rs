//! Compiles a variant with NVRTC, and tells its faults from the machine's.

use crate::{Built, Error, Result, Source};

/// Compiles to a cubin for an architecture such as `sm_90`.
pub fn compile(source: &Source, architecture: &str) -> Result<Built> {
    let mut options = source.options.clone();
    if ktune_nvrtc::version()? >= (12, 9) {
        // The cache starts the driver in every compiling process.
        options.push("--no-cache".into());
    }
    let compiled = ktune_nvrtc::compile(&source.text, &options, &source.kernels, architecture)?;
    Ok(Built { binary: compiled.cubin, entries: compiled.entries, log: compiled.log })
}

impl From<ktune_nvrtc::Error> for Error {
    fn from(error: ktune_nvrtc::Error) -> Self {
        match error {
            ktune_nvrtc::Error::Rejected(log) => Error::Build(log),
            other => Error::Driver(other.to_string()),
        }
    }
}
