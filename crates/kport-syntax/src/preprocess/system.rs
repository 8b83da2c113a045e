//! Gives device code the macros that host code has.
//!
//! The translator cannot read the system's headers: their declarations are for the host, and device code has
//! built-in versions of what it may use. But their macros decide the user's conditionals, and both sides must
//! take the same branch of `#if BYTE_ORDER == BIG_ENDIAN`. So the macros come from the host's compiler:
//!
//! 1. A pass over the program records each system header that it includes, with the user's directives before it.
//! 2. The compiler preprocesses just those, and reports what each one defined (see `compiler.rs`).
//! 3. The next pass replays the reported macros at each of those includes.
//! 4. With more macros known, that pass may take other branches and so include other headers. Then steps 2 and 3
//!    repeat. Each round settles at least one more include, and one or two rounds are usual.
//!
//! The built-in headers define some of the same macros in forms that device code can use, such as `INFINITY` and
//! `assert`. Those *stand-ins* keep their bodies, but a conditional sees one only if the host defines it too.

use std::sync::Arc;

use super::compiler::{HostCompiler, Reply, SystemInclude};
use super::{Config, MacroId, Preprocessor, spell};
use crate::{At, Diagnostic, FileId, Origin, Result, Span, Symbol, SymbolMap, SymbolSet, Token};

/// Whether and when the host's compiler is asked.
#[derive(Clone, Copy, Default)]
pub enum Host<'a> {
    /// OpenCL C has no host side.
    #[default]
    None,
    /// The compiler builds the other half of this file, so nothing may be assumed.
    Building(&'a HostCompiler),
    /// Device code is translated alone. The compiler is asked, if it can be run, once a conditional needs it.
    Alone {
        compiler: Option<&'a HostCompiler>,
        /// The directives that stand for its predefined macros until then.
        assumed: &'a str,
    },
}

/// A conditional whose outcome depends on a header that nobody has read.
pub struct Doubt {
    pub error: Box<Diagnostic>,
    /// The token that follows it.
    pub at: At,
    /// Its branches define macros or include files, so its effect reaches beyond them.
    pub has_directives: bool,
}

/// What one pass knows of the host's side.
#[derive(Default)]
pub(super) struct System {
    pub reply: Option<Arc<Reply>>,
    /// The system headers that this pass has met.
    pub includes: Vec<SystemInclude>,
    /// The user's directives since the last of them.
    pub directives: String,
    /// The sources that hold the system headers' macros.
    pub files: Vec<FileId>,
    pub stand_ins: SymbolMap<MacroId>,
    /// The macros that the system's headers have defined so far.
    pub confirmed: SymbolSet,
    /// The first header whose macros are unknown.
    pub unread_header: Option<String>,
    /// The same for NVIDIA's libraries, whose macros have their prefixes.
    pub unread_nvidia_header: Option<String>,
    /// A conditional looked at something that only the compiler knows.
    pub has_question: bool,
}

impl Config<'_> {
    pub(super) fn compiler(&self) -> Option<&HostCompiler> {
        match self.host {
            Host::None => None,
            Host::Building(compiler) => Some(compiler),
            Host::Alone { compiler, .. } => compiler,
        }
    }

    pub(super) fn is_building(&self) -> bool {
        matches!(self.host, Host::Building(_))
    }

    /// `None` if there is no compiler, and none is needed.
    pub(super) fn ask(&self, includes: &[SystemInclude]) -> Result<Option<Arc<Reply>>> {
        match self.compiler().map(|compiler| (compiler, compiler.ask(includes))) {
            Some((compiler, Err(cause))) if self.is_building() => Err(cannot_ask(compiler, &cause)),
            asked => Ok(asked.and_then(|(_, reply)| reply.ok())),
        }
    }
}

fn cannot_ask(compiler: &HostCompiler, cause: &std::io::Error) -> Box<Diagnostic> {
    let message = format!("cannot ask `{}` for its macros: {cause}", compiler.program.display());
    Diagnostic::new(Origin::Nowhere, message).help("name GCC or clang with -ccbin")
}

impl System {
    pub fn knowing(reply: Option<Arc<Reply>>) -> Self {
        System { reply, ..System::default() }
    }

    /// Whether the compiler knows something that could change this pass.
    pub fn is_unsettled(&self) -> bool {
        self.reply.as_ref().map_or(self.has_question, |reply| !reply.asked.starts_with(&self.includes))
    }
}

