//! `ktune app`: the launches that were captured from a program, each written out as a kernel file with a spec.

mod arguments;
mod capture;
pub mod layer;
mod opencl;
mod program;

pub use capture::Capture;

use anyhow::Result;
use ktune_capture::Origin;
use ktune_core::data::Layout;
use ktune_core::{LoadOptions, Parameter, Project};
use std::path::PathBuf;

/// A capture's kernel file and spec.
pub struct Written<'a> {
    capture: &'a Capture,
    path: PathBuf,
    options: LoadOptions,
    /// Empty if the signature cannot be read.
    parameters: Vec<Parameter>,
}

impl<'a> Written<'a> {
    pub fn new(capture: &'a Capture) -> Result<Self> {
        let (path, mut options) = match &capture.facts.kernel.origin {
            Origin::Application { options, directory } => opencl::write(capture, options, directory)?,
            Origin::Program { options, variants, .. } => program::write(capture, variants, options)?,
        };
        let named = LoadOptions { kernel: Some(capture.facts.kernel.name.clone()), ..options.clone() };
        let parameters = Project::parameters(&path, &named, &crate::kernel::read).unwrap_or_default();
        let reals = parameters
            .iter()
            .filter_map(|parameter| Some((parameter.name.clone(), reals_of(parameter)?.clone())));
        options.captured_reals = reals.collect();
        Ok(Self { capture, path, options, parameters })
    }

    /// Outputs are compared as integers, so a variant passes only if it gives the original's bits.
    pub fn project(&self) -> Result<Project> {
        let mut project = Project::load(&self.path, self.options.clone(), &crate::kernel::read)?;
        // They are scratch files, so their loss must not make a winner look stale.
        project.inputs.clear();
        Ok(project)
    }

    /// Gives random values to all the buffers that hold only zeros, and names them. It changes none unless all hold floats:
    /// integers may be indices, and one input of zeros can make every variant look right.
    pub fn replace_zeros(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for index in 0..self.capture.saved()?.arguments.len() {
            let Some(length) = arguments::zeros(self.capture, index)? else { continue };
            let Some(parameter) = self.parameters.get(index) else { return Ok(Vec::new()) };
            let Some(layout) = reals_of(parameter) else { return Ok(Vec::new()) };
            found.push((index, &parameter.name, layout, length));
        }
        for &(index, name, layout, length) in &found {
            arguments::randomise(self.capture, index, name, layout, length)?;
        }
        Ok(found.iter().map(|(_, name, ..)| format!("`{name}`")).collect())
    }
}

fn reals_of(parameter: &Parameter) -> Option<&Layout> {
    parameter.layout.as_ref().ok().filter(|layout| layout.fields.iter().all(|(_, scalar)| scalar.is_real()))
}
