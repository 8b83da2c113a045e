//! Source files and positions in them.

use std::path::{Path, PathBuf};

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
    line_ends: Vec<u32>,
}

#[derive(Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, path: PathBuf, text: &str, builtin: bool) -> FileId {
        let text = text.to_owned();
        let line_ends = text.match_indices('\n').map(|(at, _)| at as u32).collect();
        self.files.push(SourceFile { path, text, builtin, line_ends });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn user_paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter(|file| !file.builtin).map(|file| file.path.as_path())
    }

    /// Whether the text is anywhere in the user's files.
    pub fn mention(&self, text: &str) -> bool {
        self.files.iter().any(|file| !file.builtin && file.text.contains(text))
    }

    /// The line on which `span` starts, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.file(span.file).line_ends.partition_point(|&end| end < span.start) + 1
    }
}
