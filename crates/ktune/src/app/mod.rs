//! `ktune app`: the launches that were captured from a program, each written out as a kernel file with a spec.

mod arguments;
mod capture;
mod cuda;
mod opencl;

pub use capture::Capture;

use anyhow::Result;
use ktune_core::{LoadOptions, Project};
use std::path::PathBuf;

/// A capture's kernel file and spec.
pub struct Written<'a> {
    capture: &'a Capture,
    path: PathBuf,
    options: LoadOptions,
}

impl<'a> Written<'a> {
    pub fn new(capture: &'a Capture) -> Result<Self> {
        let (path, options) =
            if capture.is_opencl() { opencl::write(capture)? } else { cuda::write(capture)? };
        Ok(Self { capture, path, options })
    }

    /// Outputs are compared as integers, so a variant passes only if it gives the original's bits.
    pub fn project(&self) -> Result<Project> {
        let mut project = Project::load(&self.path, self.options.clone(), &crate::kernel::read)?;
        // They are scratch files, so their loss must not make a winner look stale.
        project.inputs.clear();
        Ok(project)
    }

    /// Gives random values to the buffers of reals that hold only zeros, and names them.
    pub fn replace_zeros(&self) -> Result<Vec<String>> {
        let named = LoadOptions { kernel: Some(self.capture.fact("name").into()), ..self.options.clone() };
        let mut names = Vec::new();
        for (index, parameter) in
            Project::parameters(&self.path, &named, &crate::kernel::read)?.iter().enumerate()
        {
            if arguments::replace_zeros(self.capture, index, parameter)? {
                names.push(format!("`{}`", parameter.name));
            }
        }
        Ok(names)
    }
}
