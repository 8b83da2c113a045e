//! The preprocessor's output as tokens, with edits that leave its lines as they are.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use kport_syntax::{FileId, Token, TokenKind};

use crate::{Error, Result};

pub struct Tokens {
    /// One character for each byte, so that string literals in any encoding survive. Each beyond ASCII is a letter.
    text: String,
    /// Without directives, and with `>>` as two.
    tokens: Vec<Token>,
    /// Each line marker: its offset in the text, its line and its file.
    markers: Vec<(usize, usize, String)>,
    /// The other directives, and whether each must go.
    directives: Vec<(Range<usize>, bool)>,
    removed: Vec<bool>,
    replaced: HashMap<usize, String>,
}

fn is_constant(body: &[Token]) -> bool {
    let is_arithmetic = |token: &Token| {
        token.kind == TokenKind::Number || matches!(token.text.as_str(), "(" | ")" | "-" | "+" | "*" | "<<")
    };
    body.iter().all(is_arithmetic)
}

impl Tokens {
    /// Also gives the constant macros of the compiler and the system's headers.
    pub fn read(bytes: &[u8], toolkit: &Path) -> Result<(Self, Vec<(String, String)>)> {
        let letter = |byte: u8| char::from_u32(u32::from(byte) + if byte.is_ascii() { 0 } else { 256 });
        let text: String = bytes.iter().copied().filter_map(letter).collect();
        let mut lexed =
            kport_syntax::lex(&text, FileId::default()).map_err(|error| Error::Input(error.message))?;
        // GCC writes `é` as `\U000000e9`, which must go back as it came.
        for token in lexed.iter_mut().filter(|token| token.is_identifier() && !token.text.is_ascii()) {
            token.text = text[token.span.start as usize..token.span.end as usize].into();
        }
        let (mut tokens, mut markers, mut directives) =
            (Vec::with_capacity(lexed.len()), Vec::new(), Vec::new());
        let (mut macros, mut is_system) = (BTreeMap::new(), false);
        let toolkit = toolkit.file_name().unwrap_or_default().to_string_lossy() + "/include/";
        for line in lexed.chunk_by(|_, next| !next.starts_line) {
            let span = line[0].span.start as usize..line[line.len() - 1].span.end as usize;
            match line {
                [hash, number, file, flags @ ..] if hash.is("#") && number.kind == TokenKind::Number => {
                    is_system = file.is("\"<built-in>\"")
                        || flags.iter().any(|flag| flag.is("3")) && !file.text.contains(&*toolkit);
                    let name = kport_syntax::literal::unescape(
                        &file
                            .text
                            .chars()
                            .map(|letter| {
                                if letter.is_ascii() {
                                    letter.to_string()
                                } else {
                                    format!("\\{:o}", letter as u8)
                                }
                            })
                            .collect::<String>(),
                    );
                    markers.push((
                        span.end,
                        number.text.parse().unwrap_or(0),
                        String::from_utf8_lossy(&name).into(),
                    ));
                }
                [hash, word, name, body @ ..] if hash.is("#") && (word.is("define") || word.is("undef")) => {
                    let is_object = body.first().is_none_or(|first| first.space_before);
                    if is_system && word.is("define") && is_object && !body.is_empty() && is_constant(body) {
                        macros.insert(
                            name.text.to_string(),
                            text[body[0].span.start as usize..span.end].to_owned(),
                        );
                    } else if is_system {
                        macros.remove(name.text.as_str());
                    }
                    directives.push((span, true));
                }
                [hash, ..] if hash.is("#") => directives.push((span, false)),
                _ => line.iter().for_each(|&token| push_split(&mut tokens, token)),
            }
        }
        let removed = vec![false; tokens.len()];
        Ok((
            Tokens { text, tokens, markers, directives, removed, replaced: HashMap::new() },
            macros.into_iter().collect(),
        ))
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
        let bytes: Vec<_> = self.text(at).chars().map(|letter| letter as u8).collect();
        let lexed = kport_syntax::lex(&String::from_utf8_lossy(&bytes), FileId::default());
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
        let offset = self.tokens.get(at).map_or(self.text.len(), |token| token.span.start as usize);
        let marker = self.markers[..self.markers.partition_point(|(start, ..)| *start <= offset)].last();
        marker.map_or_else(String::new, |(start, line, file)| {
            format!("{file}:{}", line + self.text[*start..offset].matches('\n').count() - 1)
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

    pub fn append(&mut self, at: usize, text: &str) {
        let original = self.text(at);
        self.replaced.entry(at).or_insert_with(|| original.into()).push_str(text);
    }

    pub fn write(&self) -> Vec<u8> {
        let (mut out, mut copied) = (Vec::with_capacity(self.text.len()), 0);
        let mut put = |range: Range<usize>, text: &str| {
            out.extend(self.text[copied..range.start].chars().chain(text.chars()).map(|letter| letter as u8));
            // A raw string may span lines.
            out.extend(self.text[range.clone()].bytes().filter(|&byte| byte == b'\n'));
            copied = range.end;
        };
        let mut directives = self.directives.iter().peekable();
        for (at, token) in self.tokens.iter().enumerate() {
            let span = token.span.start as usize..token.span.end as usize;
            while let Some((range, must_go)) = directives.next_if(|(range, _)| range.start < span.start) {
                if *must_go || at > 0 && self.removed[at - 1] && self.removed[at] {
                    put(range.clone(), "");
                }
            }
            match self.replaced.get(&at) {
                _ if self.removed[at] => put(span.clone(), &" ".repeat(span.len())),
                Some(text) => put(span, text),
                None => {}
            }
        }
        directives.filter(|(_, must_go)| *must_go).for_each(|(range, _)| put(range.clone(), ""));
        put(self.text.len()..self.text.len(), "");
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
