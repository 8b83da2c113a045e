//! A file's device code, as its object file carries it.

use std::fmt::Write;
use std::path::Path;

use kport_module::{DeviceCode, Options, Target};

use crate::flags::Flags;
use crate::instances::Instance;

/// Adds what only the command line and the host's half know. `managed` are the indices of `__managed__` variables.
pub fn complete(code: &mut DeviceCode, instances: &[Instance], managed: &[usize], flags: &Flags) {
    code.options = Options {
        architecture: flags.arch(),
        flushes_denormals: flags.flushes_denormals,
        keeps_products: flags.keeps_products,
        nvrtc: flags.nvrtc.clone(),
    };
    code.kernels.iter_mut().zip(instances).for_each(|(kernel, instance)| kernel.key = instance.key.clone());
    managed.iter().for_each(|&index| code.variables[index].is_managed = true);
}

/// For `--keep`: the sources that the runtime would print, each with the suffix of its file.
pub fn sources(code: &DeviceCode) -> Vec<(String, String)> {
    let opencl = (0..code.kernels.len()).filter_map(|index| code.opencl(index, Target::RUNTIME).ok());
    let cuda = Some(code).filter(|code| !code.kernels.is_empty()).and_then(|code| code.cuda().ok());
    let opencl = opencl.map(|kernel| (format!("{}.cl", kernel.signature.entry), kernel.source));
    opencl.chain(cuda.map(|file| ("cuda.ii".into(), file.source))).collect()
}

/// The hash of the runtime that can read it, its length, and the code.
pub fn encode(code: &DeviceCode) -> Vec<u8> {
    let bytes = code.encode();
    [env!("KPORT_RUNTIME_BUILD").as_bytes(), &(bytes.len() as u64).to_le_bytes(), &bytes].concat()
}

/// Defines `__kport_module`, which is local to the object, as the contents of a file.
pub fn assembly(file: &Path) -> String {
    format!("\n.section .rodata\n.balign 16\n__kport_module:\n{}", include(file))
}

pub fn include(file: &Path) -> String {
    let mut path = String::new();
    file.as_os_str().as_encoded_bytes().iter().for_each(|byte| _ = write!(path, "\\{byte:03o}"));
    format!(".incbin \"{path}\"\n")
}
