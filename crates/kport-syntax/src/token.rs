//! Tokens.

use serde::{Deserialize, Serialize};

use crate::{Span, Symbol};

/// A position in the preprocessed token stream. Positions order declarations and locate diagnostics.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct At(pub u32);

impl At {
    pub const END: At = At(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    Comment,
    /// `#pragma unroll`; the count follows in parentheses, which may be empty.
    Unroll,
    /// A stray character or an unterminated quote: an error only if the parser reaches it.
    Stray,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Symbol,
    /// For a token out of a macro's body, where the macro was used.
    pub span: Span,
    pub starts_line: bool,
    pub space_before: bool,
    pub blank_line_before: bool,
    /// The first half of a `>>` or `>>=`, which is split so that it can close template arguments.
    pub joined: bool,
    /// Met inside its own macro's expansion, and so never expanded again.
    pub painted: bool,
    /// The constant macro whose expansion starts here, as an index into `Unit::expansions`.
    pub expansion: Option<u32>,
}

impl Token {
    pub fn new(kind: TokenKind, text: &str, span: Span) -> Self {
        Token {
            kind,
            text: text.into(),
            span,
            starts_line: false,
            space_before: false,
            blank_line_before: false,
            joined: false,
            painted: false,
            expansion: None,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text.as_str() == text
    }

    pub fn is_identifier(&self) -> bool {
        self.kind == TokenKind::Identifier
    }
}
