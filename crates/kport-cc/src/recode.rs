//! Copies in UTF-8 of a source and its headers, for when the host compiler would misread one of them.
//!
//! GCC takes one `-finput-charset` for all files, the system's too. The copies lie under one folder as the
//! originals lie under the root, so that they find each other as those do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kport_syntax::{FileId, Token, TokenKind};
use kport_text::{MAX_SOURCE_BYTES, decode, has_hidden_backslash, read_bytes};

use crate::flags::Flags;
use crate::{Result, cannot, write};

pub struct Copies {
    root: PathBuf,
}

impl Copies {
    /// `None` if the compiler can read the originals.
    pub fn if_needed(source: &Path, flags: &Flags, root: PathBuf) -> Result<Option<Self>> {
        let mut files = BTreeMap::new();
        let mut pending: Vec<PathBuf> =
            flags.pre_includes.iter().map(PathBuf::from).chain([source.into()]).collect();
        let copies = Copies { root };
        while let Some(path) = pending.pop() {
            let Some(copy) = copies.of(&path).filter(|copy| path.is_file() && !files.contains_key(copy))
            else {
                continue;
            };
            // What cannot be read is the compiler's to report, if it is needed.
            let Ok(bytes) = read_bytes(&path, MAX_SOURCE_BYTES) else { continue };
            let text = decode(&bytes);
            for name in text.lines().filter_map(included_name) {
                let folders =
                    path.parent().into_iter().chain(flags.include_dirs.iter().map(PathBuf::as_path));
                pending.extend(folders.map(|folder| folder.join(name)));
            }
            let is_recoded = is_misread(&bytes, &text);
            files.insert(copy, (path, is_recoded, if is_recoded { text.into() } else { bytes }));
        }
        if !files.values().any(|(_, is_recoded, _)| *is_recoded) {
            return Ok(None);
        }
        for (copy, (path, _, bytes)) in files {
            let folder = copy.with_file_name("");
            std::fs::create_dir_all(&folder).map_err(cannot("write to", &folder))?;
            let name = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
            let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            write(&copy, [format!("#line 1 \"{name}\"\n").as_bytes(), bytes].concat())?;
        }
        Ok(Some(copies))
    }

    /// Where the copy of a file or a folder is, if it has one.
    pub fn of(&self, path: &Path) -> Option<PathBuf> {
        let real = match path.is_dir() {
            true => path.canonicalize().ok()?,
            false => Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?),
        };
        Some(self.root.join(real.strip_prefix(real.ancestors().last()?).ok()?))
    }

    /// A makefile's rules with the originals in place of the copies.
    pub fn originals_in(&self, rules: &[u8]) -> Vec<u8> {
        let root = self.root.to_string_lossy().replace(' ', "\\ ");
        String::from_utf8_lossy(rules).replace(&root, "").into()
    }
}

/// Other files stay as they are, so that their string literals keep their bytes.
fn is_misread(bytes: &[u8], text: &str) -> bool {
    let is_wide = bytes.contains(&0) && !text.contains('\0');
    let is_foreign_name = |token: &Token| token.kind == TokenKind::Identifier && !token.text.is_ascii();
    let has_foreign_name =
        || kport_syntax::lex(text, FileId::default()).is_ok_and(|tokens| tokens.iter().any(is_foreign_name));
    is_wide || has_hidden_backslash(bytes) || str::from_utf8(bytes).is_err() && has_foreign_name()
}

fn included_name(line: &str) -> Option<&str> {
    let operand = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    operand.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}
