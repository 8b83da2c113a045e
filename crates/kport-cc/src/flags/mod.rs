//! nvcc's command line.

mod table;

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use crate::{Error, Result};
use table::{BUILT_IN, IGNORED, VALUED};

const MAX_OPTION_FILES: usize = 100;

/// `__CUDA_ARCH__` when no flag names an architecture.
const DEFAULT_ARCH: u32 = 800;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Goal {
    #[default]
    Program,
    Objects,
    Archive,
    /// nvcc's separate link of device code.
    DeviceLink,
    Preprocessed,
    Dependencies,
    Version,
    Toolkit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Cuda,
    Cpp,
    C,
}

/// The linker cares about their order.
pub enum Item {
    Source(PathBuf, Language),
    Binary(PathBuf),
    LinkFlag(String),
}

#[derive(Default)]
pub struct Flags {
    pub goal: Goal,
    pub items: Vec<Item>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    pub compiler: Option<PathBuf>,
    pub standard: Option<String>,
    pub include_dirs: Vec<PathBuf>,
    /// For the preprocessor alone.
    pub preprocessor: Vec<String>,
    pub dependencies: Vec<String>,
    /// For every step of the host compiler.
    pub host: Vec<String>,
    /// Those that were named, each as a value of `__CUDA_ARCH__`.
    pub architectures: BTreeSet<u32>,
    /// The macros by which nvcc tells the source of its switches.
    switch_macros: BTreeSet<&'static str>,
    pub relocatable: bool,
    /// A kernel that cannot be translated fails only when it is launched.
    pub keeps_going: bool,
    pub flushes_denormals: bool,
    pub keeps_products: bool,
    pub debugs_kernels: bool,
    pub sanitizes: bool,
    /// The flags for device code that only NVRTC can honour.
    pub nvrtc: Vec<String>,
    pub keep_folder: Option<PathBuf>,
    pub verbose: bool,
    pub quiet: bool,
    pub force: bool,
    pub run: Option<Vec<String>>,
    language: Option<Language>,
}

fn usage<T>(message: String) -> Result<T> {
    Err(Error::Usage(message))
}

/// A flag's short name, and the value that is joined to it.
fn valued(argument: &str) -> Option<(&'static str, Option<&str>)> {
    let (name, value) =
        argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
    if let Some((short, _)) = VALUED.iter().find(|(short, long)| name == *short || name == *long) {
        return Some((short, value));
    }
    let is_number = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit());
    ["-isystem", "-I", "-D", "-U", "-l", "-L", "-O", "-m", "-t"].into_iter().find_map(|short| {
        let rest = argument.strip_prefix(short)?;
        (!matches!(short, "-m" | "-t") || is_number(rest)).then_some((short, Some(rest)))
    })
}

/// nvcc splits a value at commas, unless a backslash or quotes protect them.
fn list(value: &str) -> Vec<String> {
    let (mut parts, mut quoted, mut letters) = (vec![String::new()], false, value.chars().peekable());
    while let Some(letter) = letters.next() {
        quoted ^= letter == '"';
        match letter {
            ',' if !quoted => parts.push(String::new()),
            '\\' if letters.peek() == Some(&',') => {
                parts.last_mut().into_iter().for_each(|part| part.extend(letters.next()))
            }
            _ => parts.last_mut().into_iter().for_each(|part| part.push(letter)),
        }
    }
    parts.retain(|part| !part.is_empty());
    parts
}

fn words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).map_or_else(|| usage(format!("a quote in `{text}` is never closed")), Ok)
}

impl Flags {
    pub fn parse(arguments: &[String]) -> Result<Self> {
        let (mut flags, mut files_read) = (Flags::default(), 0);
        let [before, after] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"]
            .map(|name| words(&std::env::var(name).unwrap_or_default()));
        let mut rest: VecDeque<String> = [before?, arguments.to_vec(), after?].concat().into();
        while let Some(argument) = rest.pop_front() {
            if !argument.starts_with('-') {
                flags.items.push(Item::Binary(argument.into()));
                continue;
            }
            if flags.switch(&argument)? {
                continue;
            }
            let Some((name, joined)) = valued(&argument) else {
                flags.unknown(argument)?;
                continue;
            };
            let is_bare_level = name == "-O" && rest.front().is_none_or(|next| next.parse::<u8>().is_err());
            let value = joined
                .map(str::to_owned)
                .or_else(|| if is_bare_level { Some("1".into()) } else { rest.pop_front() });
            let Some(value) = value else { return usage(format!("{argument} needs a value")) };
            if name != "-optf" {
                flags.value(name, &value)?;
                continue;
            }
            files_read += 1;
            if files_read > MAX_OPTION_FILES {
                return usage(format!("{value} names itself as an options file"));
            }
            let text = crate::read(Path::new(&value))?;
            words(&kport_text::decode(&text))?.into_iter().rev().for_each(|word| rest.push_front(word));
        }
        flags.classify_files()?;
        flags.refuse_unsigned_bit_fields()?;
        Ok(flags)
    }

