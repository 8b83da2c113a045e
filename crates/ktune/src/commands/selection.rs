//! Choosing stored results by their kernel and their device.

use crate::devices;
use ktune_db::{Device, Problem};
use std::path::Path;

pub struct Selection<'a> {
    /// Its name or its file.
    pub kernel: Option<&'a str>,
    pub device: Option<&'a str>,
}

impl Selection<'_> {
    pub fn has(&self, problem: &Problem, device: &Device) -> bool {
        self.has_kernel(problem) && self.has_device(device)
    }

    /// What to add to an error if a name is likely a slip for one among `results`.
    pub fn hint<'a>(&self, results: impl IntoIterator<Item = (&'a Problem, &'a Device)>) -> String {
        let (problems, devices): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let kernel = self.kernel.filter(|_| !problems.iter().any(|problem| self.has_kernel(problem)));
        let kernels = problems.iter().flat_map(|problem| [&problem.kernel, &problem.file]);
        let device = self.device.filter(|_| !devices.iter().any(|device| self.has_device(device)));
        let names = devices.iter().flat_map(|device| names(device));
        let near = kernel.and_then(|name| kport_text::nearest(name, kernels.cloned())).or_else(|| {
            kport_text::nearest(device?, names.flat_map(|name| name.split([' ', '(', ')'])).map(String::from))
        });
        near.map_or(String::new(), |near| format!(" did you mean `{near}`?"))
    }

    fn has_kernel(&self, problem: &Problem) -> bool {
        self.kernel.is_none_or(|name| problem.kernel == name || Path::new(name).ends_with(&problem.file))
    }

    fn has_device(&self, device: &Device) -> bool {
        self.device.is_none_or(|wanted| match wanted.to_lowercase() {
            // NVIDIA's OpenCL platform has "CUDA" in its name.
            api if api == "cuda" => device.api.name() == api,
            wanted => names(device).iter().any(|name| name.to_lowercase().contains(&wanted)),
        })
    }
}

fn names(device: &Device) -> [&str; 6] {
    let Device { name, platform, vendor, kind, api, .. } = device;
    [name, platform, devices::short_name(platform), vendor, kind.name(), api.name()]
}
