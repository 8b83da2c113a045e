//! Splits text into preprocessing tokens, comments included.

use std::borrow::Cow;

use kport_text::is_word;

use crate::{Diagnostic, FileId, Result, Span, Token, TokenKind};

const LONG_PUNCTUATORS: [&str; 24] = [
    "<<=", ">>=", "...", "->*", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

const DIGRAPHS: [(&str, &str); 6] =
    [("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}"), ("%:%:", "##"), ("%:", "#")];

/// For each place at which a text was shortened, the new offset and the bytes removed so far.
type Cuts = Vec<(usize, usize)>;

pub fn lex(text: &str, file: FileId) -> Result<Vec<Token>> {
    lex_up_to(usize::MAX, text, file, false)
}

/// Stops after `most` tokens. With `is_c99`, trigraphs and digraphs count.
pub(crate) fn lex_up_to(most: usize, original: &str, file: FileId, is_c99: bool) -> Result<Vec<Token>> {
    let (plain, trigraphs) =
        if is_c99 { replace_trigraphs(original) } else { (original.into(), Cuts::new()) };
    let (text, splices) = splice_lines(&plain);
    let unspliced = |offset: usize| uncut(uncut(offset, &splices), &trigraphs) as u32;
    let mut tokens = Vec::with_capacity(text.len() / 5);
    let (mut offset, mut newlines, mut space) = (0, 1, false);
    while let Some(first) = text[offset..].chars().next().filter(|_| tokens.len() < most) {
        if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{1a}') {
            newlines += usize::from(first == '\n');
            space = true;
            offset += first.len_utf8();
            continue;
        }
        let start = unspliced(offset);
        let Some((kind, length)) = next_token(&text[offset..], first) else {
            let span = Span { file, start, end: start + 1 };
            return Err(match first {
                '/' => Diagnostic::new(span, "this comment is never closed").help("end it with `*/`"),
                _ => Diagnostic::new(span, "this raw string is never closed").help("end it with `)\"`"),
            });
        };
        let digraph = DIGRAPHS.iter().find(|(written, _)| is_c99 && text[offset..].starts_with(written));
        let (length, spelling) = digraph
            .map_or((length, &text[offset..offset + length]), |(written, meant)| (written.len(), meant));
        let span = Span { file, start, end: unspliced(offset + length) };
        let mut token = Token::new(kind, spelling, span);
        if kind == TokenKind::Identifier && token.text.contains('\\') {
            token.text = plain_word(&token.text).as_str().into();
        }
        (token.starts_line, token.blank_line_before, token.space_before) =
            (newlines > 0, newlines > 1, space);
        tokens.push(token);
        offset += length;
        space = kind == TokenKind::Comment;
        newlines = if space { newlines.min(1) } else { 0 };
    }
    Ok(tokens)
}

fn uncut(offset: usize, cuts: &Cuts) -> usize {
    let before = cuts.partition_point(|&(at, _)| at <= offset);
    offset + before.checked_sub(1).map_or(0, |last| cuts[last].1)
}

fn replace_trigraphs(text: &str) -> (Cow<'_, str>, Cuts) {
    let (mut plain, mut cuts, mut rest) = (String::new(), Cuts::new(), text);
    while let Some(start) = rest.find("??") {
        let index = rest[start + 2..].chars().next().and_then(|third| "=/'()!<>-".find(third));
        plain += &rest[..start];
        plain += index.map_or("?", |index| &"#\\^[]|{}~"[index..=index]);
        cuts.extend(index.map(|_| (plain.len(), 2 * (cuts.len() + 1))));
        rest = &rest[start + if index.is_some() { 3 } else { 1 }..];
    }
    (if cuts.is_empty() { text.into() } else { (plain + rest).into() }, cuts)
}

/// Joins lines that end in a backslash.
fn splice_lines(text: &str) -> (Cow<'_, str>, Cuts) {
    if !text.contains('\\') {
        return (Cow::Borrowed(text), Vec::new());
    }
    let (mut joined, mut splices, mut removed) = (String::with_capacity(text.len()), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let kept = line.trim_end_matches([' ', '\t', '\u{c}', '\n']).strip_suffix('\\').unwrap_or(line);
        joined.push_str(kept);
        if kept.len() < line.len() {
            removed += line.len() - kept.len();
            splices.push((joined.len(), removed));
        }
    }
    (Cow::Owned(joined), splices)
}

