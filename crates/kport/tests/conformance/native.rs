//! Runs cases on the device `native`.

use std::path::Path;

use kport_native::Library;
use kport_translate::native::{self, Compiler, Switches};

use crate::case::{Case, buffers};

/// The values of `KPORT_NATIVE_VECTORS` that give this processor different code to run.
pub fn instruction_sets() -> Vec<&'static str> {
    let all: &[_] =
        if cfg!(target_arch = "x86_64") { &["avx512", "avx2", "none"] } else { &["neon", "none"] };
    all.iter().copied().skip_while(|&name| name != kport_native::instruction_set()).collect()
}

/// Builds `source`, whose kernels are those of `cases` in order, and compares their results.
pub fn run(path: &Path, source: &str, cases: &[Case]) -> Result<(), Box<dyn std::error::Error>> {
    let (compiler, folder) =
        (Compiler::for_this_machine(kport_native::instruction_set())?, tempfile::tempdir()?);
    let translation = native::translate(path, source, &Default::default(), &compiler, Switches::default())?;
    let compiled = compiler.build(&translation.sources, Switches::default(), &folder.path().join("case"))?;
    // SAFETY: kport has just compiled it.
    let library = unsafe { Library::load(&compiled)? };
    // A lone case may have other kernels beside its own.
    let is_own = |kernel: &native::Kernel| kernel.source_name.rsplit(':').next() == Some("k");
    let first = translation.kernels.iter().position(is_own).unwrap_or(0);
    for (case, index) in cases.iter().zip(first..) {
        let mut contents = Vec::from_iter(buffers().into_iter().chain(case.images()));
        let words = |bytes: &[u8]| {
            let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            Vec::from_iter(bytes.chunks(4).map(word))
        };
        contents.extend(translation.kernels[index].symbols.iter().map(|symbol| words(&symbol.initial)));
        let addresses = Vec::from_iter(contents.iter_mut().map(|words| words.as_mut_ptr() as usize));
        addresses
            .iter()
            .zip(&contents)
            .for_each(|(&at, words)| kport_native::allocations::add(at, 4 * words.len()));
        let arguments = Vec::from_iter(addresses.iter().map(|address| std::ptr::from_ref(address).cast()));
        let [grid, block] = [&case.grid, &case.block].map(|sizes| [0, 1, 2].map(|axis| sizes[axis] as u32));
        let kernel = library.kernel(index).ok_or("the kernel is missing")?;
        // SAFETY: the case declares these arguments.
        let outcome = unsafe { kernel.launch(grid, block, case.shared_bytes, &arguments) };
        addresses.into_iter().for_each(kport_native::allocations::remove);
        let outcome =
            outcome.map_err(|fault| fault.to_string()).and_then(|()| case.compare(&contents[2..4].concat()));
        outcome.map_err(|why| format!("{}: {why}", translation.kernels[index].source_name))?;
    }
    Ok(())
}
