//! One source file to one object.

use std::path::{Path, PathBuf};

use kport_syntax::preprocess::SYSTEM_FOLDERS;
use kport_translate::program::{self, Program, Request};

use crate::flags::Language;
use crate::host::HostHalf;
use crate::instances::Instance;
use crate::overwrite::{self, Kind};
use crate::recode::Copies;
use crate::tools::Tools;
use crate::{Result, cannot, host, instances, module, read, write};

pub struct Job<'a> {
    pub source: &'a Path,
    pub language: Language,
    /// With other suffixes, the files between the steps.
    pub stem: PathBuf,
    pub object: PathBuf,
}

pub fn compile(tools: &Tools, job: &Job) -> Result<()> {
    let [preprocessed, assembly, copies] = ["ii", "s", "utf8"].map(|suffix| job.stem.with_extension(suffix));
    let copies = Copies::if_needed(job.source, tools.flags, copies)?;
    let mut reader = tools.reader(job.source, job.language, copies.as_ref());
    let dependency_flags = tools.dependency_flags(&job.object);
    let rules = tools.flags.rules_file().map_or_else(|| job.object.with_extension("d"), Path::to_owned);
    let rules = Some(rules).filter(|_| !dependency_flags.is_empty());
    rules.iter().try_for_each(|rules| overwrite::check(rules, Kind::Rules, tools.flags))?;
    reader.args(dependency_flags);
    // Headers that include each other without guards would get an error for each of 2^200 paths.
    reader.args((job.language == Language::Cuda).then_some("-Wfatal-errors"));
    match job.language {
        Language::Cuda => tools.run("preprocessing", reader.args(["-E", "-dD", "-o"]).arg(&preprocessed))?,
        _ => tools.run("compiling", reader.args(["-c", "-o"]).arg(&job.object))?,
    }
    if let Some((copies, rules)) = copies.zip(rules) {
        write(&rules, copies.originals_in(&read(&rules)?))?;
    }
    if job.language != Language::Cuda {
        return Ok(());
    }
    let half = host::split(&read(&preprocessed)?, &tools.toolkit.root)?;
    write(&preprocessed, &half.source)?;
    keep(tools, job, "host.ii", &half.source)?;

    let compile_host = || {
        let mut compiler = tools.compiler(Language::Cuda);
        // Device code is appended to the assembly, which link-time optimisation would not be.
        compiler
            .args(["-S", "-fno-lto", "-Wno-unknown-pragmas", "-Wno-unused-parameter", "-x", "c++-cpp-output"])
            .arg(&preprocessed);
        tools.run("compiling host code", compiler.arg("-o").arg(&assembly))
    };
    let mut wanted = instances::plain(&half.kernels);
    let program = if half.kernels.iter().any(|kernel| kernel.is_template) {
        compile_host()?;
        assemble(tools, &assembly, &job.stem.with_extension("keys.o"))?;
        wanted.extend(instances::of_templates(&read(&job.stem.with_extension("keys.o"))?, &half.kernels)?);
        translate(tools, job, &half, &wanted)?
    } else {
        std::thread::scope(|scope| {
            let host = scope.spawn(compile_host);
            let program = translate(tools, job, &half, &wanted);
            host.join().unwrap_or(Err(crate::Error::Tool("compiling host code"))).and(program)
        })?
    };
    program
        .warnings
        .iter()
        .filter(|_| !tools.flags.quiet)
        .for_each(|warning| kport_text::note(format_args!("{warning}\n")));
    for kernel in &program.kernels {
        keep(tools, job, &format!("{}.cl", kernel.name), kernel.source.as_bytes())?;
    }
    let embedded = module::assembly(&module::encode(&program, &wanted, tools.flags));
    write(&assembly, [read(&assembly)?, embedded.into_bytes()].concat())?;
    assemble(tools, &assembly, &job.object)
}

fn assemble(tools: &Tools, assembly: &Path, object: &Path) -> Result<()> {
    tools.run("assembling", tools.bare().arg("-c").arg(assembly).arg("-o").arg(object))
}

fn translate(tools: &Tools, job: &Job, half: &HostHalf, wanted: &[Instance]) -> Result<Program> {
    let flags = tools.flags;
    if wanted.is_empty() && half.variables.is_empty() {
        return Ok(Program::default());
    }
    let quoted = |folder: &String| format!("\"{}\" ", folder.replace('\\', "\\\\").replace('"', "\\\""));
    let folders = (SYSTEM_FOLDERS.to_owned(), tools.system_folders().iter().map(quoted).collect());
    let enums = tools.toolkit.include().join("kport/enums.h").display().to_string();
    let request = Request {
        include_dirs: flags.include_dirs.clone(),
        pre_includes: [&[enums], &flags.pre_includes[..]].concat(),
        defines: flags.defines.clone(),
        host_macros: half.macros.iter().cloned().chain([folders]).collect(),
        arch: flags.arch.unwrap_or(800),
        relocatable: flags.relocatable,
        has_texture_references: half.has_texture_references,
        kernels: wanted.iter().map(|instance| instance.request.clone()).collect(),
        variables: half.variables.clone(),
    };
    let source = kport_text::read_source(job.source).map_err(cannot("read", job.source))?;
    Ok(program::translate(job.source, &source, &request)?)
}

fn keep(tools: &Tools, job: &Job, suffix: &str, bytes: &[u8]) -> Result<()> {
    let name = Path::new(job.source.file_name().unwrap_or_default()).with_extension(suffix);
    let Some(path) = tools.flags.keep_folder.as_ref().map(|folder| folder.join(name)) else { return Ok(()) };
    overwrite::check(&path, Kind::Kept, tools.flags)?;
    write(&path, [bytes, overwrite::KEPT.as_bytes()].concat())
}
