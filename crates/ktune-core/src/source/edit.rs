//! Small edits to kernel source.

use super::lex::{self, Kind, Token};
use kport_text::SpecComment;

/// Puts `attributes` before the kernel's name wherever it is declared, under any `#if`.
/// `None` if the name is not spelt out, as when a macro makes it.
pub fn qualify(source: &str, kernel: &str, attributes: &str) -> Option<String> {
    let tokens: Vec<Token> = lex::tokens(source).filter(|token| token.kind != Kind::Directive).collect();
    let is_declared_at = |index: usize| {
        let head = tokens[..index].iter().rev().take_while(|token| !matches!(token.text, ";" | "{" | "}"));
        let head: Vec<_> = head.map(|token| token.text).collect();
        // A call has no `void` before it; an overload for the device is not the kernel.
        head.contains(&"void") && !head.contains(&"__device__") && !head.starts_with(&[")", "void"])
    };
    let names = (1..tokens.len()).filter(|&open| tokens[open].text == "(" && tokens[open - 1].text == kernel);
    let starts: Vec<_> =
        names.filter(|open| is_declared_at(open - 1)).map(|open| tokens[open - 1].start).collect();
    let mut output = source.to_owned();
    for &start in starts.iter().rev() {
        output.insert_str(start, &format!("{attributes} "));
    }
    (!starts.is_empty()).then_some(output)
}

/// Replaces whole words.
pub fn replace_words(text: &str, replacement: impl Fn(&str) -> Option<String>) -> String {
    let (mut output, mut copied) = (String::new(), 0);
    for token in lex::tokens(text).filter(|token| token.kind == Kind::Word) {
        if let Some(new) = replacement(token.text) {
            output.extend([&text[copied..token.start], &new]);
            copied = token.end();
        }
    }
    output + &text[copied..]
}

/// Splits off a `/* ktune ... */` comment. The spec and the code after it keep their lines
/// where they were, so that errors in either point into the file.
pub fn split_spec(text: &str) -> Option<(String, String)> {
    let SpecComment { start, inside, end } = SpecComment::find(text)?;
    let newlines = |text: &str| "\n".repeat(text.matches('\n').count());
    let spec = newlines(&text[..inside]) + &text[inside..end];
    let code = newlines(&text[start..end]) + &text[..start] + text.get(end + 2..).unwrap_or("");
    Some((spec, code))
}
