//! Compiles a variant for the device `native`.

use kport_native::standalone::Entry;
use kport_translate::native::{self, Compiler, Switches};
use ktune_device::{Built, Error, Source};
use std::path::Path;
use std::sync::LazyLock;

pub fn compile(source: &Source) -> Result<Built, Error> {
    static COMPILER: LazyLock<Result<Compiler, kport_translate::Error>> =
        LazyLock::new(|| Compiler::for_this_machine(kport_native::instruction_set()));
    let compiler = COMPILER.as_ref().map_err(|error| Error::Driver(error.to_string()))?;
    let has =
        |options: &[&str]| source.options.iter().any(|it| options.contains(&it.trim_start_matches('-')));
    let switches = Switches {
        keeps_products: has(&["fmad=false"]),
        flushes_denormals: has(&["ftz=true", "use_fast_math"]),
        ..Switches::default()
    };
    let defines = ktune_core::variant::option_macros(&source.options);
    let options = crate::translate::choosing(&source.kernels, &defines);
    let translation = native::translate(Path::new("variant.cu"), &source.text, &options, compiler, switches);
    let translation = translation.map_err(|error| Error::Build(error.to_string()))?;
    let names = Vec::from_iter(translation.kernels.iter().map(|kernel| kernel.source_name.as_str()));
    let entry = |name: &String| {
        let index = crate::translate::position(&names, name).map_err(Error::Build)?;
        let kernel = &translation.kernels[index];
        let trimmed = |bytes: &[u8]| {
            bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)].into()
        };
        let entry = Entry {
            index,
            parameter_bytes: kernel.parameter_bytes.iter().map(|&bytes| bytes as usize).collect(),
            variables: kernel.symbols.iter().map(|it| (it.initial.len(), trimmed(&it.initial))).collect(),
        };
        Ok(serde_json::json!(entry).to_string())
    };
    let entries = source.kernels.iter().map(entry).collect::<Result<_, Error>>()?;
    let folder =
        tempfile::tempdir().map_err(|error| Error::Driver(format!("cannot make a folder: {error}")))?;
    let binary = compiler.build(&translation.sources, switches, &folder.path().join("variant"));
    Ok(Built {
        binary: binary.map_err(|error| Error::Driver(error.to_string()))?,
        entries,
        log: String::new(),
    })
}
