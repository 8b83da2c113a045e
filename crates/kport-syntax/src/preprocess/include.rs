//! Finding and opening included files.

use std::path::{Path, PathBuf};

use super::compiler::{Folder, Reply};
use super::{Host, Preprocessor, spell};
use crate::{Diagnostic, Result, Span, Token, TokenKind};

const MAX_INCLUDE_DEPTH: usize = 200;

/// A header that the search found on disk.
struct Found {
    path: PathBuf,
    /// Its folder's index in the search path. It has none if it lies beside its includer.
    folder: Option<usize>,
}

/// The folders of `-I` that the compiler was not told of, and then the compiler's own list.
pub(super) fn search_path(include_dirs: &[PathBuf], reply: Option<&Reply>) -> Vec<Folder> {
    let mut listed = reply.map(|reply| reply.folders.clone()).unwrap_or_default();
    let mut unlisted = Vec::new();
    for path in include_dirs {
        let real = path.canonicalize().ok();
        match listed
            .iter_mut()
            .find(|folder| !folder.is_for_quotes && folder.path.canonicalize().ok() == real)
        {
            // Naming one of the system's folders asks for its headers to be read.
            Some(folder) => folder.is_system = folder.is_toolkit,
            None => unlisted.push(Folder { path: path.clone(), ..Folder::default() }),
        }
    }
    [unlisted, listed].concat()
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Token, line: &[Token]) -> Result<()> {
        let span =
            Span { end: line.last().map_or(directive.span.end, |last| last.span.end), ..directive.span };
        let (name, quoted) = self.header_name(span, line)?;
        if self.files.len() >= MAX_INCLUDE_DEPTH {
            return Err(Diagnostic::refusal(
                span,
                format!("includes nest deeper than {MAX_INCLUDE_DEPTH} files"),
                "a header probably includes itself; give it `#pragma once`",
            ));
        }
        let builtin = self.builtin_header(&name);
        if let Some(text) = builtin.filter(|_| self.unit.sources.file(span.file).builtin) {
            return self.open_builtin(text, span);
        }
        let is_next = directive.is("include_next");
        let found = self.find_header(&name, quoted, is_next, span);
        let is_system =
            found.as_ref().and_then(|found| found.folder).is_some_and(|index| self.folders[index].is_system);
        // Built-in headers come before -I, which often names the CUDA toolkit.
        let is_read = |found: &Found| found.folder.is_none() || builtin.is_none() && !is_system;
        let found = match found {
            Some(found) if is_read(&found) => return self.open_from_disk(found, span),
            other => other,
        };
        // Device code uses nothing of the C++ library that is not built in.
        let missing = &mut self.unit.missing_headers;
        if builtin.is_none() && name.contains(['.', '/']) && missing.len() < 1000 && !missing.contains(&name)
        {
            missing.push(name.clone());
        }
        // The file that is opened last is read first, so a built-in header's macros replace the system's.
        builtin.map_or(Ok(()), |text| self.open_builtin(text, span))?;
        // NVIDIA's headers bring in the integers' limits, all but those that nvcc always includes.
        if found.is_none() && is_nvidias_header(&name) && !name.starts_with("cuda_runtime") {
            self.include_system_macros("<stdint.h>".into())?;
        }
        match found {
            Some(_) if !is_system => Ok(()),
            Some(found) if is_next => self.include_system_macros(format!("\"{}\"", found.path.display())),
            None if builtin.is_none() => self.skip_missing(&name, quoted, span),
            _ => self.include_system_macros(format!("<{name}>")),
        }
    }

    fn skip_missing(&mut self, name: &str, quoted: bool, span: Span) -> Result<()> {
        if quoted && !is_nvidias_header(name) && !is_usual_system_header(name) {
            self.system.has_question = true;
            let beside = self.unit.sources.file(span.file).path.parent();
            let mut folders = beside.into_iter().chain(self.config.include_dirs.iter().map(PathBuf::as_path));
            let help = match folders.find_map(|folder| in_another_case(folder, name)) {
                Some(found) => format!("did you mean `{found}`? Here the case of a name matters"),
                None => "name its folder with -I".into(),
            };
            return Err(Diagnostic::new(span, format!("cannot find `{name}`")).help(help));
        }
        let unread = if is_nvidias_header(name) {
            &mut self.system.unread_nvidia_header
        } else {
            &mut self.system.unread_header
        };
        unread.get_or_insert_with(|| format!("<{name}>"));
        self.include_system_macros(format!("<{name}>"))
    }

    fn builtin_header(&self, name: &str) -> Option<&'static str> {
        self.config.builtin_header.and_then(|find| find(name))
    }

    fn open_builtin(&mut self, text: &'static str, span: Span) -> Result<()> {
        // Several names may stand for one built-in header.
        let key = PathBuf::from(format!("<built-in {:p}>", text.as_ptr()));
        if !self.loaded.contains_key(&key) {
            self.load(key.clone(), key.clone(), text, true)?;
            self.built_in_headers.insert(self.loaded[&key].0);
        }
        self.open_loaded(&key, None, span)
    }

    fn open_from_disk(&mut self, Found { path, folder }: Found, span: Span) -> Result<()> {
        let key = path.canonicalize().unwrap_or_else(|_| path.clone());
        if !self.loaded.contains_key(&key) {
            let read = if self.config.is_building() {
                kport_text::read_narrow_source
            } else {
                kport_text::read_source
            };
            let text = read(&path).map_err(|cause| {
                let mut error = Diagnostic::new(span, format!("cannot read {}: {cause}", path.display()));
                error.fatal = true;
                error
            })?;
            self.load(key.clone(), path, &text, false)?;
        }
        self.open_loaded(&key, folder, span)
    }

    fn load(&mut self, key: PathBuf, path: PathBuf, text: &str, builtin: bool) -> Result<()> {
        let id = self.unit.sources.add(path, text, builtin);
        let tokens = self.tokens_of(id)?;
        self.loaded.insert(key, (id, tokens));
        Ok(())
    }

    fn open_loaded(&mut self, key: &Path, folder: Option<usize>, span: Span) -> Result<()> {
        let (id, tokens) = self.loaded[key].clone();
        if !self.once.contains(&id) {
            // Skipping a guarded header is cheap.
            self.count_produced(tokens.len() / 32, span)?;
            self.open(tokens, folder);
        }
        Ok(())
    }

    pub(super) fn has_header(&mut self, test: Token, operand: &[Token]) -> Result<bool> {
        let (name, quoted) = self.header_name(test.span, operand)?;
        let is_built_in = !self.config.is_building() && self.builtin_header(&name).is_some();
        if is_built_in || self.find_header(&name, quoted, test.is("__has_include_next"), test.span).is_some()
        {
            return Ok(true);
        }
        self.system.has_question = true;
        if self.system.reply.is_none() && !quoted && matches!(self.config.host, Host::Alone { .. }) {
            let message = format!("only the host's compiler knows whether it has <{name}>");
            self.doubt(test.span, message, "install a C++ compiler (g++), or name the folder with -I".into());
        }
        Ok(false)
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

    fn find_header(&self, name: &str, quoted: bool, is_next: bool, span: Span) -> Option<Found> {
        let includer = &self.unit.sources.file(span.file).path;
        let in_folder = |folder: &Path| Some(folder.join(name)).filter(|path| path.is_file());
        let beside = includer.parent().filter(|_| quoted && !is_next);
        if let Some(path) =
            beside.or(Path::new(name).is_absolute().then_some(Path::new(""))).and_then(in_folder)
        {
            return Some(Found { path, folder: None });
        }
        let own_folder = self.files.last().and_then(|file| file.folder).filter(|_| is_next);
        let searched = self.folders.iter().enumerate().skip(own_folder.map_or(0, |index| index + 1));
        searched.filter(|(_, folder)| quoted || !folder.is_for_quotes).find_map(|(index, folder)| {
            let path = in_folder(&folder.path).filter(|path| path != includer)?;
            Some(Found { path, folder: Some(index) })
        })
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

fn is_nvidias_header(name: &str) -> bool {
    const PREFIXES: [&str; 12] = [
        "thrust/", "cub/", "cuda", "cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nvtx",
        "nvTools", "sm_",
    ];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && (name.contains('/') || !name.ends_with(".cuh"))
}

/// People write `#include "mpi.h"` too. If such a header is missing, it is skipped as its `<>` form would be.
fn is_usual_system_header(name: &str) -> bool {
    const NAMES: [&str; 8] =
        ["unistd.h", "omp.h", "mpi.h", "pthread.h", "iostream", "vector", "string", "malloc.h"];
    NAMES.contains(&name) || name.starts_with("sys/") || name.starts_with("GL/")
}