fn word_length(text: &str) -> usize {
    let mut length = 0;
    while let Some((_, spelled)) = letter(&text[length..]).filter(|&(c, _)| is_word(c)) {
        length += spelled;
    }
    length
}

/// The first character and the bytes that spell it, which may be `\u00e9`.
fn letter(text: &str) -> Option<(char, usize)> {
    let length = match text.as_bytes() {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return text.chars().next().map(|c| (c, c.len_utf8())),
    };
    Some((char::from_u32(u32::from_str_radix(text.get(2..length)?, 16).ok()?)?, length))
}

/// An identifier with its `\u00e9` as `é`.
fn plain_word(mut spelled: &str) -> String {
    let mut word = String::new();
    while let Some((c, length)) = letter(spelled) {
        word.push(c);
        spelled = &spelled[length..];
    }
    word
}

/// The kind and length of the token at the start of `rest`; `None` for a comment or a raw string that never ends.
fn next_token(rest: &str, first: char) -> Option<(TokenKind, usize)> {
    let bytes = rest.as_bytes();
    Some(match (first, bytes.get(1)) {
        ('/', Some(b'/')) => (TokenKind::Comment, rest.find('\n').unwrap_or(rest.len())),
        ('/', Some(b'*')) => (TokenKind::Comment, rest[2..].find("*/")? + 4),
        ('0'..='9', _) | ('.', Some(b'0'..=b'9')) => (TokenKind::Number, number_length(bytes)),
        ('"' | '\'', _) => quoted(bytes),
        ('#', Some(b'#')) => (TokenKind::Punctuator, 2),
        _ if letter(rest).is_some_and(|(c, _)| is_word(c)) => {
            let length = word_length(rest);
            let raw = matches!(&rest[..length], "R" | "LR" | "u8R" | "uR" | "UR");
            match raw.then(|| raw_string_closer(&rest[length..])).flatten() {
                Some(closer) => (TokenKind::String, length + rest[length..].find(&closer)? + closer.len()),
                None => (TokenKind::Identifier, length),
            }
        }
        ('(' | ')' | '[' | ']' | '{' | '}' | ';' | ',', _) => (TokenKind::Punctuator, 1),
        _ if first.is_ascii_punctuation() && !matches!(first, '@' | '`' | '\\') => {
            let long = LONG_PUNCTUATORS.iter().find(|punctuator| rest.starts_with(**punctuator));
            (TokenKind::Punctuator, long.map_or(1, |punctuator| punctuator.len()))
        }
        _ => (TokenKind::Stray, first.len_utf8()),
    })
}

fn number_length(bytes: &[u8]) -> usize {
    let continues = |index: usize| match bytes[index] {
        b'+' | b'-' => matches!(bytes[index - 1], b'e' | b'E' | b'p' | b'P'),
        b'\'' => bytes.get(index + 1).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    (1..bytes.len()).find(|&index| !continues(index)).unwrap_or(bytes.len())
}

fn quoted(bytes: &[u8]) -> (TokenKind, usize) {
    let mut index = 1;
    while index < bytes.len() && bytes[index] != b'\n' {
        if bytes[index] == bytes[0] {
            return (if bytes[0] == b'"' { TokenKind::String } else { TokenKind::Character }, index + 1);
        }
        index += if bytes[index] == b'\\' { 2 } else { 1 };
    }
    // As in GCC, a quote that is never closed takes the rest of its line.
    (TokenKind::Stray, bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len()))
}

fn raw_string_closer(rest: &str) -> Option<String> {
    // A delimiter has at most 16 characters.
    let open = rest.strip_prefix('"')?.bytes().take(17).position(|byte| byte == b'(')?;
    Some(format!("){}\"", &rest[1..=open])).filter(|closer| !closer[1..=open].contains(['"', ' ']))
}
