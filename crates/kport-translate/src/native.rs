//! Kernels for the device `native`: printed as C++, and compiled by the system's compiler into one shared object.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kport_module::{Ir, Passed};
use kport_syntax::preprocess::{HostCompiler, Unit};

use crate::{Error, Options, back, front, spec};

pub use back::native::{InstructionSet, Options as Switches, Source};

/// What every file is compiled with. Printed code reaches memory through integers and relies on wrapping, and
/// kernels see neither `errno` nor traps.
const FLAGS: &str = "-std=gnu++17 -w -fPIC -fvisibility=hidden -fno-exceptions -fno-rtti -fno-strict-aliasing -fwrapv \
    -fno-math-errno -fno-trapping-math -fno-stack-protector -fno-delete-null-pointer-checks -pipe";
/// The printer has done what these passes of GCC would, and they take a third of its time.
const GCC_FLAGS: &str = "-fno-tree-vectorize -fno-tree-pre -fno-schedule-insns2 -fno-ipa-icf -fno-gcse";
const CLANG_FLAGS: &str = "-fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fbracket-depth=4096";

/// The C++ compiler, and the vector instructions that it can compile for.
#[derive(Clone, Debug)]
pub struct Compiler {
    program: OsString,
    /// Those that choose the machine.
    flags: Vec<OsString>,
    is_clang: bool,
    pub instruction_sets: Vec<InstructionSet>,
}

impl Compiler {
    /// `None` if it makes code for a processor that the device does not run on.
    pub fn new(program: impl Into<OsString>, flags: Vec<OsString>) -> Result<Option<Self>, Error> {
        let mut compiler =
            Compiler { program: program.into(), flags, is_clang: false, instruction_sets: Vec::new() };
        let macros = run(compiler.command().args(["-dM", "-E", "-x", "c", "-"]))?;
        let defines = |name: &str| macros.contains(&format!("#define {name} "));
        compiler.is_clang = defines("__clang__");
        compiler.instruction_sets = match (defines("__x86_64__"), defines("__aarch64__")) {
            (true, _) => vec![InstructionSet::AVX512, InstructionSet::AVX2],
            (_, true) => vec![InstructionSet::NEON],
            _ => return Ok(None),
        };
        Ok(Some(compiler))
    }

    /// The system's, for the processors that have at most this instruction set.
    pub fn for_this_machine(instruction_set: &str) -> Result<Self, Error> {
        let compiler = Self::new(HostCompiler::find(None), Vec::new())?;
        let mut compiler =
            compiler.ok_or_else(|| Error("error: the device `native` needs x86-64 or AArch64".into()))?;
        compiler.limit(instruction_set);
        Ok(compiler)
    }

    /// Leaves out the sets that are wider than this one, and all if there is no such set.
    pub fn limit(&mut self, widest: &str) {
        let wider = self.instruction_sets.iter().take_while(|set| set.name != widest).count();
        self.instruction_sets.drain(..wider);
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).stdin(Stdio::null());
        command
    }

    /// Gives the shared object. The files between the steps are `stem` with other endings.
    pub fn build(&self, sources: &[Source], switches: Switches, stem: &Path) -> Result<Vec<u8>, Error> {
        let objects = std::thread::scope(|scope| {
            let jobs = Vec::from_iter(
                sources.iter().map(|source| scope.spawn(|| self.compile(source, switches, stem, None))),
            );
            jobs.into_iter()
                .map(|job| job.join().expect("compiling does not panic"))
                .collect::<Result<Vec<_>, _>>()
        })?;
        let (mut linker, library) = (self.command(), with_ending(stem, "so"));
        run(linker
            .args(["-shared", "-nostdlib", "-s"])
            .args(objects)
            .args(["-lm", "-lc", "-lgcc", "-o"])
            .arg(&library))?;
        std::fs::read(&library).map_err(cannot_use(&library))
    }

    /// Gives the object's path. With a key, the object is for the program itself, whose runtime knows it by that.
    pub fn compile(
        &self,
        source: &Source,
        switches: Switches,
        stem: &Path,
        key: Option<u64>,
    ) -> Result<PathBuf, Error> {
        let [text, object] =
            ["cpp", "o"].map(|ending| with_ending(stem, &format!("{}.{ending}", source.name())));
        std::fs::write(&text, &source.text).map_err(cannot_use(&text))?;
        let mut command = self.command();
        command.args(FLAGS.split_whitespace());
        command.args(if self.is_clang { CLANG_FLAGS } else { GCC_FLAGS }.split_whitespace());
        command.args(source.instruction_set.iter().flat_map(|set| set.flags));
        command.args(match (switches.debugs, source.is_fall_back) {
            (true, _) => ["-O0", "-g"].as_slice(),
            (_, true) => &["-O1"],
            _ => &["-O2"],
        });
        command.arg(if switches.keeps_products { "-ffp-contract=off" } else { "-ffp-contract=fast" });
        command.args(key.map(|key| format!("-DKP_LINK_KEY={key}u")));
        run(command.arg("-c").arg(text).arg("-o").arg(&object)).map(|_| object)
    }
}

