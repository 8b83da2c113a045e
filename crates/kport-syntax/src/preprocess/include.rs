//! Finding and opening included files.

use std::path::{Path, PathBuf};

use super::{OpenFile, Preprocessor, spell};
use crate::{Diagnostic, Result, Span, Token, TokenKind, literal, read_source};

const MAX_INCLUDE_DEPTH: usize = 200;

/// A macro with a string for each folder that the host compiler searches, if there is one.
pub const SYSTEM_FOLDERS: &str = "__KP_SYSTEM_FOLDERS";

/// What nvcc would find, when there is no host compiler to ask.
const USUAL_FOLDERS: [&str; 3] = ["/usr/local/include", "/usr/include", "/usr/include/x86_64-linux-gnu"];
const STANDARD_HEADERS: &str = "any atomic bitset cctype cerrno cfenv charconv chrono clocale complex condition_variable \
    csetjmp csignal cstdarg cwchar deque exception execution filesystem forward_list fstream future initializer_list \
    iomanip ios iosfwd iostream istream iterator list locale map memory memory_resource mutex numeric optional ostream \
    queue random ratio regex set shared_mutex sstream stack stdarg.h stdexcept streambuf string string_view sys/time.h \
    sys/types.h system_error thread tuple typeindex typeinfo unistd.h unordered_map unordered_set valarray variant \
    vector version";

enum Header {
    Builtin(&'static str),
    OnDisk(PathBuf),
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Token, line: &[Token]) -> Result<()> {
        let span =
            Span { end: line.last().map_or(directive.span.end, |last| last.span.end), ..directive.span };
        let (name, quoted) = self.header_name(span, line)?;
        let (key, header) = match self.find_header(&name, quoted && directive.is("include"), span) {
            Some(Header::OnDisk(path)) => {
                (path.canonicalize().unwrap_or_else(|_| path.clone()), Header::OnDisk(path))
            }
            // Several names may stand for one built-in header.
            Some(Header::Builtin(text)) => {
                (PathBuf::from(format!("<built-in {:p}>", text)), Header::Builtin(text))
            }
            None if quoted && !is_system_header(&name) && !self.unit.has_unseen_headers => {
                let beside = self.unit.sources.file(span.file).path.parent();
                let mut folders =
                    beside.into_iter().chain(self.config.include_dirs.iter().map(PathBuf::as_path));
                let help = match folders.find_map(|folder| in_another_case(folder, &name)) {
                    Some(found) => format!("did you mean `{found}`? Here the case of a name matters"),
                    None => "name its folder with -I".into(),
                };
                return Err(Diagnostic::new(span, format!("cannot find `{name}`")).help(help));
            }
            None => {
                // Device code uses nothing of the C++ library that is not built in.
                let missing = &self.unit.missing_headers;
                if name.contains(['.', '/']) && missing.len() < 1000 && !missing.contains(&name) {
                    self.unit.missing_headers.push(name);
                }
                return Ok(());
            }
        };
        if self.files.len() >= MAX_INCLUDE_DEPTH {
            return Err(Diagnostic::new(
                span,
                format!("includes nest deeper than {MAX_INCLUDE_DEPTH} files"),
            )
            .help("a header probably includes itself; give it `#pragma once`"));
        }
        if !self.loaded.contains_key(&key) {
            let id = match header {
                Header::Builtin(text) => self.unit.sources.add(key.clone(), text, true),
                Header::OnDisk(path) => {
                    let unreadable =
                        |error| Diagnostic::new(span, format!("cannot read {}: {error}", path.display()));
                    let text = read_source(&path).map_err(unreadable)?;
                    self.unit.sources.add(path, &text, false)
                }
            };
            let tokens = self.tokens_of(id)?;
            self.loaded.insert(key.clone(), (id, tokens));
        }
        let (id, tokens) = self.loaded[&key].clone();
        if !self.once.contains(&id) {
            // Skipping a guarded header is cheap.
            self.count_produced(tokens.len() / 32, span)?;
            self.files.push(OpenFile { tokens, next: 0, conditionals: Vec::new() });
        }
        Ok(())
    }

