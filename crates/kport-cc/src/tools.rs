//! Command lines for the system's compiler.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use kport_syntax::preprocess::HostCompiler;
use kport_translate::program::{self, NVCC_MACROS, Request};

use crate::flags::{Flags, Language};
use crate::toolkit::Toolkit;
use crate::{Error, Result, cannot, unix};

/// The host's preprocessor has no limits, so a run that takes longer than this is held against the translator's.
const USUAL_PREPROCESSING: Duration = Duration::from_secs(1);

/// The two readings of a CUDA file. They differ in `__CUDA_ARCH__` alone.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    Device,
}

pub struct Tools<'a> {
    pub flags: &'a Flags,
    pub toolkit: Toolkit,
    /// For the files between the steps.
    pub scratch: &'a Path,
}

impl Tools<'_> {
    /// The compiler with none of the user's flags.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(HostCompiler::find(self.flags.compiler.as_deref()));
        // Most compilers do not know NO_COLOR.
        let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        command.args(is_plain.then_some("-fdiagnostics-color=never"));
        // Its messages may pass through a pipe.
        command.args((!is_plain && std::io::stderr().is_terminal()).then_some("-fdiagnostics-color=always"));
        command
    }

    /// The one that goes with the compiler, which may be for another machine.
    pub fn objcopy(&self) -> Command {
        let named = self.bare().arg("-print-prog-name=objcopy").output().map(|output| output.stdout);
        Command::new(String::from_utf8_lossy(&named.unwrap_or_default()).trim())
    }

    fn standard_flag(&self) -> String {
        format!("-std={}", self.flags.standard.as_deref().unwrap_or("gnu++17"))
    }

    pub fn compiler(&self, language: Language) -> Command {
        let mut command = self.bare();
        command.args((language != Language::C).then(|| self.standard_flag())).args(&self.flags.host);
        command
    }

    fn preprocessor_flags(&self, language: Language) -> Vec<OsString> {
        // Ours come first, since -I often names NVIDIA's toolkit.
        let mut flags =
            vec!["-I".into(), self.toolkit.include().into(), "-I".into(), self.toolkit.libraries().into()];
        if language == Language::Cuda {
            flags.extend(NVCC_MACROS.map(|(name, value)| format!("-D{name}={value}").into()));
            flags.extend(
                self.flags.nvcc_macros().into_iter().map(|definition| format!("-D{definition}").into()),
            );
            flags.extend(["-include".into(), self.toolkit.include().join("cuda_runtime.h").into()]);
        }
        flags.extend(self.flags.preprocessor.iter().map(OsString::from));
        flags
    }

    /// The compiler with what it needs to read `source`.
    pub fn reader(&self, source: &Path, language: Language) -> Command {
        let mut command = self.compiler(language);
        command.args(self.preprocessor_flags(language));
        // For NVRTC, which runs it.
        command.args(
            std::env::current_exe()
                .map(|kport| format!("-D__KPORT_PROGRAM__={:?}", kport.display().to_string())),
        );
        command.args(["-x", if language == Language::C { "c" } else { "c++" }]).arg(source);
        command
    }

    /// What the translator needs to read a file as the compiler does.
    pub fn request(&self, side: Side) -> Request {
        let mut preprocessor_flags = self.preprocessor_flags(Language::Cuda);
        if side == Side::Device {
            preprocessor_flags.push(format!("-D__CUDA_ARCH__={}", self.flags.arch()).into());
        }
        let compiler = HostCompiler {
            program: HostCompiler::find(self.flags.compiler.as_deref()),
            flags: [self.standard_flag()]
                .into_iter()
                .chain(self.flags.silent_host_flags())
                .map(OsString::from)
                .collect(),
            preprocessor_flags,
            toolkit: Some(self.toolkit.include()),
        };
        Request { include_dirs: self.flags.include_dirs.clone(), compiler, ..Request::default() }
    }

    /// Fails if the file's macros expand without end, or if it has text in another encoding.
    pub fn screen(&self, source: &Path, side: Side) -> Result<()> {
        // A pipe can be read only once.
        if !source.is_file() {
            return Ok(());
        }
        let text = kport_text::read_source(source).map_err(cannot("read", source))?;
        Ok(program::screen(source, &text, &self.request(side))?)
    }

    /// Where the compiler has failed on text that it cannot read, says so, which its own errors do not.
    pub fn explain(&self, source: &Path, language: Language, outcome: Result<()>) -> Result<()> {
        if matches!(outcome, Err(Error::Tool(_))) {
            self.screen(source, Side::Host)?;
            let missing = if source.is_file() {
                crate::missing::headers(self, source, language)
            } else {
                Default::default()
            };
            if !missing.is_empty() {
                return Err(Error::Input(missing.join("\nerror: ")));
            }
        }
        outcome
    }

    pub fn preprocess(&self, source: &Path, command: &mut Command) -> Result<()> {
        self.announce(command);
        let status = unix::run_checked(command, USUAL_PREPROCESSING, || self.screen(source, Side::Host))?;
        require_success("preprocessing", command, status)
    }

    /// The flags that write a makefile's rule for `target` while compiling.
    pub fn dependency_flags(&self, target: &Path) -> Vec<String> {
        let mut flags = self.flags.dependencies.clone();
        if !flags.iter().any(|flag| flag == "-MMD") {
            return Vec::new();
        }
        for (flag, default) in [("-MT", target.to_owned()), ("-MF", target.with_extension("d"))] {
            if !flags.iter().any(|given| given == flag) {
                flags.extend([flag.into(), default.to_string_lossy().into()]);
            }
        }
        flags
    }

    pub fn run(&self, step: &'static str, command: &mut Command) -> Result<()> {
        self.announce(command);
        let status = command.status();
        require_success(step, command, status)
    }

    /// Gives whether it worked, and what it would have printed on standard error.
    pub fn run_quietly(&self, command: &mut Command) -> Result<(bool, String)> {
        self.announce(command);
        let output =
            command.stdout(Stdio::inherit()).output().map_err(|cause| cannot_run(command, &cause))?;
        Ok((output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned()))
    }

    fn announce(&self, command: &Command) {
        if self.flags.verbose {
            kport_text::note(format_args!("#$ {command:?}"));
        }
    }
}

fn require_success(step: &'static str, command: &Command, status: std::io::Result<ExitStatus>) -> Result<()> {
    let status = status.map_err(|cause| cannot_run(command, &cause))?;
    if status.success() { Ok(()) } else { Err(Error::Tool(step)) }
}

fn cannot_run(command: &Command, cause: &std::io::Error) -> Error {
    let program = command.get_program().display();
    Error::Input(format!(
        "cannot run `{program}`: {cause}; install a C++ compiler (g++), or name one with -ccbin"
    ))
}