fn with_ending(stem: &Path, ending: &str) -> PathBuf {
    [stem.as_os_str(), OsStr::new(ending)].join(OsStr::new(".")).into()
}

fn cannot_use(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| Error(format!("error: cannot use {}: {cause}", path.display()))
}

fn run(command: &mut Command) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|cause| {
        Error(format!(
            "error: cannot run `{program}`: {cause}; install a C++ compiler (g++), or name one with CXX"
        ))
    })?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        let start =
            Vec::from_iter(log.lines().take(20).map(|line| line.chars().take(300).collect::<String>()))
                .join("\n");
        return Err(Error(format!(
            "error: `{program}` could not compile the kernels for the CPU, which needs GCC 12 or clang 14:\n{start}"
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The C++ of a whole program's kernels, and for each the arguments that follow its own or why it cannot run.
pub(crate) fn print_program(
    unit: &Unit,
    ir: &Ir,
    compiler: &Compiler,
    switches: Switches,
) -> (Vec<Source>, Vec<Result<Vec<Passed>, String>>) {
    if ir.kernels.is_empty() {
        return Default::default();
    }
    let printed = back::native::print(&ir.module, unit, &ir.kernels, &compiler.instruction_sets, switches);
    let kernels = printed.kernels.into_iter().map(|kernel| match kernel {
        Ok(variables) => Ok(variables.into_iter().map(|id| ir.passed(id)).collect()),
        Err(refusal) => Err(unit.render(&refusal, false)),
    });
    (printed.sources, kernels.collect())
}

/// A lone file's kernels, which have no runtime to print, allocate or call through pointers for them.
pub struct Translation {
    pub sources: Vec<Source>,
    /// In the order of the shared object.
    pub kernels: Vec<Kernel>,
}

pub struct Kernel {
    pub source_name: String,
    pub parameter_bytes: Vec<u64>,
    /// The variables whose addresses it takes after its own arguments.
    pub symbols: Vec<Symbol>,
}

pub struct Symbol {
    pub name: String,
    pub initial: Vec<u8>,
}

pub fn translate(
    path: &Path,
    source: &str,
    options: &Options,
    compiler: &Compiler,
    switches: Switches,
) -> Result<Translation, Error> {
    crate::on_large_stack(path, |unit| {
        let alone = |error: Box<kport_syntax::Diagnostic>| vec![*error];
        let spec = spec::Spec::find(path, source).map_err(alone)?;
        let defines = spec.with_defaults(&options.defines);
        let parsed = crate::read_cuda(unit, path, source, &spec, &defines, options).map_err(alone)?;
        let front::Lowered { module, kernels, failures, .. } =
            front::lower(unit, &parsed, &options.kernels).map_err(alone)?;
        if !failures.is_empty() || kernels.is_empty() {
            return Err(if failures.is_empty() { alone(crate::no_kernels(path, options)) } else { failures });
        }
        let printed = back::native::print(&module, unit, &kernels, &compiler.instruction_sets, switches);
        let symbol = |id: kport_ir::GlobalId| {
            let global = &module[id];
            let mut initial = vec![0; module.size_of(&global.ty) as usize];
            let value =
                global.initializer.as_ref().and_then(|it| kport_ir::Evaluator::new(&module).evaluate(it));
            value.iter().for_each(|value| value.write(&global.ty, &module, &mut initial));
            Symbol { name: global.identity.name.to_string(), initial }
        };
        let described = kernels.iter().zip(printed.kernels).map(|(&id, passed)| {
            Ok(Kernel {
                source_name: module[id].kernel.iter().map(|kernel| kernel.source_name.clone()).collect(),
                parameter_bytes: module[id].parameters().iter().map(|it| module.size_of(&it.ty)).collect(),
                symbols: passed.map_err(alone)?.into_iter().map(symbol).collect(),
            })
        });
        Ok(Translation { kernels: described.collect::<Result<_, Vec<_>>>()?, sources: printed.sources })
    })
}
