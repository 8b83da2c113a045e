//! C's tokens with their offsets. Comments are skipped, and a directive is one token.

pub use kport_text::is_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Quoted,
    Punctuation,
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// Compilers allow these between a backslash and the line's end.
const BLANKS: [char; 3] = [' ', '\t', '\u{c}'];
const OPERATORS: &[&str] = &["...", "##", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->"];

pub fn tokens(text: &str) -> Lexer<'_> {
    Lexer { text, at: 0, at_line_start: true, has_comments: true }
}

/// The tokens after a directive's `#`, with offsets into the same text as the directive's.
pub fn directive_tokens<'a>(directive: &Token<'a>) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let base = directive.start;
    let lexer = Lexer { text: directive.text, at: 1, at_line_start: false, has_comments: true };
    lexer.map(move |token| Token { start: token.start + base, ..token })
}

/// For the spec's expressions, where `//` divides.
pub fn expression_tokens(text: &str) -> Lexer<'_> {
    Lexer { text, at: 0, at_line_start: false, has_comments: false }
}

/// The offset of the first bytes that were not UTF-8, outside comments and literals.
pub fn first_unreadable(text: &str) -> Option<usize> {
    let is_unreadable = |token: &Token| token.kind != Kind::Quoted && kport_text::is_unreadable(token.text);
    let found = tokens(text).filter(is_unreadable).find_map(|token| match token.kind {
        Kind::Directive => directive_tokens(&token).find(is_unreadable),
        _ => Some(token),
    });
    found.map(|token| token.start)
}

/// The index of the bracket that closes the one at `open`.
pub fn closing<'a>(tokens: impl IntoIterator<Item = &'a str>, open: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, token) in tokens.into_iter().enumerate().skip(open) {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth <= 1 => return Some(index),
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    None
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    at_line_start: bool,
    has_comments: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips spaces and comments, up to a line's end if `within_line`.
    fn skip_blanks(&mut self, within_line: bool) {
        while let Some(c) = self.rest().chars().next() {
            let rest = self.rest();
            self.at += match c {
                '\n' if within_line => return,
                '\n' => {
                    self.at_line_start = self.has_comments;
                    1
                }
                '\\' if rest[1..].trim_start_matches(BLANKS).starts_with('\n') => {
                    rest.find('\n').unwrap_or(0) + 1
                }
                '/' if self.has_comments && rest.starts_with("/*") => {
                    rest[2..].find("*/").map_or(rest.len(), |end| end + 4)
                }
                '/' if self.has_comments && rest.starts_with("//") => {
                    let mut ends = rest.match_indices('\n').map(|(end, _)| end);
                    ends.find(|&end| !rest[..end].trim_end_matches(BLANKS).ends_with('\\'))
                        .unwrap_or(rest.len())
                }
                c if c.is_whitespace() => c.len_utf8(),
                _ => return,
            };
        }
    }

    fn skip_token(&mut self) -> Option<Kind> {
        let rest = self.rest();
        let first = rest.chars().next()?;
        let until = |ends: fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let (kind, length) = match first {
            '0'..='9' => (Kind::Number, until(|c| !is_word(c) && c != '.' && c != '\'')),
            '"' | '\'' => (Kind::Quoted, quoted_length(rest)),
            c if is_word(c) => (Kind::Word, until(|c| !is_word(c))),
            _ => {
                let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
                (Kind::Punctuation, operator.map_or(first.len_utf8(), |operator| operator.len()))
            }
        };
        self.at += length;
        Some(kind)
    }
}

/// An unclosed quote, as in `#error don't`, ends with its line.
fn quoted_length(text: &str) -> usize {
    let (quote, mut bytes) = (text.as_bytes()[0], text.bytes().enumerate().skip(1));
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'\n' => return at,
            _ if byte == quote => return at + 1,
            _ => {}
        }
    }
    text.len()
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks(false);
        let start = self.at;
        let is_directive = std::mem::take(&mut self.at_line_start) && self.rest().starts_with('#');
        let mut kind = self.skip_token()?;
        if is_directive {
            kind = Kind::Directive;
            self.skip_blanks(true);
            while !self.rest().starts_with('\n') && self.skip_token().is_some() {
                self.skip_blanks(true);
            }
        }
        Some(Token { kind, text: &self.text[start..self.at], start })
    }
}
