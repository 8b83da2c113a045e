//! Carries out one command line: compiles its sources, and links or archives them.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Mutex;

use crate::flags::{Flags, Goal, Item, Language};
use crate::overwrite::{self, Kind};
use crate::scratch::{Leftover, Scratch, Watched};
use crate::toolkit::Toolkit;
use crate::tools::Tools;
use crate::{Error, Result, cannot, compile, separate, unix};

/// Does what nvcc would with `arguments`. Gives the program's status if they ask for it to be run.
pub fn build(arguments: &[String]) -> Result<Option<ExitStatus>> {
    carry_out(Flags::parse(arguments)?, false)
}

/// Builds a program in a temporary folder, and runs it with `program_arguments`.
pub fn build_and_run(arguments: &[String], program_arguments: &[String]) -> Result<Option<ExitStatus>> {
    let mut flags = Flags::parse(arguments)?;
    flags.run.get_or_insert_default().extend_from_slice(program_arguments);
    carry_out(flags, true)
}

fn carry_out(mut flags: Flags, is_temporary: bool) -> Result<Option<ExitStatus>> {
    match flags.goal {
        Goal::Version => {
            let version = env!("CARGO_PKG_VERSION");
            // Without nvcc's own words, CMake looks for another toolkit.
            let text = format!(
                "kport cc {version}, in place of nvcc: NVIDIA (R) Cuda compiler driver\n\
                 Cuda compilation tools, release 13.0, V13.0.0\n"
            );
            print(text.as_bytes())?;
            return Ok(None);
        }
        Goal::Toolkit => {
            let toolkit = Toolkit::lasting()?;
            unix::add_compiler(&toolkit)?;
            print(&[toolkit.root.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
            return Ok(None);
        }
        _ => check_files(&flags)?,
    }
    let scratch = Scratch::new()?;
    if is_temporary && flags.output.is_none() {
        let name = flags.files().next().and_then(Path::file_stem).unwrap_or_default();
        flags.output = Some(scratch.path().join(name));
    }
    let toolkit = Toolkit::find().or_else(|_| Toolkit::unpack(scratch.path().join("toolkit")))?;
    let tools = Tools { flags: &flags, toolkit, scratch: scratch.path() };
    match flags.goal {
        Goal::Preprocessed => preprocess(&tools, "-E")?,
        Goal::Dependencies => preprocess(&tools, "-MM")?,
        Goal::Objects => drop(compile_sources(&tools)?),
        Goal::Archive => archive(&tools)?,
        Goal::DeviceLink => device_link(&tools)?,
        _ => {
            let program = link(&tools)?;
            if let Some(arguments) = &flags.run {
                return run(&program, arguments).map(Some).map_err(cannot("run", &program));
            }
        }
    }
    Ok(None)
}

fn run(program: &Path, arguments: &[String]) -> std::io::Result<ExitStatus> {
    let mut child = Command::new(Path::new(".").join(program)).args(arguments).spawn()?;
    let _watched = Watched::new(Leftover::Program(rustix::process::Pid::from_child(&child)));
    child.wait()
}

fn check_files(flags: &Flags) -> Result<()> {
    if flags.files().next().is_none() {
        return Err(Error::Usage("no input files; for example: kport cc saxpy.cu -o saxpy".into()));
    }
    for file in flags.files() {
        file.metadata().map_err(cannot("read", file))?;
    }
    for (source, _) in
        sources(flags).filter(|&(source, language)| language == Language::Cuda && source.is_file())
    {
        // A file's size and its encoding are checked before the host compiler spends its time.
        kport_text::read_narrow_source(source).map_err(cannot("read", source))?;
    }
    if flags.goal == Goal::Objects && flags.output.is_some() && sources(flags).count() > 1 {
        return Err(Error::Usage(
            "-o names one object, but there are several sources; compile them one by one".into(),
        ));
    }
    Ok(())
}

fn sources(flags: &Flags) -> impl Iterator<Item = (&Path, Language)> {
    flags.items.iter().filter_map(|item| {
        if let Item::Source(path, language) = item { Some((path.as_path(), *language)) } else { None }
    })
}

fn output_or(flags: &Flags, name: impl AsRef<Path>) -> Result<PathBuf> {
    let output = flags.output.clone().unwrap_or_else(|| flags.output_folder.join(name));
    overwrite::check(&output, Kind::Binary, flags).map(|()| output)
}

/// `-E` or `-MM`.
fn preprocess(tools: &Tools, mode: &str) -> Result<()> {
    let (flags, draft, mut text) = (tools.flags, tools.scratch.join("draft"), Vec::new());
    let (kind, output) = match mode {
        "-MM" => (Kind::Rules, flags.rules_file().or(flags.output.as_deref())),
        _ => (Kind::Preprocessed, flags.output.as_deref()),
    };
    let output = output.filter(|output| output.as_os_str() != "-");
    output.iter().try_for_each(|output| overwrite::check(output, kind, flags))?;
    for (source, language) in sources(flags) {
        let mut command = tools.reader(source, language);
        command.args(flags.dependencies.iter().filter(|flag| mode == "-MM" && *flag != "-MMD"));
        command.args([mode, if mode == "-MM" { "-MF" } else { "-o" }]).arg(&draft);
        tools.explain(source, language, tools.preprocess(source, &mut command))?;
        text.extend(crate::read(&draft)?);
    }
    match output {
        Some(output) => crate::write(output, text),
        None => print(&text),
    }
}

fn print(text: &[u8]) -> Result<()> {
    kport_text::print(text).map_err(cannot("write to", Path::new("standard output")))
}

/// Compiles on every core. Gives the objects in the order of their sources.
fn compile_sources(tools: &Tools) -> Result<Vec<PathBuf>> {
    let flags = tools.flags;
    let jobs: Vec<_> = sources(flags)
        .enumerate()
        .map(|(index, (source, language))| {
            let name = Path::new(source.file_name().unwrap_or_default()).with_extension("o");
            let stem = tools.scratch.join(format!("{index}-{}", name.display()));
            let object = if flags.goal == Goal::Objects { output_or(flags, name)? } else { stem.clone() };
            Ok(compile::Job { source, language, stem, object })
        })
        .collect::<Result<_>>()?;
    let pending = Mutex::new(jobs.iter());
    let next = || pending.lock().ok()?.next();
    let work = || std::iter::from_fn(next).try_for_each(|job| compile::compile(tools, job));
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap_or(Err(Error::Tool("compiling"))))
    })?;
    Ok(jobs.into_iter().map(|job| job.object).collect())
}

