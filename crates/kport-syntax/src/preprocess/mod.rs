//! The C preprocessor. Beside the tokens it keeps what a readable translation needs: the comments, where
//! constant macros were expanded, and which macros decided an `#if`.

mod compiler;
mod condition;
mod directive;
mod expand;
mod include;
mod system;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::{At, Diagnostic, FileId, Result, Sources, Span, Symbol, SymbolMap, Token, TokenKind};

pub use compiler::HostCompiler;
pub use system::{Doubt, Host};

#[derive(Default)]
pub struct Config<'a> {
    pub include_dirs: &'a [PathBuf],
    pub defines: &'a [(String, String)],
    pub host: Host<'a>,
    /// The built-in headers, which are read before any macro of the user's or of the system's headers.
    pub prelude: &'a str,
    /// Built-in text that is read after those macros.
    pub after_defines: &'a str,
    /// Read after the main file.
    pub epilogue: &'a str,
    pub builtin_header: Option<fn(&str) -> Option<&'static str>>,
}

pub struct Macro {
    pub name: Symbol,
    pub parameters: Option<Vec<Symbol>>,
    pub variadic: bool,
    pub body: Vec<Token>,
    /// It is not from the user's files or `Config::defines`.
    pub builtin: bool,
    /// It is from one of kport's own headers.
    is_built_in_header: bool,
    /// Where it was defined.
    pub at: At,
    pub comments: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MacroId(pub u32);

/// One use of a macro that may be a constant.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub of: MacroId,
    /// The macro that makes up its whole body, as in `#define ROWS N`.
    pub within: Option<u32>,
}

pub struct Comment {
    /// The token that follows it.
    pub before: At,
    pub text: Symbol,
    pub span: Span,
    /// On the same line as the code before it.
    pub trailing: bool,
    pub blank_line_before: bool,
}

/// A preprocessed translation unit.
#[derive(Default)]
pub struct Unit {
    /// OpenCL C rather than CUDA C++. It is set before preprocessing.
    pub is_opencl: bool,
    pub sources: Sources,
    pub main_file: FileId,
    pub tokens: Vec<Token>,
    pub comments: Vec<Comment>,
    pub macros: Vec<Rc<Macro>>,
    pub expansions: Vec<Expansion>,
    /// Macros whose value decided an `#if` or was pasted into another token.
    pub consumed_macros: HashSet<MacroId>,
    /// Names that a conditional found undefined.
    pub tested_undefined: Vec<(Symbol, At)>,
    /// The comments that head the main file, which are not among `comments`.
    pub heading: Vec<Comment>,
    pub missing_headers: Vec<String>,
    pub doubts: Vec<Doubt>,
    /// Set beforehand to ask the host's compiler even if no conditional needs it.
    pub wants_host_macros: bool,
    /// The host's compiler was asked for its macros.
    pub has_host_macros: bool,
    /// Where `#pragma pack` changed, and to what.
    pub packing: Vec<(At, Option<u64>)>,
    /// The first token of `Config::epilogue`.
    pub epilogue: At,
    /// The words of each `#pragma OPENCL`, after that one, and the token that follows it.
    pub opencl_pragmas: Vec<(Vec<Symbol>, At)>,
    /// For each name that was changed because C++ reserves it, the name in the source.
    pub original_names: SymbolMap<Symbol>,
}

impl Unit {
    /// The year in `__cplusplus`.
    pub fn cpp_standard(&self) -> u32 {
        let value = self.macros.iter().rfind(|it| it.name == "__cplusplus").and_then(|it| it.body.first());
        value.and_then(|token| token.text.get(..4)?.parse().ok()).unwrap_or_default()
    }

    pub fn is_char_unsigned(&self) -> bool {
        !self.is_opencl && self.macros.iter().any(|it| it.name == "__CHAR_UNSIGNED__")
    }

    /// Fills the unit from the main file. After an error it still holds the sources that the error refers to.
    pub fn preprocess(&mut self, path: &Path, text: &str, config: &Config) -> Result<()> {
        let asks_at_once = config.is_building() || self.wants_host_macros;
        let mut reply = if asks_at_once { config.ask(&[])? } else { None };
        // `system.rs` explains these rounds.
        loop {
            *self = Unit { is_opencl: self.is_opencl, has_host_macros: reply.is_some(), ..Unit::default() };
            let mut preprocessor = Preprocessor::new(self, config, system::System::knowing(reply));
            let (outcome, system) = (preprocessor.run(path, text), preprocessor.system);
            let is_final = outcome.as_ref().is_err_and(|error| error.fatal) || !system.is_unsettled();
            reply = if is_final { None } else { config.ask(&system.includes)? };
            if reply.is_none() {
                break outcome?;
            }
        }
        if self.is_opencl {
            self.respell_opencl();
        }
        Ok(())
    }

