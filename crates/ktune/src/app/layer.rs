//! Loads ktune-layer, the library that watches an OpenCL application, into a program.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer"));

/// Has `command` save its OpenCL launches under `folder`.
pub fn watch(command: &mut Command, folder: &Path) -> io::Result<()> {
    let library = folder.join("capture.so");
    fs::write(&library, LIBRARY)?;
    for (list, separators) in [("OPENCL_LAYERS", &[':'][..]), ("LD_PRELOAD", &[':', ' '])] {
        if !library.to_string_lossy().contains(separators) {
            // Last, since a sanitizer's library must be first.
            let mut value = env::var_os(list).filter(|value| !value.is_empty()).unwrap_or_default();
            value.extend([OsString::from(if value.is_empty() { "" } else { ":" }), library.clone().into()]);
            command.env(list, value);
        }
    }
    // A program that comes from PyOpenCL's cache has no source.
    command.env(ktune_capture::LAYER_VARIABLE, folder).env("PYOPENCL_NO_CACHE", "1");
    Ok(())
}