/// The items, with each source compiled.
fn link_inputs(tools: &Tools, with_flags: bool) -> Result<Vec<PathBuf>> {
    let mut objects = compile_sources(tools)?.into_iter();
    let inputs = tools.flags.items.iter().filter_map(|item| match item {
        Item::Source(..) => objects.next(),
        Item::Binary(path) => Some(path.clone()),
        Item::LinkFlag(flag) => with_flags.then(|| flag.into()),
    });
    Ok(inputs.collect())
}

fn link(tools: &Tools) -> Result<PathBuf> {
    if let Some(flag) =
        tools.flags.host.iter().find(|flag| ["-static", "-static-pie"].contains(&flag.as_str()))
    {
        return Err(Error::Input(format!(
            "with {flag} a program cannot load a driver; use -static-libstdc++ and -static-libgcc"
        )));
    }
    let program = output_or(tools.flags, "a.out")?;
    let mut command = tools.compiler(Language::C);
    let libraries = format!("-L{}", tools.toolkit.root.join("lib64").display());
    if tools.flags.verbose {
        // CMake learns about the compiler from these lines of nvcc's.
        let (includes, arch) = (tools.toolkit.include(), tools.flags.arch() / 10);
        kport_text::note(format_args!("#$ PATH={}", std::env::var("PATH").unwrap_or_default()));
        kport_text::note(format_args!(
            "#$ INCLUDES=\"-I{}\"\n#$ LIBRARIES={libraries:?}\n#$ -arch compute_{arch}",
            includes.display()
        ));
    }
    let (inputs, linked) = (link_inputs(tools, true)?, tools.scratch.join("linked.o"));
    command.args(separate::device_link(tools, &inputs, &linked)?.then_some(&linked));
    command.args(inputs).arg(libraries).arg(tools.toolkit.library());
    tools.run("linking", command.args(["-lstdc++", "-lm", "-ldl", "-pthread", "-o"]).arg(&program))?;
    Ok(program)
}

fn archive(tools: &Tools) -> Result<()> {
    let (draft, archive) = (tools.scratch.join("draft.a"), output_or(tools.flags, "a.a")?);
    tools.run("archiving", Command::new("ar").arg("qcs").arg(&draft).args(link_inputs(tools, false)?))?;
    crate::write(&archive, crate::read(&draft)?)
}

fn device_link(tools: &Tools) -> Result<()> {
    let object = output_or(tools.flags, "a_dlink.o")?;
    match separate::device_link(tools, &link_inputs(tools, true)?, &object)? {
        true => Ok(()),
        false => {
            tools.run("linking", tools.bare().args(["-c", "-x", "c++", unix::EMPTY_FILE, "-o"]).arg(object))
        }
    }
}
