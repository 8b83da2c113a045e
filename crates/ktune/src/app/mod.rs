//! `ktune app`: the launches that were captured from a program, each written out as a kernel file with a spec.

mod arguments;
mod capture;
mod cuda;
mod opencl;

pub use capture::Capture;

use anyhow::Result;
use ktune_core::{LoadOptions, Parameter, Project};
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

    /// Gives random values to all the buffers that hold only zeros, and names them. It changes none unless all hold reals:
    /// integers may be indices, and one input of zeros can make every variant look right.
    pub fn replace_zeros(&self) -> Result<Vec<String>> {
        let named = LoadOptions { kernel: Some(self.capture.fact("name").into()), ..self.options.clone() };
        let parameters = Project::parameters(&self.path, &named, &crate::kernel::read)?;
        let mut found = Vec::new();
        for index in 0..self.capture.fact("kinds").split_whitespace().count() {
            let Some(length) = arguments::zeros(self.capture, index)? else { continue };
            match parameters.get(index) {
                Some(Parameter { name, layout: Ok(layout), .. })
                    if layout.fields.iter().all(|(_, scalar)| scalar.is_real()) =>
                {
                    found.push((index, name, layout, length))
                }
                _ => return Ok(Vec::new()),
            }
        }
        for &(index, name, layout, length) in &found {
            arguments::randomise(self.capture, index, name, layout, length)?;
        }
        Ok(found.iter().map(|(_, name, ..)| format!("`{name}`")).collect())
    }
}
