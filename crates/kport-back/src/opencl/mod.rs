//! What only OpenCL C has: kernels that take shared variables and symbols as parameters, and its reserved names.

pub(crate) mod function;
pub(crate) mod library_symbols;
pub mod program;
pub(crate) mod reserved;
mod summary;
