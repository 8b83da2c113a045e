//! `ktune app`: the launches that a program's runtime captured, each written out as a kernel file with a spec.

mod capture;
mod spec;

pub use capture::Capture;
pub use spec::write_project;
