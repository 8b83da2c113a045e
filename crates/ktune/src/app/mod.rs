//! `ktune app`: the launches that were captured from a program, each written out as a kernel file with a spec.

mod arguments;
mod capture;
mod cuda;
mod opencl;

pub use capture::Capture;

use anyhow::Result;
use ktune_core::Project;

/// Outputs are compared as integers, so a variant passes only if it gives the original's bits.
pub fn project(capture: &Capture) -> Result<Project> {
    let (path, options) = if capture.is_opencl() { opencl::write(capture)? } else { cuda::write(capture)? };
    let mut project = Project::load(&path, options, &crate::kernel::read)?;
    // They are scratch files, so their loss must not make a winner look stale.
    project.inputs.clear();
    Ok(project)
}
