//! Choosing stored results by their kernel and their device.

use crate::devices;
use ktune_model::{Device, Problem};
use std::{collections::BTreeSet, path::Path};

pub struct Selection<'a> {
    /// Its name or its file.
    kernel: Option<&'a str>,
    /// The stored files that it may name.
    files: BTreeSet<String>,
    device: Option<&'a str>,
}

impl<'a> Selection<'a> {
    pub fn new<'p>(
        kernel: Option<&'a str>,
        device: Option<&'a str>,
        among: impl Iterator<Item = &'p Problem>,
    ) -> Self {
        let all: BTreeSet<&str> = among.map(|problem| problem.file.as_str()).collect();
        let named = all.iter().filter(|file| {
            kernel.is_some_and(|path| ktune_db::names_file(Path::new(path), file, all.iter().copied()))
        });
        Self { kernel, files: named.map(|&file| file.into()).collect(), device }
    }

    pub fn has(&self, problem: &Problem, device: &Device) -> bool {
        self.has_kernel(problem) && self.has_device(device)
    }

    /// What to add to an error if a name is likely a slip for one among `results`.
    pub fn hint<'r>(&self, results: impl IntoIterator<Item = (&'r Problem, &'r Device)>) -> String {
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
        self.kernel.is_none_or(|name| problem.kernel == name || self.files.contains(&problem.file))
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
