//! Asks the host's C++ compiler what it predefines, where it searches, and which macros its headers define.
//!
//! All of that comes from one run of `c++ -E -dD -v`, which keeps each `#define` in its output and lists
//! its search path. Its input is a short script with the system headers that the program includes:
//!
//! ```text
//! #define _FILE_OFFSET_BITS 64      the user's own directives since the previous header
//! #pragma kport begin
//! #include <sys/types.h>            what the compiler prints here is this header's effect
//! #pragma kport end
//! ```

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::{self, Seek, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use crate::literal;

const BEGIN: &str = "#pragma kport begin";
const END: &str = "#pragma kport end";

/// A tuner asks once for each variant, so the caches must not grow without end.
const MAX_CACHED_REPLIES: usize = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HostCompiler {
    pub program: PathBuf,
    /// The flags that choose the language and the target.
    pub flags: Vec<OsString>,
    /// The flags that define macros, name folders and force includes.
    pub preprocessor_flags: Vec<OsString>,
    /// The folder of CUDA's headers, for which the translator has its own versions.
    pub toolkit: Option<PathBuf>,
}

/// An `#include` of a header whose declarations the translator does not read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SystemInclude {
    /// The user's `#define` and `#undef` lines since the previous one, which may change what it defines.
    pub directives: String,
    /// As `<name>` or `"path"`.
    pub header: String,
}

#[derive(Clone, Default)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// It holds the standard library or CUDA's toolkit, and its headers give only their macros.
    pub is_system: bool,
    pub is_toolkit: bool,
    /// It is searched for `"name"` but not for `<name>`.
    pub is_for_quotes: bool,
}

/// Each text is a run of directives.
#[derive(Default)]
pub(super) struct Reply {
    pub folders: Vec<Folder>,
    pub predefined: String,
    /// The macros of `-D`, `-U` and `-imacros`, however those flags were passed.
    pub from_flags: String,
    /// The macros of the system headers that are included before the first line.
    pub from_headers: String,
    /// An `#include` for each file that the flags force in.
    pub forced: String,
    pub asked: Vec<SystemInclude>,
    /// The macros of each of `asked`. The list is shorter if the compiler gave up at one.
    pub answers: Vec<String>,
}

/// Threads that ask the same question at once wait for one run of the compiler.
type Cache<Question, Answer> = LazyLock<Mutex<HashMap<(HostCompiler, Question), Pending<Answer>>>>;
type Pending<Answer> = Arc<OnceLock<Result<Answer, String>>>;

impl HostCompiler {
    /// The compiler that `-ccbin` names, or else `NVCC_CCBIN`. Either may be its folder.
    pub fn find(named: Option<&Path>) -> PathBuf {
        let named = named.map(Path::to_owned).or_else(|| std::env::var_os("NVCC_CCBIN").map(PathBuf::from));
        named.map_or_else(|| "c++".into(), |path| if path.is_dir() { path.join("g++") } else { path })
    }

    pub(super) fn ask(&self, includes: &[SystemInclude]) -> io::Result<Arc<Reply>> {
        static REPLIES: Cache<Vec<SystemInclude>, Arc<Reply>> = LazyLock::new(Mutex::default);
        self.cached(&REPLIES, includes.to_vec(), || {
            let mut script = String::new();
            for SystemInclude { directives, header } in includes {
                let include = format!("#if __has_include({header})\n#include {header}\n#endif");
                let _ = writeln!(script, "{directives}{BEGIN}\n{include}\n{END}");
            }
            let mut command = self.command();
            let output = run(command.args(&self.preprocessor_flags).args(["-dD", "-v"]), &script)?;
            let mut reply = Reply {
                folders: self.search_path(&String::from_utf8_lossy(&output.stderr)),
                asked: includes.to_vec(),
                ..Reply::default()
            };
            let text = String::from_utf8_lossy(&output.stdout);
            let mut sections = text.split(BEGIN);
            reply.read_start(sections.next().unwrap_or_default());
            reply.answers =
                sections.map_while(|section| Some(macros_in(section.split_once(END)?.0))).collect();
            if reply.predefined.is_empty() || reply.folders.is_empty() {
                return Err(io::Error::other("it does not list its macros and folders under `-E -dD -v`"));
            }
            Ok(Arc::new(reply))
        })
    }

    /// The value of `__has_builtin(x)` or a similar test, or without an operand whether the compiler has that test.
    pub(super) fn feature(&self, test: &str, operand: Option<&str>) -> io::Result<u64> {
        static FEATURES: Cache<String, u64> = LazyLock::new(Mutex::default);
        let answer = operand.map_or_else(|| "1".into(), |operand| format!("{test}({operand})"));
        let script = format!("{BEGIN}\n#ifdef {test}\n{answer}\n#endif\n");
        self.cached(&FEATURES, script.clone(), || {
            let output = run(self.command().arg("-P"), &script)?;
            let text = String::from_utf8_lossy(&output.stdout);
            Ok(text
                .rsplit(BEGIN)
                .next()
                .and_then(|value| value.trim().trim_end_matches('L').parse().ok())
                .unwrap_or(0))
        })
    }

