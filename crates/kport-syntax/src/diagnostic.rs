//! Errors and warnings, and how they are shown.

use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{At, Sources, Span, Token};

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// Lines longer than this are generated code; an excerpt of one helps nobody.
const MAX_EXCERPT_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Token(At),
    Span(Span),
    Nowhere,
}

impl From<At> for Origin {
    fn from(at: At) -> Self {
        Origin::Token(at)
    }
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Origin::Span(span)
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub origin: Origin,
    pub help: Option<String>,
    /// Shared, since each level of a failed recursion keeps a copy of the error.
    pub notes: Vec<(Arc<str>, Origin)>,
    /// A limit of kport's rather than ill-formed C++, so overload resolution must not hide it.
    pub fatal: bool,
    /// The code may be well-formed with a name that kport lacks, so this is no failed substitution.
    pub doubtful: bool,
}

impl Diagnostic {
    pub fn new(origin: impl Into<Origin>, message: impl Into<String>) -> Box<Self> {
        Box::new(Self {
            message: message.into(),
            origin: origin.into(),
            help: None,
            notes: Vec::new(),
            fatal: false,
            doubtful: false,
        })
    }

    /// Valid code that kport does not translate.
    pub fn refusal(
        origin: impl Into<Origin>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Box<Self> {
        let mut diagnostic = Self::new(origin, message).help(help);
        diagnostic.fatal = true;
        diagnostic
    }

    /// Code that holds bytes of another encoding.
    pub fn not_utf8(origin: impl Into<Origin>) -> Box<Self> {
        Self::refusal(origin, "this text is not UTF-8", kport_text::SAVE_AS_UTF8)
    }

    pub fn doubtful(mut self: Box<Self>) -> Box<Self> {
        self.doubtful = true;
        self
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub fn note(mut self: Box<Self>, origin: impl Into<Origin>, message: impl Into<String>) -> Box<Self> {
        self.notes.push((message.into().into(), origin.into()));
        self
    }

    /// Renders the diagnostic with source excerpts, as rustc does.
    pub fn render(&self, warning: bool, sources: &Sources, tokens: &[Token]) -> String {
        let in_user_code = |origin: Origin| {
            let span = match origin {
                Origin::Token(at) => tokens.get(at.index()).map(|token| token.span),
                Origin::Span(span) => Some(span),
                Origin::Nowhere => None,
            };
            span.filter(|span| !sources.file(span.file).builtin)
        };
        let mut notes: Vec<_> =
            self.notes.iter().filter_map(|(text, origin)| Some((&**text, in_user_code(*origin)?))).collect();
        // A fault inside a built-in header is shown where the user's code entered it.
        let primary = in_user_code(self.origin).or_else(|| (!notes.is_empty()).then(|| notes.remove(0).1));
        if notes.len() > 4 {
            notes.drain(2..notes.len() - 2);
        }

        let level = if warning { Level::WARNING } else { Level::ERROR };
        let mut main = with_excerpt(Group::with_title(level.primary_title(&self.message)), sources, primary);
        if let Some(help) = &self.help {
            main = main.element(Level::HELP.message(help));
        }
        let mut groups = vec![main];
        for (text, span) in notes {
            groups.push(with_excerpt(
                Group::with_title(Level::NOTE.secondary_title(text)),
                sources,
                Some(span),
            ));
        }
        Renderer::plain().render(&groups)
    }
}

fn with_excerpt<'a>(group: Group<'a>, sources: &'a Sources, span: Option<Span>) -> Group<'a> {
    let Some(span) = span else { return group };
    let file = sources.file(span.file);
    let path = file.path.to_string_lossy();
    let start = span.start as usize;
    let line_start = file.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = file.text[start..].find('\n').map_or(file.text.len(), |length| start + length);
    if line_end - line_start > MAX_EXCERPT_BYTES {
        return group.element(annotate_snippets::Origin::path(path).line(sources.line(span)));
    }
    let marked = start - line_start..(span.end as usize).clamp(start, line_end) - line_start;
    let snippet = Snippet::source(&file.text[line_start..line_end]).line_start(sources.line(span)).path(path);
    group.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
}