    pub fn is_builtin(&self, at: At) -> bool {
        self.tokens.get(at.index()).is_none_or(|token| self.sources.file(token.span.file).builtin)
    }

    /// The comments that stand before the tokens `from..=to`.
    pub fn comments_before(&self, from: At, to: At) -> &[Comment] {
        let start = self.comments.partition_point(|comment| comment.before < from);
        let end = self.comments.partition_point(|comment| comment.before <= to);
        &self.comments[start..end.max(start)]
    }

    pub fn render(&self, diagnostic: &Diagnostic, warning: bool) -> String {
        diagnostic.render(warning, &self.sources, &self.tokens)
    }

    /// Of the comments at the top, those directly above a declaration stay with it.
    fn separate_heading(&mut self) {
        let text = &self.sources.file(self.main_file).text;
        let (mut count, mut end) = (0, 0);
        for (index, comment) in self.comments.iter().enumerate() {
            if comment.span.file != self.main_file
                || !text[end..comment.span.start as usize].trim().is_empty()
            {
                break;
            }
            end = comment.span.end as usize;
            let next = text[end..].trim_start();
            let is_set_off =
                text[end..text.len() - next.len()].matches('\n').count() > 1 || next.starts_with('#');
            if is_set_off || is_spec(comment) {
                count = index + 1;
            }
        }
        self.heading = self.comments.drain(..count).collect();
        // The spec is carried over by itself.
        self.heading.retain(|comment| !is_spec(comment));
        self.comments.retain(|comment| !is_spec(comment));
    }

    fn next_at(&self) -> At {
        At(self.tokens.len() as u32)
    }
}

struct OpenFile {
    tokens: Rc<Vec<Token>>,
    next: usize,
    conditionals: Vec<directive::Conditional>,
    /// Where in the search path it was found, for `#include_next`.
    folder: Option<usize>,
    /// What `#line` has added to its line numbers, and the quoted name that it gave.
    line_shift: i64,
    presumed_name: Option<Symbol>,
}

struct Preprocessor<'a> {
    unit: &'a mut Unit,
    config: &'a Config<'a>,
    system: system::System,
    folders: Vec<compiler::Folder>,
    defined: SymbolMap<MacroId>,
    /// The line of an `#if` is being expanded.
    is_in_condition: bool,
    files: Vec<OpenFile>,
    contexts: Vec<expand::Context>,
    /// The macros of `contexts`.
    expanding: HashSet<MacroId>,
    loaded: HashMap<PathBuf, (FileId, Rc<Vec<Token>>)>,
    built_in_headers: HashSet<FileId>,
    once: HashSet<FileId>,
    pack_stack: Vec<Option<u64>>,
    pushed_macros: Vec<(Symbol, Option<MacroId>)>,
    counter: u32,
    /// Tokens read from files and made by macros so far.
    produced: usize,
    /// How deeply macro arguments nest.
    depth: usize,
}

impl<'a> Preprocessor<'a> {
    fn new(unit: &'a mut Unit, config: &'a Config<'a>, system: system::System) -> Self {
        Preprocessor {
            unit,
            config,
            folders: include::search_path(config.include_dirs, system.reply.as_deref()),
            system,
            defined: SymbolMap::default(),
            is_in_condition: false,
            files: Vec::new(),
            contexts: Vec::new(),
            expanding: HashSet::new(),
            loaded: HashMap::new(),
            built_in_headers: HashSet::new(),
            once: HashSet::new(),
            pack_stack: Vec::new(),
            pushed_macros: Vec::new(),
            counter: 0,
            produced: 0,
            depth: 0,
        }
    }

    fn run(&mut self, path: &Path, text: &str) -> Result<()> {
        self.read_start()?;
        self.unit.main_file = self.read_whole(path.into(), text, false)?;
        self.unit.separate_heading();
        self.unit.epilogue = self.unit.next_at();
        self.read_whole("<command line>".into(), self.config.epilogue, false)?;
        let last = self.unit.tokens.last().map_or_else(Span::default, |token| token.span);
        self.unit.tokens.push(Token::new(TokenKind::End, "end of file", last));
        Ok(())
    }