    /// Device code would still read plain bit-fields with a sign, and the comparison of layouts does not see signs.
    fn refuse_unsigned_bit_fields(&self) -> Result<()> {
        let has_cuda = self.items.iter().any(|item| matches!(item, Item::Source(_, Language::Cuda)));
        let changes_sign =
            |flag: &&String| matches!(flag.as_str(), "-funsigned-bitfields" | "-fno-signed-bitfields");
        match self.host.iter().find(changes_sign).filter(|_| has_cuda) {
            Some(flag) => usage(format!(
                "{flag} would change host code alone; declare the bit-fields `unsigned` instead"
            )),
            None => Ok(()),
        }
    }

    fn switch(&mut self, argument: &str) -> Result<bool> {
        match argument.trim_start_matches('-') {
            "c" | "compile" | "dw" | "device-w" => self.goal = Goal::Objects,
            "dc" | "device-c" => (self.goal, self.relocatable) = (Goal::Objects, true),
            "keep-going" => self.keeps_going = true,
            "dlink" | "device-link" => self.goal = Goal::DeviceLink,
            "lib" => self.goal = Goal::Archive,
            "E" | "preprocess" => self.goal = Goal::Preprocessed,
            "M" | "MM" | "generate-dependencies" | "generate-nonsystem-dependencies" => {
                self.goal = Goal::Dependencies
            }
            "V" | "version" => self.goal = Goal::Version,
            "toolkit" => self.goal = Goal::Toolkit,
            "MD"
            | "MMD"
            | "generate-dependencies-with-compile"
            | "generate-nonsystem-dependencies-with-compile" => self.dependencies.push("-MMD".into()),
            "MP" | "generate-dependency-targets" => self.dependencies.push("-MP".into()),
            "shared" => self.items.push(Item::LinkFlag("-shared".into())),
            "g" | "debug" => self.host.push("-g".into()),
            "G" | "device-debug" => {
                self.switch_macros.insert("__CUDACC_DEBUG__");
                self.debugs_kernels = true;
            }
            "sanitize" => self.sanitizes = true,
            "extended-lambda" | "expt-extended-lambda" => {
                _ = self.switch_macros.insert("__CUDACC_EXTENDED_LAMBDA__")
            }
            "expt-relaxed-constexpr" => _ = self.switch_macros.insert("__CUDACC_RELAXED_CONSTEXPR__"),
            "noeh" | "no-exceptions" => self.host.push("-fno-exceptions".into()),
            "Wreorder" | "Wno-deprecated-declarations" => {
                self.host.push(format!("-{}", argument.trim_start_matches('-')))
            }
            "pg" | "profile" => self.host.push("-pg".into()),
            "w" | "disable-warnings" => (self.quiet, _) = (true, self.host.push("-w".into())),
            "use_fast_math" => {
                self.flushes_denormals = true;
                self.nvrtc.push("--use_fast_math".into());
            }
            "keep" | "save-temps" => _ = self.keep_folder.get_or_insert_default(),
            "v" | "verbose" => self.verbose = true,
            "force" => self.force = true,
            "run" => _ = self.run.get_or_insert_default(),
            "ptx" | "cubin" | "fatbin" | "optix-ir" | "ltoir" | "cuda" => {
                return usage(format!(
                    "{argument} asks for NVIDIA's own device code; `kport cuda2cl` writes OpenCL C"
                ));
            }
            other => return Ok(IGNORED.contains(&other)),
        }
        Ok(true)
    }