    fn cached<Question: Eq + std::hash::Hash, Answer: Clone>(
        &self,
        cache: &Cache<Question, Answer>,
        question: Question,
        ask: impl FnOnce() -> io::Result<Answer>,
    ) -> io::Result<Answer> {
        let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MAX_CACHED_REPLIES {
            cache.clear();
        }
        let pending = cache.entry((self.clone(), question)).or_default().clone();
        drop(cache);
        pending.get_or_init(|| ask().map_err(|cause| cause.to_string())).clone().map_err(io::Error::other)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).env("LC_ALL", "C");
        command
    }

    /// The compiler lists the user's folders first, and its own from the C++ library's on.
    fn search_path(&self, report: &str) -> Vec<Folder> {
        let (mut folders, mut is_for_quotes) = (Vec::new(), true);
        let listed = report.lines().skip_while(|line| !line.starts_with("#include \"...\""));
        for line in listed.take_while(|line| *line != "End of search list.") {
            is_for_quotes &= !line.starts_with("#include <...>");
            if let Some(path) = line.strip_prefix(' ').map(PathBuf::from) {
                let is_toolkit = self.toolkit.as_ref() == Some(&path);
                folders.push(Folder { path, is_system: is_toolkit, is_toolkit, is_for_quotes });
            }
        }
        let first_own = folders.iter().rposition(|folder| folder.path.join("cstddef").is_file());
        folders.iter_mut().skip(first_own.unwrap_or(usize::MAX)).for_each(|folder| folder.is_system = true);
        folders
    }
}

fn run(command: &mut Command, script: &str) -> io::Result<Output> {
    let mut input = tempfile::tempfile()?;
    input.write_all(script.as_bytes())?;
    input.rewind()?;
    command.args(["-E", "-w", "-x", "c++", "-"]).stdin(input).output()
}

fn is_macro_directive(line: &str) -> bool {
    line.starts_with("#define ") || line.starts_with("#undef ")
}

fn macros_in(output: &str) -> String {
    output.lines().filter(|line| is_macro_directive(line)).flat_map(|line| [line, "\n"]).collect()
}

/// The file of a line such as `# 1 "/usr/include/stdio.h" 1 3`.
fn marked_file(line: &str) -> Option<String> {
    let (_, quoted) = line.strip_prefix("# ")?.split_once(' ')?;
    let quoted = quoted.get(..=quoted.rfind('"')?)?;
    Some(String::from_utf8_lossy(&literal::unescape(quoted)).into_owned())
}

/// A file that the command line brings in, with all that it includes.
struct ForcedFile {
    path: PathBuf,
    /// The directives of the user's own files among them.
    own_macros: String,
    /// `-imacros` leaves no text, and `-include` does.
    has_text: bool,
}

impl Reply {
    /// Reads what the compiler printed before the script's first line.
    fn read_start(&mut self, output: &str) {
        let real = |folder: &Folder| Some((folder.path.canonicalize().ok()?, folder.is_system));
        let folders: Vec<_> = self.folders.iter().filter_map(real).collect();
        // A file's name within its folder, if that is one of the system's.
        let system_name = |path: &Path| {
            let path = path.canonicalize().ok()?;
            let within = folders.iter().filter(|(folder, _)| path.starts_with(folder));
            let (folder, is_system) = within.max_by_key(|(folder, _)| folder.as_os_str().len())?;
            Some(path.strip_prefix(folder).ok().filter(|_| *is_system)?.to_owned())
        };
        let (mut file, mut forced, mut is_system) = (String::new(), Vec::<ForcedFile>::new(), HashMap::new());
        for line in output.lines() {
            if let Some(next) = marked_file(line) {
                if file.starts_with('<') && !next.starts_with('<') {
                    forced.push(ForcedFile {
                        path: (&next).into(),
                        own_macros: String::new(),
                        has_text: false,
                    });
                }
                file = next;
                continue;
            }
            let inside = forced.last_mut().filter(|_| !file.starts_with('<'));
            if !is_macro_directive(line) {
                inside.into_iter().for_each(|forced| forced.has_text |= !line.trim().is_empty());
                continue;
            }
            if !is_system.contains_key(&file) {
                is_system.insert(file.clone(), system_name(Path::new(&file)).is_some());
            }
            let text = match inside {
                None if file == "<built-in>" => &mut self.predefined,
                None => &mut self.from_flags,
                Some(_) if is_system[&file] => &mut self.from_headers,
                Some(forced) => &mut forced.own_macros,
            };
            text.extend([line, "\n"]);
        }
        for ForcedFile { path, own_macros, has_text } in forced {
            match system_name(&path) {
                _ if !has_text => self.from_flags += &own_macros,
                Some(name) => {
                    self.from_headers += &own_macros;
                    let _ = writeln!(self.forced, "#include <{}>", name.display());
                }
                // The translator reads this file itself, so its guard must stay undefined.
                None => {
                    let path = std::path::absolute(&path).unwrap_or(path);
                    let _ = writeln!(self.forced, "#include \"{}\"", path.display());
                }
            }
        }
    }
}
