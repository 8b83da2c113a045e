//! Compiles a file's kernels for the CPU.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use kport_module::NativeCode;
use kport_translate::native::{Compiler, Source, Switches};

use crate::compile::Job;
use crate::tools::Tools;
use crate::{Result, cannot};

/// `None` if the program is for a processor that the device does not run on.
pub fn compiler(tools: &Tools) -> Result<Option<(Compiler, Switches)>> {
    let flags = tools.flags;
    // The program's other flags, such as -ffast-math or -march=native, must not change its kernels.
    let chooses_machine = |flag: &&String| {
        ["--target=", "--sysroot=", "--gcc-toolchain=", "-B"].iter().any(|it| flag.starts_with(it))
    };
    let mut compiler = Compiler::new(
        tools.bare().get_program(),
        flags.host.iter().filter(chooses_machine).map(Into::into).collect(),
    )?;
    if let Some((compiler, widest)) = compiler.as_mut().zip(std::env::var("KPORT_NATIVE_VECTORS").ok()) {
        compiler.limit(&widest);
    }
    let switches = Switches {
        debugs: flags.debugs_kernels,
        sanitizes: flags.sanitizes,
        flushes_denormals: flags.flushes_denormals,
        keeps_products: flags.keeps_products,
    };
    Ok(compiler.map(|compiler| (compiler, switches)))
}

/// A failure leaves a program that still runs on other devices, unless it was built to be checked on this one.
pub fn build(
    job: &Job,
    (compiler, switches): &(Compiler, Switches),
    sources: &[Source],
    code: &mut NativeCode,
) -> Result<()> {
    code.is_sanitized = switches.sanitizes;
    if let ([source], true) = (sources, switches.debugs) {
        let mut hasher = DefaultHasher::new();
        source.text.hash(&mut hasher);
        code.link_key = Some(hasher.finish());
        let object = compiler.compile(source, *switches, &job.stem, code.link_key)?;
        return std::fs::rename(&object, debugged_object(job)).map_err(cannot("rename", &object));
    }
    let warn = |error: &kport_translate::Error, outcome: &str| {
        kport_text::note(format_args!("{}\n{outcome}", error.to_string().replacen("error", "warning", 1)))
    };
    let mut built = compiler.build(sources, *switches, &job.stem);
    if let (Err(error), [_, .., scalar]) = (&built, sources) {
        warn(error, "note: trying scalar code, which is slower");
        built = compiler.build(std::slice::from_ref(scalar), *switches, &job.stem);
    }
    match built {
        Ok(library) => code.library = library,
        Err(error) if switches.sanitizes => return Err(error.into()),
        Err(error) => {
            warn(&error, "note: this file's kernels will not run on the device `native`");
            code.kernels.fill(Err("the C++ compiler failed on it when the program was built".into()));
        }
    }
    Ok(())
}

fn debugged_object(job: &Job) -> PathBuf {
    job.stem.with_extension("kernels.o")
}

/// Under `-G` the kernels join the host's object, so that a debugger can set breakpoints before the program starts.
pub fn join_debugged(tools: &Tools, job: &Job) -> Result<()> {
    let (kernels, joined) = (debugged_object(job), job.stem.with_extension("joined.o"));
    if !kernels.exists() {
        return Ok(());
    }
    tools.run("hiding the kernels' names", tools.objcopy().arg("--localize-hidden").arg(&kernels))?;
    tools.run(
        "linking",
        tools.bare().args(["-r", "-nostdlib"]).args([&job.object, &kernels]).arg("-o").arg(&joined),
    )?;
    crate::write(&job.object, crate::read(&joined)?)
}
