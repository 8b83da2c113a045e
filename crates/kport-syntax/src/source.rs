//! Source files and positions in them.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

/// A byte range in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// One of kport's own headers.
    pub builtin: bool,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, path: PathBuf, text: &str, builtin: bool) -> FileId {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text =
            if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() };
        self.files.push(SourceFile { path, text, builtin });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn user_paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|file| !file.builtin).map(|file| file.path.as_path())
    }

    /// The line on which `span` starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        let before = &self.file(span.file).text.as_bytes()[..span.start as usize];
        before.iter().filter(|&&byte| byte == b'\n').count() + 1
    }
}

/// Reads a source file as editors save them: UTF-8, UTF-16 with a byte order mark, or a legacy code page.
pub fn read_source(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("the file is larger than the limit of 64 MiB; split it"));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if !malformed {
        return Ok(text.into_owned());
    }
    // A Shift-JIS character may end in the byte of a backslash, which would join the next line to a comment.
    let japanese = encoding_rs::SHIFT_JIS.decode_without_bom_handling_and_without_replacement(&bytes);
    let has_kana = |text: &str| text.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
    Ok(match japanese {
        Some(text) if has_kana(&text) || bytes.iter().any(|byte| (0x81..0x91).contains(byte)) => {
            text.into_owned()
        }
        _ => encoding_rs::WINDOWS_1252.decode(&bytes).0.into_owned(),
    })
}