    pub(super) fn has_header(&mut self, span: Span, operand: &[Token]) -> Result<bool> {
        let (name, quoted) = self.header_name(span, operand)?;
        let found = self.find_header(&name, quoted, span);
        let is_in = |folder: &str| Path::new(folder).join(&name).is_file();
        // Device code must get the answer that host code got, though it reads none of the system's headers.
        Ok(match self.defined.get(&SYSTEM_FOLDERS.into()) {
            Some(id) => {
                let mut folders =
                    self.unit.macros[id.0 as usize].body.iter().map(|token| literal::unescape(&token.text));
                matches!(found, Some(Header::OnDisk(_)))
                    || folders.any(|folder| is_in(&String::from_utf8_lossy(&folder)))
                    || self.config.include_dirs.iter().any(|folder| folder.join(&name).is_file())
            }
            None => {
                found.is_some()
                    || !self.unit.is_opencl
                        && (STANDARD_HEADERS.split_whitespace().any(|known| known == name)
                            || USUAL_FOLDERS.into_iter().any(is_in))
            }
        })
    }

    /// The name in `"name"` or `<name>`, and whether it was quoted.
    fn header_name(&mut self, span: Span, line: &[Token]) -> Result<(String, bool)> {
        // Looking for a file takes as long as this many tokens.
        self.count_produced(64, span)?;
        let line = if line.first().is_some_and(Token::is_identifier) {
            self.expand_all(line.to_vec())?
        } else {
            line.to_vec()
        };
        match line.as_slice() {
            [name, ..] if name.kind == TokenKind::String => {
                Ok((name.text.trim_matches('"').replace('\\', "/"), true))
            }
            [open, name @ .., close] if open.is("<") && close.is(">") => Ok((spell(name), false)),
            _ => Err(Diagnostic::new(span, "expected a file name, as \"name\" or <name>")),
        }
    }

    fn find_header(&self, name: &str, beside_includer: bool, span: Span) -> Option<Header> {
        let includer = self.unit.sources.file(span.file);
        let beside = includer.path.parent().filter(|_| beside_includer && !includer.builtin);
        let in_folder =
            |folder: &Path| Some(folder.join(name)).filter(|path| path.is_file() && *path != includer.path);
        let is_absolute = Path::new(name).is_absolute();
        let own = beside
            .or(is_absolute.then_some(Path::new("")))
            .map(|folder| folder.join(name))
            .filter(|path| path.is_file());
        // Built-in headers come before -I, which often names the CUDA toolkit.
        own.map(Header::OnDisk).or_else(|| (self.config.builtin_header)(name).map(Header::Builtin)).or_else(
            || self.config.include_dirs.iter().find_map(|folder| in_folder(folder)).map(Header::OnDisk),
        )
    }
}

/// The name as it is on disk, if Windows or macOS would have found the file.
fn in_another_case(folder: &Path, name: &str) -> Option<String> {
    let (mut path, mut parts) = (Path::new(".").join(folder), Vec::new());
    for part in name.split('/') {
        let mut names =
            std::fs::read_dir(&path).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let part = if path.join(part).exists() {
            part.into()
        } else {
            names.find(|name| name.eq_ignore_ascii_case(part))?
        };
        path.push(&part);
        parts.push(part);
    }
    Some(parts.join("/")).filter(|found| found != name && path.is_file())
}

/// People write `#include "stdio.h"` too. Such a header is skipped as its `<>` form would be.
fn is_system_header(name: &str) -> bool {
    const PREFIXES: [&str; 12] = [
        "sys/", "thrust/", "cub/", "cuda", "cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn",
        "nvtx", "GL/",
    ];
    const NAMES: [&str; 9] =
        ["unistd.h", "time.h", "omp.h", "mpi.h", "pthread.h", "iostream", "vector", "string", "malloc.h"];
    NAMES.contains(&name) || PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with(".cuh")
}
