//! All of this crate's Unix-only Rust.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::toolkit::Toolkit;
use crate::{Result, cannot};

pub const EMPTY_FILE: &str = "/dev/null";

/// Adds `bin/nvcc`, for builds that look for the compiler in the toolkit.
pub fn add_compiler(toolkit: &Toolkit) -> Result<()> {
    let (folder, kport) =
        (toolkit.root.join("bin"), std::env::current_exe().map_err(cannot("find", Path::new("kport")))?);
    let script = format!("#!/bin/sh\nexec '{}' cc \"$@\"\n", kport.to_string_lossy().replace('\'', "'\\''"));
    let (draft, path) = (folder.join(std::process::id().to_string()), folder.join("nvcc"));
    // CMake takes no toolkit that lacks this folder.
    std::fs::create_dir_all(toolkit.root.join("nvvm/libdevice"))
        .and_then(|()| std::fs::create_dir_all(&folder))
        .and_then(|()| std::fs::write(&draft, script))
        .and_then(|()| std::fs::set_permissions(&draft, PermissionsExt::from_mode(0o755)))
        .and_then(|()| std::fs::rename(&draft, &path))
        .map_err(cannot("write", &path))
}
