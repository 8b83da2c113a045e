//! Runs random kernels, several to a program, because starting a compiler costs more than one kernel does.

use std::fmt::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Failed;

use super::Family;
use crate::case::{Case, buffers};

const KERNELS_PER_PROGRAM: u64 = 10;

/// The seeds of each program. `KPORT_RANDOM_KERNELS` is a count for each family, or `FIRST..END`.
pub fn seeds() -> impl Iterator<Item = Range<u64>> {
    let given = std::env::var("KPORT_RANDOM_KERNELS").unwrap_or("4".into());
    let (first, end) = given.split_once("..").unwrap_or(("0", &given));
    let [first, end]: [u64; 2] =
        [first, end].map(|text| text.parse().expect("KPORT_RANDOM_KERNELS is a count, or FIRST..END"));
    (first..end)
        .step_by(KERNELS_PER_PROGRAM as usize)
        .map(move |start| start..end.min(start + KERNELS_PER_PROGRAM))
}

/// A folder with one conformance case for each seed, and one translation that holds them all.
pub struct Batch {
    pub folder: PathBuf,
    pub cases: Vec<PathBuf>,
    /// One CUDA file with all their kernels.
    pub source: PathBuf,
    pub translation: PathBuf,
}

impl Batch {
    pub fn write(family: &'static Family, seeds: Range<u64>) -> Result<Self, Failed> {
        let folder =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{}-{}", family.name, seeds.start));
        std::fs::create_dir_all(&folder)?;
        let (mut kernels, mut launches, mut cases) = (String::new(), String::new(), Vec::new());
        for seed in seeds {
            let (name, path) = (format!("k{seed}"), folder.join(format!("k{seed}.cu")));
            std::fs::write(&path, family.source(seed))?;
            writeln!(
                kernels,
                "#define k {name}\nnamespace of_{name} {{\n#include \"{name}.cu\"\n}}\n#undef k"
            )?;
            let Case { grid, block, .. } = Case::read(&path);
            let block = format!("{{{}, {}, {}}}", block[0], block[1], block[2]);
            writeln!(
                launches,
                "host::record(of_{name}::{name}, {}, {block}, \"{name}.expected\");",
                grid[0]
            )?;
            cases.push(path);
        }
        record_on_host(&folder, &kernels, &launches)?;
        let source = folder.join("all.cu");
        std::fs::write(&source, &kernels)?;
        let translated = kport_translate::cuda_to_opencl(&source, &kernels, &Default::default())?;
        let translation = folder.join("all.cl");
        std::fs::write(&translation, translated.source)?;
        Ok(Batch { folder, cases, source, translation })
    }
}

fn record_on_host(folder: &Path, kernels: &str, launches: &str) -> Result<(), Failed> {
    let main = format!(
        "int main() {{\nif (!fread(host::inputs, sizeof host::inputs, 1, stdin)) return 1;\n{launches}}}\n"
    );
    std::fs::write(folder.join("host.cpp"), [include_str!("host.h"), kernels, &main].concat())?;
    let [inputs, ..] = buffers();
    std::fs::write(folder.join("ii"), inputs.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
    // The sanitiser traps if the generator has made undefined behaviour after all.
    let script = "c++ -std=c++17 -w -fsigned-char -fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,bounds,bool \
                  -fsanitize-undefined-trap-on-error host.cpp -o host && ./host < ii";
    let output = Command::new("sh").args(["-c", script]).current_dir(folder).output()?;
    if !output.status.success() {
        return Err(format!(
            "on the host, in {}: {}",
            folder.display(),
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(())
}
