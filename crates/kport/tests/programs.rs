//! Each program in `tests/conformance` prints on every device what it prints under nvcc.

#[path = "support/folder.rs"]
mod folder;

use std::path::Path;

use folder::{Folder, PLATFORMS};
use libtest_mimic::{Arguments, Failed, Trial};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/conformance");

/// Those whose kernels follow stored pointers, and so need shared virtual memory.
#[rustfmt::skip]
const NEED_SVM: [&str; 8] = [
    "device_malloc_list", "device_virtual_calls", "memory_managed", "memory_volume_3d", "pointer_", "surface_",
    "symbol_constant_and_device", "texture_",
];

/// What follows `// key:` in the case's comments.
fn setting(source: &str, key: &str) -> String {
    source.lines().filter_map(|line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(':')).collect()
}

fn check(path: &Path, varies_sharing: bool) -> Result<(), Failed> {
    let (folder, name) = (Folder::with(&[]), path.file_stem().unwrap().to_str().unwrap());
    let expected = std::fs::read_to_string(path.with_extension("expected")).unwrap();
    let source = std::fs::read_to_string(path).unwrap();
    let (flags, environment, program) =
        (setting(&source, "flags"), setting(&source, "env"), folder.path("program"));
    let home = path.parent().unwrap().display();
    folder.output(&format!(
        "cd '{home}' && {environment} kport cc {name}.cu {flags} -o '{}'",
        program.display()
    ));
    let mut runs: Vec<_> = PLATFORMS.iter().map(|platform| (platform.as_str(), "")).collect();
    if let Some(&(first, _)) = runs.first() {
        if name.starts_with("api_") || name.starts_with("graph_") {
            runs.push((first, "coarse"));
        } else if varies_sharing && !name.starts_with("algo_") && !name.starts_with("device_") {
            runs.extend([(first, "coarse"), (first, "none")]);
        }
    }
    runs.push(("native", ""));
    let failure = |(platform, sharing): (&str, &str)| {
        let outcome = folder.shell(&format!("KPORT_DEVICE='{platform}' KPORT_SVM={sharing} ./program"));
        let is_right = match sharing == "none" && NEED_SVM.iter().any(|start| name.starts_with(start)) {
            true => outcome.err.contains("no shared virtual memory"),
            // A CPU with few cores cannot run all the blocks under OpenCL.
            false if name.starts_with("grid_sync") && outcome.err.contains("at once") => true,
            false => outcome.code == Some(0) && outcome.out == expected,
        };
        (!is_right).then(|| {
            format!("{name} on {platform} {sharing}: {:?}\n{}{}", outcome.code, outcome.out, outcome.err)
        })
    };
    let failures: Vec<_> = runs.into_iter().filter_map(failure).collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}

fn main() {
    let has_device = !PLATFORMS.is_empty();
    assert!(has_device || std::env::var_os("KPORT_REQUIRE_OPENCL").is_none(), "there is no OpenCL device");
    let mut trials = Vec::new();
    for (group, varies_sharing) in
        [("programs", true), ("faults", false), ("language", false), ("libraries", false)]
    {
        let entries = std::fs::read_dir(Path::new(CASES).join(group)).unwrap();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|suffix| suffix == "cu"));
        paths.sort();
        trials.extend(paths.into_iter().map(|path| {
            let name = format!("{group}/{}", path.file_stem().unwrap().display());
            Trial::test(name, move || check(&path, varies_sharing))
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
