//! Command lines for the system's compiler.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::flags::{Flags, Language};
use crate::recode::Copies;
use crate::toolkit::Toolkit;
use crate::{Error, Result};

const CUDA_MACROS: [&str; 5] = [
    "-D__CUDACC__",
    "-D__NVCC__",
    "-D__CUDACC_VER_MAJOR__=13",
    "-D__CUDACC_VER_MINOR__=0",
    "-D__CUDACC_VER_BUILD__=0",
];

pub struct Tools<'a> {
    pub flags: &'a Flags,
    pub toolkit: Toolkit,
    /// For the files between the steps.
    pub scratch: &'a Path,
}

impl Tools<'_> {
    /// The compiler with none of the user's flags.
    pub fn bare(&self) -> Command {
        let named = self.flags.compiler.clone().or_else(|| std::env::var_os("NVCC_CCBIN").map(PathBuf::from));
        let mut command = Command::new(
            named.map_or_else(|| "c++".into(), |path| if path.is_dir() { path.join("g++") } else { path }),
        );
        // Most compilers do not know NO_COLOR.
        let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        command.args(is_plain.then_some("-fdiagnostics-color=never"));
        command
    }

    pub fn compiler(&self, language: Language) -> Command {
        let mut command = self.bare();
        if language != Language::C {
            command.arg(format!("-std={}", self.flags.standard.as_deref().unwrap_or("gnu++17")));
        }
        command.args(&self.flags.host);
        command
    }

    /// The compiler with what it needs to read `source`.
    pub fn reader(&self, source: &Path, language: Language, copies: Option<&Copies>) -> Command {
        let copy = |path: &Path| copies?.of(path).filter(|copy| copy.exists());
        let mut command = self.compiler(language);
        // Ours come first, since -I often names NVIDIA's toolkit.
        command.arg("-I").arg(self.toolkit.include());
        if language == Language::Cuda {
            command.args(CUDA_MACROS).arg("-include").arg(self.toolkit.include().join("cuda_runtime.h"));
            command.args(self.flags.relocatable.then_some("-D__CUDACC_RDC__"));
        }
        for [flag, value] in self.flags.preprocessor.as_chunks().0 {
            let copy = copy(Path::new(value)).filter(|_| !matches!(flag.as_str(), "-D" | "-U"));
            command.args(copy.iter().flat_map(|copy| [Path::new(flag), copy]));
            if copy.is_none() || flag != "-include" {
                command.args([flag, value]);
            }
        }
        if copies.is_some() {
            // For a header that a macro names, and that so has no copy.
            command.arg("-iquote").arg(Path::new(".").join(source).with_file_name(""));
        }
        command.args(["-x", if language == Language::C { "c" } else { "c++" }]);
        command.arg(copy(source).as_deref().unwrap_or(source));
        command
    }

    /// Where the compiler looks for a `<header>`, apart from the user's own folders.
    pub fn system_folders(&self) -> Vec<String> {
        let mut command = self.compiler(Language::Cuda);
        command.arg("-I").arg(self.toolkit.include()).args(["-E", "-v", "-x", "c++", "-"]).env("LC_ALL", "C");
        let report = command.output().map(|output| output.stderr).unwrap_or_default();
        let report = String::from_utf8_lossy(&report);
        let listed = report.lines().skip_while(|line| !line.starts_with("#include <")).skip(1);
        listed.map_while(|line| line.strip_prefix(' ')).map(str::to_owned).collect()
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
        if self.flags.verbose {
            kport_text::note(format_args!("#$ {command:?}"));
        }
        let status = command.status().map_err(|cause| {
            let program = command.get_program().display();
            Error::Input(format!(
                "cannot run `{program}`: {cause}; install a C++ compiler (g++), or name one with -ccbin"
            ))
        })?;
        if status.success() { Ok(()) } else { Err(Error::Tool(step)) }
    }
}
