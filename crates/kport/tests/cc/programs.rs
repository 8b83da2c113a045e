//! The programs of `tests/conformance/programs` print on every platform what they print under nvcc.

use std::path::{Path, PathBuf};

use crate::{Folder, PLATFORMS, require_device};

const CASES: &str = "../../tests/conformance/programs";

/// Those whose kernels follow stored pointers, and so need shared virtual memory.
#[rustfmt::skip]
const NEED_SVM: [&str; 8] = [
    "device_malloc_list", "device_virtual_calls", "memory_managed", "memory_volume_3d", "pointer_", "surface_",
    "symbol_constant_and_device", "texture_",
];

fn check(path: &Path) -> Vec<String> {
    let (folder, name) = (Folder::with(&[]), path.file_stem().unwrap().to_str().unwrap());
    let expected = std::fs::read_to_string(path.with_extension("expected")).unwrap();
    folder.output(&format!("kport cc '{}' -o program", path.canonicalize().unwrap().display()));
    let mut runs: Vec<_> = PLATFORMS.iter().map(|platform| (platform, "")).collect();
    if !name.starts_with("algo_") && !name.starts_with("device_") {
        runs.extend([(&PLATFORMS[0], "coarse"), (&PLATFORMS[0], "none")]);
    }
    let failure = |(platform, sharing): (&String, &str)| {
        let outcome = folder.shell(&format!("KPORT_DEVICE='{platform}' KPORT_SVM={sharing} ./program"));
        let is_right = match sharing == "none" && NEED_SVM.iter().any(|start| name.starts_with(start)) {
            true => outcome.err.contains("no shared virtual memory"),
            false => outcome.code == Some(0) && outcome.out == expected,
        };
        (!is_right).then(|| {
            format!("{name} on {platform} {sharing}: {:?}\n{}{}", outcome.code, outcome.out, outcome.err)
        })
    };
    runs.into_iter().filter_map(failure).collect()
}

fn check_all(is_wanted: impl Fn(&str) -> bool) {
    require_device!();
    let mut paths: Vec<PathBuf> =
        std::fs::read_dir(CASES).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.file_name().unwrap().to_str().is_some_and(|name| name.ends_with(".cu") && is_wanted(name))
    });
    assert!(!paths.is_empty());
    let failures: Vec<_> = paths.iter().flat_map(|path| check(path)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn device_language_features_match_nvcc() {
    check_all(|name| name.starts_with("device_"));
}

#[test]
fn memory_and_pointers_match_nvcc() {
    check_all(|name| name.starts_with("memory_") || name.starts_with("pointer_"));
}

#[test]
fn streams_symbols_and_textures_match_nvcc() {
    check_all(|name| name.starts_with(['s', 't']));
}

#[test]
fn the_other_programs_match_nvcc() {
    check_all(|name| {
        !name.starts_with(['s', 't'])
            && !["device_", "memory_", "pointer_"].iter().any(|start| name.starts_with(start))
    });
}