impl Preprocessor<'_> {
    /// Reads all that comes before the main file's first line.
    pub(super) fn read_start(&mut self) -> Result<()> {
        let reply = self.system.reply.clone();
        let predefined = match (&reply, self.config.host) {
            (Some(reply), _) => &reply.predefined,
            (None, Host::Alone { assumed, .. }) => assumed,
            (None, _) => "",
        };
        self.read_whole("<built-in>".into(), predefined, true)?;
        let first_own = self.unit.macros.len();
        self.read_whole("<built-in>".into(), self.config.prelude, true)?;
        self.system.stand_ins = self.defined.clone();
        self.system.stand_ins.retain(|_, id| id.0 as usize >= first_own);
        if let Some(reply) = &reply {
            self.read_whole("<command line>".into(), &reply.from_flags, true)?;
            self.open_system_macros(&reply.from_headers)?;
            self.read_open_files()?;
        }
        let defines: String =
            self.config.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
        self.read_whole("<command line>".into(), &defines, false)?;
        self.read_whole("<built-in>".into(), self.config.after_defines, true)?;
        reply.map_or(Ok(()), |reply| self.read_whole("<command line>".into(), &reply.forced, false).map(drop))
    }

    /// Brings in the macros of a header that the compiler reads and the translator does not.
    pub(super) fn include_system_macros(&mut self, header: String) -> Result<()> {
        let (index, reply) = (self.system.includes.len(), self.system.reply.clone());
        let answer = reply.as_ref().and_then(|reply| {
            // In a pass that has departed from the script, an earlier answer is the best guess.
            let is_same = |asked: &SystemInclude| asked.header == header;
            let exact = reply.asked.get(index).is_some_and(is_same).then_some(index);
            reply.answers.get(exact.or_else(|| reply.asked.iter().position(is_same))?)
        });
        if answer.is_none() {
            self.system.unread_header.get_or_insert_with(|| header.clone());
        }
        let directives = std::mem::take(&mut self.system.directives);
        self.system.includes.push(SystemInclude { directives, header });
        answer.filter(|macros| !macros.is_empty()).map_or(Ok(()), |macros| self.open_system_macros(macros))
    }

    fn open_system_macros(&mut self, macros: &str) -> Result<()> {
        let file = self.unit.sources.add("<system headers>".into(), macros, true);
        self.system.files.push(file);
        let tokens = self.tokens_of(file)?;
        self.open(tokens, None);
        Ok(())
    }

    /// Takes note of a `#define` or an `#undef`. True if it is a system header's and concerns a stand-in,
    /// in which case nothing is left to do.
    pub(super) fn note_macro(&mut self, line: &[Token]) -> bool {
        let [directive, name, ..] = line else { return false };
        if !self.unit.sources.file(directive.span.file).builtin && self.config.compiler().is_some() {
            self.system.directives.extend(["#", &spell(line), "\n"]);
        }
        if !self.system.files.contains(&directive.span.file) {
            return false;
        }
        match directive.is("define") {
            true => self.system.confirmed.insert(name.text),
            false => self.system.confirmed.remove(&name.text),
        };
        let Some(&stand_in) = self.system.stand_ins.get(&name.text) else { return false };
        // A built-in header that was included later, as `assert.h` can be, has the newer version.
        let is_newer = |id: &MacroId| self.unit.macros[id.0 as usize].is_built_in_header;
        if directive.is("define") && !self.defined.get(&name.text).is_some_and(is_newer) {
            self.defined.insert(name.text, stand_in);
        }
        true
    }

    /// Whether a conditional in the user's code sees this macro.
    pub(super) fn is_visible_to_conditionals(&mut self, name: Symbol) -> bool {
        let found = self.defined.get(&name).copied();
        if !self.is_in_users_file() {
            return found.is_some();
        }
        let is_certain = |id: MacroId| !self.unit.macros[id.0 as usize].builtin || name.starts_with("__CUDA");
        self.system.has_question |= !found.is_some_and(is_certain);
        // Without a host side there is no toolkit either, so only the C library's macros can be confirmed.
        let is_stand_in = match self.config.is_building() {
            true => found.is_some_and(|id| self.unit.macros[id.0 as usize].is_built_in_header),
            false => self.system.reply.is_some() && found == self.system.stand_ins.get(&name).copied(),
        };
        let is_unconfirmed = is_stand_in && !self.system.confirmed.contains(&name);
        found.is_some() && !is_unconfirmed
    }

    /// The value of `__has_builtin(operand)` or a similar test, or without an operand whether there is such a test.
    pub(super) fn feature(&mut self, test: Symbol, operand: Option<&[Token]>) -> Result<u64> {
        self.system.has_question = true;
        let Some(compiler) = self.config.compiler().filter(|_| self.system.reply.is_some()) else {
            return Ok(0);
        };
        compiler.feature(&test, operand.map(spell).as_deref()).map_err(|cause| cannot_ask(compiler, &cause))
    }

    /// Takes note of a comparison in which `name` is no macro, and so counts as 0.
    pub(super) fn doubt_comparison(&mut self, name: Token, is_other_side_unknown: bool) {
        let (is_reserved, was_asked) = (name.text.starts_with('_'), self.system.reply.is_some());
        let is_nvidias = ["CU", "NV", "THRUST_"].iter().any(|prefix| name.text.starts_with(prefix));
        let of_nvidia = self.system.unread_nvidia_header.as_ref().filter(|_| is_nvidias);
        let header = match of_nvidia.or(self.system.unread_header.as_ref()) {
            // Such a name is another compiler's, as `_MSC_VER` is.
            _ if was_asked && is_reserved => return,
            _ if ["_MSC_", "_WIN", "__HIP"].iter().any(|prefix| name.text.starts_with(prefix)) => return,
            Some(header) => header.as_str(),
            None if !was_asked && (is_reserved || is_other_side_unknown) => {
                "the headers that nvcc always includes"
            }
            None => return,
        };
        let way_out =
            if was_asked { "name that header's folder with -I" } else { "install a C++ compiler (g++)" };
        let message = format!("`{}` is not defined here, but {header} may define it", name.text);
        self.doubt(name.span, message, format!("{way_out}, or give the value with -D{}=…", name.text));
    }

    pub(super) fn doubt(&mut self, span: Span, message: String, help: String) {
        if matches!(self.config.host, Host::None) || !self.is_in_users_file() {
            return;
        }
        let (at, has_directives) = (self.unit.next_at(), self.conditional_has_directives());
        self.unit.doubts.push(Doubt { error: Diagnostic::refusal(span, message, help), at, has_directives });
    }

    pub(super) fn is_in_users_file(&self) -> bool {
        let first = self.files.last().and_then(|file| file.tokens.first());
        first.is_some_and(|token| !self.unit.sources.file(token.span.file).builtin)
    }
}
