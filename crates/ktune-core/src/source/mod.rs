//! Reading and editing kernel source. The vendor's compiler has the last word on it, so nothing
//! here refuses code that it merely fails to understand.

pub(crate) mod condition;
pub(crate) mod edit;
pub(crate) mod host;
pub(crate) mod include;
pub(crate) mod lex;
pub(crate) mod outline;
mod preprocess;
#[cfg(test)]
mod tests;
pub(crate) mod types;

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    OpenCl,
}

/// The dialect that a file's name stands for, and whether it is a template.
pub(crate) fn classify(path: &Path) -> Option<(Dialect, bool)> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let plain = name.strip_suffix(".j2");
    let dialect = match plain.unwrap_or(&name).rsplit_once('.')?.1 {
        "cu" | "cuh" => Dialect::Cuda,
        "cl" | "ocl" | "opencl" => Dialect::OpenCl,
        _ => return None,
    };
    Some((dialect, plain.is_some()))
}
