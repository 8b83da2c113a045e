//! Finds NVRTC: first in the toolkits that the environment names, then on the loader's path.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use libloading::Library;

use crate::{Error, Result};

/// What to ask the loader for.
const FILE_NAMES: [&str; 6] = [
    "libnvrtc.so",
    "libnvrtc.so.13",
    "libnvrtc.so.12",
    "libnvrtc.so.11.2",
    "nvrtc64_130_0.dll",
    "nvrtc64_120_0.dll",
];

pub(crate) struct Nvrtc {
    pub(crate) library: Library,
    /// NVRTC opens this by name, which finds it off the loader's path only if it is loaded already.
    _builtins: Option<Library>,
    pub(crate) include_dirs: Vec<PathBuf>,
}

pub(crate) fn get() -> Result<&'static Nvrtc> {
    static NVRTC: LazyLock<Option<Nvrtc>> = LazyLock::new(load);
    NVRTC.as_ref().ok_or(Error::NotFound)
}

fn load() -> Option<Nvrtc> {
    let toolkits = toolkits();
    let in_toolkit = toolkits.iter().find_map(|root| {
        let mut directories = ["lib64", "lib", "bin", "bin/x64"].iter();
        directories.find_map(|name| {
            let directory = root.join(name);
            Some(Nvrtc {
                _builtins: open_in(&directory, &["libnvrtc-builtins.so", "nvrtc-builtins64_"]),
                library: open_in(&directory, &["libnvrtc.so", "nvrtc64_"])?,
                include_dirs: include_dirs(root),
            })
        })
    });
    in_toolkit.or_else(|| {
        Some(Nvrtc {
            library: FILE_NAMES.iter().find_map(|name| open(Path::new(name)))?,
            _builtins: None,
            include_dirs: toolkits.first().map_or(Vec::new(), |r| include_dirs(r)),
        })
    })
}

fn toolkits() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].map(env::var_os).into_iter();
    let path = env::var_os("PATH").unwrap_or_default();
    let beside_nvcc = env::split_paths(&path).filter_map(|directory| {
        let nvcc = directory.join("nvcc").canonicalize().ok()?;
        Some(nvcc.parent()?.parent()?.to_owned())
    });
    let usual = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from);
    let roots = named.flatten().map(PathBuf::from);
    let roots = roots.chain(beside_nvcc).chain(usual);
    roots.filter(|root| root.is_dir()).collect()
}

fn include_dirs(root: &Path) -> Vec<PathBuf> {
    let directories = [root.join("include"), root.join("include/cccl")].into_iter();
    // Debian puts the toolkit's headers among the C library's, which NVRTC cannot compile.
    let usable = |directory: &PathBuf| directory.is_dir() && !directory.join("stdio.h").exists();
    directories.filter(usable).collect()
}

fn open_in(directory: &Path, prefixes: &[&str]) -> Option<Library> {
    let entries = fs::read_dir(directory).ok()?.flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .filter(|name| !name.contains(".alt."))
        .collect();
    names.sort();
    (names.iter().rev()).find_map(|name| open(&directory.join(name)))
}

fn open(path: &Path) -> Option<Library> {
    // SAFETY: NVRTC's initialisers have no preconditions.
    unsafe { Library::new(path).ok() }
}