    fn unknown(&mut self, argument: String) -> Result<()> {
        if argument.starts_with("-Wl,") || matches!(argument.as_str(), "-rdynamic" | "-s") {
            self.items.push(Item::LinkFlag(argument));
        } else if ["-W", "-f", "-m", "-g", "-pthread", "-pedantic", "-pipe"]
            .iter()
            .any(|start| argument.starts_with(start))
        {
            self.host.push(argument);
        } else {
            return usage(format!(
                "unknown flag {argument}; if it is the host compiler's, write -Xcompiler {argument}"
            ));
        }
        Ok(())
    }

    fn value(&mut self, name: &str, value: &str) -> Result<()> {
        let truth =
            || value.parse::<bool>().or_else(|_| usage(format!("{name} takes true or false, not `{value}`")));
        match name {
            "-o" => self.output = Some(value.into()),
            "-odir" => self.output_folder = value.into(),
            "-keep-dir" => self.keep_folder = Some(value.into()),
            "-ccbin" => self.compiler = Some(value.into()),
            "-std" => self.standard = Some(value.replace("c++", "gnu++")),
            "-ftemplate-depth" | "-ftemplate-backtrace-limit" | "-frandom-seed" => {
                self.host.push(format!("{name}={value}"))
            }
            "-O" => self.host.push(format!("-O{value}")),
            "-I" | "-isystem" | "-include" | "-D" | "-U" => {
                list(value).iter().for_each(|part| self.preprocess_with(name, part))
            }
            "-l" => self.items.extend(
                list(value)
                    .iter()
                    .filter(|name| !BUILT_IN.contains(&name.as_str()))
                    .map(|name| Item::LinkFlag(format!("-l{name}"))),
            ),
            "-L" => self.items.extend(list(value).iter().map(|folder| Item::LinkFlag(format!("-L{folder}")))),
            "-Xlinker" => self.items.extend(
                words(&list(value).join(" "))?.iter().map(|word| Item::LinkFlag(format!("-Wl,{word}"))),
            ),
            "-Xcompiler" => self.host_options(value)?,
            "-MF" | "-MT" => self.dependencies.extend([name.into(), value.into()]),
            "-arch" | "-gencode" => self.architecture(name, value)?,
            "-rdc" => self.relocatable = truth()?,
            "-ftz" => self.flushes_denormals = truth()?,
            "-fmad" => self.keeps_products = !truth()?,
            "-prec-div" | "-prec-sqrt" => self.nvrtc.push(format!("-{name}={}", truth()?)),
            "-maxrregcount" if value.parse::<u8>().is_ok_and(|count| count > 0) => {
                self.nvrtc.push(format!("-{name}={value}"))
            }
            "-run-args" => self.run.get_or_insert_default().extend(list(value)),
            "-default-stream" if value == "per-thread" => {
                self.preprocess_with("-D", "CUDA_API_PER_THREAD_DEFAULT_STREAM")
            }
            "-m" if value != "64" => return usage("only 64-bit programs can be built".into()),
            "-x" => {
                self.language = Some(match value {
                    "cu" => Language::Cuda,
                    "c++" => Language::Cpp,
                    "c" => Language::C,
                    _ => return usage(format!("-x takes cu, c++ or c, not `{value}`")),
                })
            }
            _ => {}
        }
        Ok(())
    }

    fn preprocess_with(&mut self, flag: &str, value: &str) {
        self.preprocessor.extend([flag.into(), value.into()]);
        if matches!(flag, "-I" | "-isystem") {
            self.include_dirs.push(value.into());
        }
    }

    fn host_options(&mut self, value: &str) -> Result<()> {
        let unquoted: Vec<_> = list(value)
            .iter()
            .map(|part| {
                part.strip_prefix('"').and_then(|part| part.strip_suffix('"')).unwrap_or(part).to_owned()
            })
            .collect();
        let mut options = words(&unquoted.join(" "))?.into_iter();
        while let Some(option) = options.next() {
            match valued(&option) {
                Some((name @ ("-I" | "-isystem" | "-include" | "-D" | "-U"), joined)) => self
                    .preprocess_with(
                        name,
                        &joined.map(str::to_owned).or_else(|| options.next()).unwrap_or_default(),
                    ),
                Some(("-std", Some(standard))) => self.standard = Some(standard.into()),
                _ if option.starts_with("-Wl,") || option.starts_with("-l") || option == "-shared" => {
                    self.items.push(Item::LinkFlag(option))
                }
                _ => self.host.push(option),
            }
        }
        Ok(())
    }

