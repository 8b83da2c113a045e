//! The project's own headers. They are read once, hashed, and written into each variant, so that a
//! variant's source is all that a compiler sees.

use super::lex::{self, Kind, Token};
use crate::error::{Error, Result};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const MAX_DEPTH: usize = 200;
const MAX_INLINED_BYTES: usize = 64 << 20;

pub struct Header {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Default)]
pub struct Headers {
    directories: Vec<PathBuf>,
    headers: Vec<Header>,
    /// Indices into `headers`, by each path under which one was found.
    found: HashMap<PathBuf, usize>,
}

impl Headers {
    pub fn new(directories: &[PathBuf]) -> Self {
        Self { directories: directories.into(), ..Self::default() }
    }

    /// Reads all that `text` might include, under any `#if`. `read` gives a file under its
    /// canonical path. One that is absent is left for the compiler to report, if it is needed.
    pub fn scan(
        &mut self,
        path: &Path,
        text: &str,
        read: &mut dyn FnMut(&Path) -> Result<Option<Header>>,
    ) -> Result<()> {
        let mut pending = vec![(path.to_owned(), text.to_owned())];
        while let Some((path, text)) = pending.pop() {
            for directive in lex::tokens(&text) {
                for candidate in self.candidates(&directive, &path) {
                    if self.found.contains_key(&candidate) {
                        break;
                    }
                    let Some(header) = read(&candidate)? else { continue };
                    let known = self.headers.iter().position(|known| known.path == header.path);
                    self.found.insert(candidate, known.unwrap_or(self.headers.len()));
                    if known.is_none() {
                        pending.push((header.path.clone(), header.text.clone()));
                        self.headers.push(header);
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.headers.iter().map(|header| header.text.as_str())
    }

    fn candidates(&self, directive: &Token, includer: &Path) -> Vec<PathBuf> {
        let Some((name, is_quoted)) = included_name(directive) else { return Vec::new() };
        let beside = includer.parent().filter(|_| is_quoted);
        let directories = beside.into_iter().chain(self.directories.iter().map(PathBuf::as_path));
        directories.map(|directory| directory.join(name.replace('\\', "/"))).collect()
    }

    /// `text` with the headers in place of their `#include` lines, and `#line` marks for the log.
    pub fn inline(&self, path: &Path, text: &str) -> Result<String> {
        let body = text.trim_start_matches('\n');
        let mut output = String::new();
        self.write(&mut output, path, body, 1 + text.len() - body.len(), &mut Vec::new())?;
        Ok(output)
    }

    fn write(
        &self,
        output: &mut String,
        path: &Path,
        text: &str,
        first_line: usize,
        open: &mut Vec<usize>,
    ) -> Result<()> {
        if open.len() > MAX_DEPTH || output.len() > MAX_INLINED_BYTES {
            let why = format!("{} is included past the limit of 200 levels or 64 MiB", path.display());
            return Err(Error::new(why));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().replace(['"', '\\', '\n'], "_");
        *output += &format!("#line {first_line} \"{name}\"\n");
        let (mut copied, mut line) = (0, first_line);
        for directive in lex::tokens(text).filter(|token| token.kind == Kind::Directive) {
            let header =
                self.candidates(&directive, path).iter().find_map(|path| self.found.get(path)).copied();
            if header.is_none() && !is_pragma_once(&directive) {
                continue;
            }
            *output += &text[copied..directive.start];
            line += text[copied..directive.end()].matches('\n').count();
            copied = directive.end();
            // A header that includes itself, however indirectly, has a guard or does not compile.
            if let Some(index) = header.filter(|index| !open.contains(index)) {
                self.write_header(output, index, open)?;
                *output += &format!("\n#line {} \"{name}\"", line + 1);
            }
        }
        *output += &text[copied..];
        Ok(())
    }

    fn write_header(&self, output: &mut String, index: usize, open: &mut Vec<usize>) -> Result<()> {
        let Header { path, text } = &self.headers[index];
        let is_once = lex::tokens(text).any(|token| is_pragma_once(&token));
        if is_once {
            *output += &format!("#ifndef KTUNE_ONCE_{index}\n#define KTUNE_ONCE_{index}\n");
        }
        open.push(index);
        self.write(output, path, text, 1, open)?;
        open.pop();
        *output += if is_once { "\n\n#endif" } else { "\n" };
        Ok(())
    }
}

/// The name in an `#include`, and whether it is in quotes.
pub fn included_name<'a>(directive: &Token<'a>) -> Option<(&'a str, bool)> {
    let mut tokens = (directive.kind == Kind::Directive).then(|| lex::directive_tokens(directive))?;
    tokens.next().filter(|keyword| keyword.text == "include")?;
    let target = &directive.text[tokens.next()?.start - directive.start..];
    let name = target.strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
    Some((name, target.starts_with('"')))
}

fn is_pragma_once(token: &Token) -> bool {
    token.kind == Kind::Directive && lex::directive_tokens(token).map(|word| word.text).eq(["pragma", "once"])
}
