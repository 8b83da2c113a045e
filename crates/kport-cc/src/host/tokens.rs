//! The preprocessor's output as tokens, with edits that leave its lines as they are.

use std::collections::HashMap;
use std::ops::Range;

use kport_syntax::{FileId, Token, TokenKind};

use crate::{Error, Result};

pub struct Tokens {
    /// What is not edited is copied from here, so that string literals in any encoding survive.
    bytes: Vec<u8>,
    /// Without directives, and with `>>` as two.
    tokens: Vec<Token>,
    /// Each line marker: its offset in the text, its line and its file.
    markers: Vec<(usize, usize, String)>,
    /// The other directives.
    directives: Vec<Range<usize>>,
    removed: Vec<bool>,
    replaced: HashMap<usize, String>,
}

impl Tokens {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        // Each byte that is not UTF-8 becomes one question mark, which keeps the offsets.
        let text: String =
            bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"???"[..chunk.invalid().len()]]).collect();
        let mut lexed =
            kport_syntax::lex(&text, FileId::default()).map_err(|error| Error::Input(error.message))?;
        // GCC writes `é` as `\U000000e9`, which must go back as it came.
        for token in lexed.iter_mut().filter(|token| token.is_identifier() && !token.text.is_ascii()) {
            token.text = text[token.span.start as usize..token.span.end as usize].into();
        }
        let (mut tokens, mut markers, mut directives) =
            (Vec::with_capacity(lexed.len()), Vec::new(), Vec::new());
        for line in lexed.chunk_by(|_, next| !next.starts_line) {
            let span = line[0].span.start as usize..line[line.len() - 1].span.end as usize;
            match line {
                [hash, number, file, ..] if hash.is("#") && number.kind == TokenKind::Number => {
                    let name =
                        String::from_utf8_lossy(&kport_syntax::literal::unescape(&file.text)).into_owned();
                    markers.push((span.end, number.text.parse().unwrap_or(0), name));
                }
                [hash, ..] if hash.is("#") => directives.push(span),
                _ => line.iter().for_each(|&token| push_split(&mut tokens, token)),
            }
        }
        let removed = vec![false; tokens.len()];
        Ok(Tokens { bytes: bytes.into(), tokens, markers, directives, removed, replaced: HashMap::new() })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past either end.
    pub fn text(&self, at: usize) -> &'static str {
        self.tokens.get(at).map_or("", |token| token.text.as_str())
    }

    /// An identifier as the user wrote it.
    pub fn name(&self, at: usize) -> String {
        let lexed = kport_syntax::lex(self.text(at), FileId::default());
        lexed.iter().flatten().map(|token| token.text.as_str()).collect()
    }

    pub fn before(&self, at: usize) -> &'static str {
        self.text(at.wrapping_sub(1))
    }

    pub fn kind(&self, at: usize) -> TokenKind {
        self.tokens.get(at).map_or(TokenKind::End, |token| token.kind)
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.kind(at) == TokenKind::Identifier
    }

    pub fn has(&self, mut range: Range<usize>, word: &str) -> bool {
        range.any(|at| self.text(at) == word)
    }

    /// The tokens on one line.
    pub fn spell(&self, range: Range<usize>) -> String {
        range.flat_map(|at| [if self.tokens[at].space_before { " " } else { "" }, self.text(at)]).collect()
    }

    /// `file:line`
    pub fn place(&self, at: usize) -> String {
        let offset = self.tokens.get(at).map_or(self.bytes.len(), |token| token.span.start as usize);
        let marker = self.markers[..self.markers.partition_point(|(start, ..)| *start <= offset)].last();
        marker.map_or_else(String::new, |(start, line, file)| {
            format!(
                "{file}:{}",
                line + self.bytes[*start..offset].iter().filter(|&&byte| byte == b'\n').count() - 1
            )
        })
    }

    /// The position after the bracket that closes the one at `open`. Angle brackets count only when it is one.
    pub fn after_group(&self, open: usize) -> usize {
        let (mut at, is_angle) = (open + 1, self.text(open) == "<");
        let mut depth = 1;
        while depth > 0 && at < self.len() {
            match self.text(at) {
                "(" | "[" | "{" if is_angle => at = self.after_group(at) - 1,
                "(" | "[" | "{" => depth += 1,
                "<" if is_angle && self.is_word(at - 1) => depth += 1,
                ">" if is_angle => depth -= 1,
                // It was a comparison.
                ")" | "]" | "}" | ";" if is_angle => return open + 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        at
    }

    /// The position of the bracket that the one at `close` closes.
    pub fn start_of_group(&self, close: usize) -> usize {
        let (mut at, mut depth, is_angle) = (close, 1, self.text(close) == ">");
        while depth > 0 && at > 0 {
            at -= 1;
            match self.text(at) {
                ")" | "]" | "}" if is_angle => at = self.start_of_group(at),
                ")" | "]" | "}" => depth += 1,
                ">" if is_angle => depth += 1,
                "<" if is_angle => depth -= 1,
                "(" | "[" | "{" | ";" if is_angle => return close,
                "(" | "[" | "{" => depth -= 1,
                _ => {}
            }
        }
        at
    }

    /// The position after the token at `at`, or after the group that it opens.
    pub fn after(&self, at: usize) -> usize {
        let opens = matches!(self.text(at), "(" | "[" | "{")
            || self.text(at) == "<" && self.is_word(at.wrapping_sub(1));
        if opens { self.after_group(at) } else { at + 1 }
    }

    /// The positions in `range` that are inside no group.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at)))
            .take_while(move |&at| at < range.end.min(self.len()))
    }

    pub fn is_removed(&self, at: usize) -> bool {
        self.removed[at]
    }

    pub fn remove(&mut self, range: Range<usize>) {
        range.for_each(|at| self.removed[at] = true);
    }

    pub fn replace(&mut self, at: usize, text: String) {
        self.replaced.insert(at, text);
    }

    pub fn prepend(&mut self, at: usize, text: &str) {
        let original = self.text(at);
        self.replaced.entry(at).or_insert_with(|| original.into()).insert_str(0, text);
    }

    pub fn append(&mut self, at: usize, text: &str) {
        let original = self.text(at);
        self.replaced.entry(at).or_insert_with(|| original.into()).push_str(text);
    }

    pub fn write(&self) -> Vec<u8> {
        let (mut out, mut copied) = (Vec::with_capacity(self.bytes.len()), 0);
        let mut put = |range: Range<usize>, text: &str| {
            out.extend(self.bytes[copied..range.start].iter().chain(text.as_bytes()));
            // A raw string may span lines.
            out.extend(self.bytes[range.clone()].iter().filter(|&&byte| byte == b'\n'));
            copied = range.end;
        };
        let mut directives = self.directives.iter().peekable();
        for (at, token) in self.tokens.iter().enumerate() {
            let span = token.span.start as usize..token.span.end as usize;
            while let Some(range) = directives.next_if(|range| range.start < span.start) {
                if at > 0 && self.removed[at - 1] && self.removed[at] {
                    put(range.clone(), "");
                }
            }
            match self.replaced.get(&at) {
                _ if self.removed[at] => put(span.clone(), &" ".repeat(span.len())),
                Some(text) => put(span, text),
                None => {}
            }
        }
        put(self.bytes.len()..self.bytes.len(), "");
        out
    }
}

fn push_split(tokens: &mut Vec<Token>, mut token: Token) {
    if token.is(">>") {
        token.text = ">".into();
        tokens.push(Token { span: kport_syntax::Span { end: token.span.start + 1, ..token.span }, ..token });
        (token.span.start, token.space_before) = (token.span.start + 1, false);
    }
    tokens.push(token);
}