    fn architecture(&mut self, name: &str, value: &str) -> Result<()> {
        if matches!(value, "native" | "all" | "all-major") {
            return Ok(());
        }
        let virtual_part = value.split_once("arch=").map_or(value, |(_, rest)| rest);
        let digits = virtual_part
            .split_once('_')
            .and_then(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()).next());
        match digits.and_then(|digits| digits.parse::<u32>().ok()) {
            Some(version @ 10..200) => _ = self.architectures.insert(10 * version),
            _ => return usage(format!("{name} expects an architecture such as sm_80, not `{value}`")),
        }
        Ok(())
    }

    fn classify_files(&mut self) -> Result<()> {
        for item in &mut self.items {
            let Item::Binary(path) = item else { continue };
            let suffix = path.extension().unwrap_or_default().to_string_lossy();
            let is_linked = ["o", "obj", "a", "lib", "lo", "so"].contains(&suffix.to_lowercase().as_str())
                || path.to_string_lossy().contains(".so.");
            if !is_linked {
                kport_text::refuse_compiled(path).map_err(|why| Error::Input(why.to_string()))?;
            }
            let language = match (suffix.to_lowercase().as_str(), self.language) {
                _ if is_linked => None,
                (_, Some(language)) => Some(language),
                ("cu", _) => Some(Language::Cuda),
                ("c", _) if suffix == "c" => Some(Language::C),
                ("c" | "cc" | "cpp" | "cxx" | "c++", _) => Some(Language::Cpp),
                _ => {
                    return usage(format!(
                        "cannot tell the language of {}; name it with -x cu, c++ or c",
                        path.display()
                    ));
                }
            };
            if let Some(language) = language {
                *item = Item::Source(std::mem::take(path), language);
            }
        }
        Ok(())
    }

    /// The value of `__CUDA_ARCH__`: of the architectures named, a device would run the newest.
    pub fn arch(&self) -> u32 {
        self.architectures.last().copied().unwrap_or(DEFAULT_ARCH)
    }

    /// What nvcc defines for its flags, on both sides, each as `-D` takes it.
    pub fn nvcc_macros(&self) -> Vec<String> {
        let older = self.architectures.range(..self.arch()).map(|arch| format!("{arch},"));
        let list = format!("__CUDA_ARCH_LIST__={}{}", older.collect::<String>(), self.arch());
        let switches = self.switch_macros.iter().copied().chain(self.relocatable.then_some("__CUDACC_RDC__"));
        switches.map(String::from).chain([list]).collect()
    }

    /// The host compiler's flags, without those that write files beside its output or change that output's form.
    pub fn silent_host_flags(&self) -> Vec<String> {
        let (mut kept, mut flags) = (Vec::new(), self.host.iter());
        while let Some(flag) = flags.next() {
            match flag.as_str() {
                "-MF" | "-MT" | "-MQ" => _ = flags.next(),
                "-P" | "-C" | "-CC" | "-fdirectives-only" => {}
                _ if ["-M", "-Wp,-M", "-save-temps", "-g"].iter().any(|start| flag.starts_with(start)) => {}
                _ => kept.push(flag.clone()),
            }
        }
        kept
    }

    /// The flags under which the host's object describes its types in full, and in one piece.
    pub fn layout_flags(&self) -> Vec<&'static str> {
        let undoing =
            [("-gsplit-dwarf", "-gno-split-dwarf"), ("-fdebug-types-section", "-fno-debug-types-section")];
        let needed = undoing.into_iter().filter(|(flag, _)| self.host.iter().any(|given| given == flag));
        // Under DWARF 5, clang's assembler warns about preprocessed files.
        let version = (!self.wants_debugging()).then_some("-gdwarf-4");
        ["-g2"].into_iter().chain(version).chain(needed.map(|(_, opposite)| opposite)).collect()
    }

    pub fn wants_debugging(&self) -> bool {
        self.host.iter().rfind(|flag| flag.starts_with("-g")).is_some_and(|flag| flag != "-g0")
    }

    /// The file that `-MF` names.
    pub fn rules_file(&self) -> Option<&Path> {
        self.dependencies.windows(2).rfind(|pair| pair[0] == "-MF").map(|pair| Path::new(&pair[1]))
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.items.iter().filter_map(|item| match item {
            Item::Source(path, _) | Item::Binary(path) => Some(path.as_path()),
            Item::LinkFlag(_) => None,
        })
    }
}