    fn read_whole(&mut self, path: PathBuf, text: &str, builtin: bool) -> Result<FileId> {
        let id = self.unit.sources.add(path, text, builtin);
        let tokens = self.tokens_of(id)?;
        self.open(tokens, None);
        self.read_open_files().map(|()| id)
    }

    fn open(&mut self, tokens: Rc<Vec<Token>>, folder: Option<usize>) {
        self.files.push(OpenFile {
            tokens,
            next: 0,
            conditionals: Vec::new(),
            folder,
            line_shift: 0,
            presumed_name: None,
        });
    }

    fn read_open_files(&mut self) -> Result<()> {
        while let Some(token) = self.next_expanded()? {
            if token.is("_Pragma") {
                self.pragma_operator(token)?;
            } else {
                self.emit(token);
            }
        }
        Ok(())
    }

    fn tokens_of(&mut self, file: FileId) -> Result<Rc<Vec<Token>>> {
        let most = expand::MAX_PRODUCED_TOKENS + 1 - self.produced;
        let tokens =
            crate::lex::lex_up_to(most, &self.unit.sources.file(file).text, file, self.unit.is_opencl)?;
        tokens.last().map_or(Ok(()), |last| self.count_produced(tokens.len(), last.span))?;
        Ok(tokens.into())
    }

    fn emit(&mut self, mut token: Token) {
        let text = token.text.as_str();
        if let (">>" | ">>=", TokenKind::Punctuator) = (text, token.kind) {
            self.unit.tokens.push(Token { text: ">".into(), joined: true, ..token });
            token.text = text[1..].into();
        } else if let Some(punctuator) = alternative_spelling(text).filter(|_| !self.unit.is_opencl) {
            (token.kind, token.text) = (TokenKind::Punctuator, punctuator.into());
        }
        self.unit.tokens.push(token);
    }

    /// The next token of the open files, after carrying out directives and setting comments aside.
    fn next_from_files(&mut self) -> Result<Option<Token>> {
        while let Some(file) = self.files.last_mut() {
            let Some(&token) = file.tokens.get(file.next) else {
                if let Some(open) = file.conditionals.last() {
                    return Err(
                        Diagnostic::new(open.span, "this conditional is never closed").help("add `#endif`")
                    );
                }
                self.files.pop();
                continue;
            };
            file.next += 1;
            self.count_produced(1, token.span)?;
            match token.kind {
                TokenKind::Comment => self.keep_comment(token)?,
                TokenKind::Punctuator if token.starts_line && token.is("#") => self.directive()?,
                _ => return require_readable(&token).map(|()| Some(token)),
            }
        }
        Ok(None)
    }

    /// The host's compiler takes a false backslash for a real one, and would join the next line to the comment.
    fn require_same_line_end(&self, comment: &Token) -> Result<()> {
        let is_cut =
            comment.text.ends_with(kport_text::FALSE_BACKSLASH) && kport_text::is_unreadable(&comment.text);
        let next_line =
            || self.unit.sources.file(comment.span.file).text[comment.span.end as usize..].lines().nth(1);
        let is_code = |line: &str| !line.trim().is_empty() && !line.trim().starts_with("//");
        match is_cut && self.config.is_building() && next_line().is_some_and(is_code) {
            true => Err(Diagnostic::refusal(
                comment.span,
                "this comment is not UTF-8, and its last byte would hide the next line from the host's compiler",
                kport_text::SAVE_AS_UTF8,
            )),
            false => Ok(()),
        }
    }

    fn keep_comment(&mut self, token: Token) -> Result<()> {
        if !self.unit.sources.file(token.span.file).builtin {
            self.unit.comments.push(Comment {
                before: self.unit.next_at(),
                text: token.text,
                span: token.span,
                trailing: !token.starts_line,
                blank_line_before: token.blank_line_before,
            });
        }
        self.require_same_line_end(&token)
    }
}

/// A literal is refused only when device code uses it, since the host compiler keeps its bytes.
fn require_readable(token: &Token) -> Result<()> {
    match token.kind == TokenKind::Stray && kport_text::is_unreadable(&token.text) {
        true => Err(Diagnostic::not_utf8(token.span)),
        false => Ok(()),
    }
}

fn is_spec(comment: &Comment) -> bool {
    kport_text::SpecComment::find(&comment.text).is_some_and(|spec| spec.start == 0)
}

fn alternative_spelling(word: &str) -> Option<&'static str> {
    Some(match word {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "xor" => "^",
        "bitand" => "&",
        "bitor" => "|",
        "compl" => "~",
        _ => return None,
    })
}

fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.space_before && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}
