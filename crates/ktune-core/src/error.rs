//! Errors in the user's files, shown with their line.

use std::{fmt, sync::Arc};

pub(crate) use kport_text::did_you_mean;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    place: Option<Place>,
    help: Option<String>,
}

/// A line of a file.
#[derive(Clone)]
pub struct Place {
    file: Arc<str>,
    line: usize,
    text: Arc<str>,
}

impl Place {
    /// `line` counts from 1.
    pub(crate) fn new(file: &str, contents: &str, line: usize) -> Self {
        let text = contents.lines().nth(line.saturating_sub(1)).unwrap_or("");
        Self { file: file.into(), line, text: text.chars().take(200).collect::<String>().into() }
    }

    pub(crate) fn at_offset(file: &str, contents: &str, offset: usize) -> Self {
        let before = &contents.as_bytes()[..offset.min(contents.len())];
        Self::new(file, contents, 1 + before.iter().filter(|&&byte| byte == b'\n').count())
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error { place: Some(self.clone()), ..Error::new(message) }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let width = self.place.as_ref().map_or(1, |place| place.line.to_string().len());
        if let Some(Place { file, line, text }) = &self.place {
            write!(f, "\n{0:width$}--> {file}:{line}\n{0:width$} |\n{line} | {text}", "")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n{:width$} = help: {help}", ""))
    }
}

impl std::error::Error for Error {}
