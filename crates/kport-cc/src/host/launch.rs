//! `kernel<<<configuration>>>(arguments)` becomes `(configure(configuration), kernel(arguments))`.

use super::tokens::Tokens;
use crate::{Error, Result};

/// `open` is the `<<` of `<<<`.
pub fn rewrite(tokens: &mut Tokens, open: usize) -> Result<()> {
    let malformed = |what: &str| {
        Error::Input(format!(
            "{}: {what}; a launch is written kernel<<<grid, block>>>(arguments)",
            tokens.place(open)
        ))
    };
    let is_close = |at: usize| (at..at + 3).all(|at| tokens.text(at) == ">") && tokens.text(at + 3) == "(";
    let mut close = open + 2;
    while !is_close(close) {
        close = match tokens.text(close) {
            "" | ";" | ")" | "}" => return Err(malformed("this `<<<` has no `>>>(`")),
            "(" | "[" | "{" => tokens.after_group(close),
            _ => close + 1,
        };
    }
    let kernel = start_of_kernel(tokens, open)..open;
    if kernel.is_empty() {
        return Err(malformed("no kernel stands before this `<<<`"));
    }
    let (spelled, end) = (tokens.spell(kernel.clone()), tokens.after_group(close + 3) - 1);
    tokens.remove(kernel);
    tokens.remove(open + 1..open + 2);
    tokens.remove(close + 1..close + 3);
    tokens.replace(open, "(::__kport::configure(".into());
    tokens.replace(close, format!("), {spelled}"));
    tokens.append(end, ")");
    Ok(())
}

/// The kernel is a postfix expression, such as `ns::scale<float>`, `(*pointer)` or `table[i].kernel`.
fn start_of_kernel(tokens: &Tokens, end: usize) -> usize {
    const STATEMENTS: [&str; 8] = ["if", "for", "while", "switch", "constexpr", "else", "do", "return"];
    let is_group = matches!(tokens.before(end), ")" | "]");
    if !is_group && tokens.before(end) != ">" && !tokens.is_word(end.wrapping_sub(1)) {
        return end;
    }
    let start = if is_group { tokens.start_of_group(end - 1) } else { tokens.start_of_name(end) };
    match tokens.before(start) {
        "." | "->" if !is_group => start_of_kernel(tokens, start - 1),
        // The parentheses of `if (…) (*pointer)<<<…>>>()` are not a call.
        ")" if is_group && STATEMENTS.contains(&tokens.before(tokens.start_of_group(start - 1))) => start,
        word if is_group && !STATEMENTS.contains(&word) => start_of_kernel(tokens, start),
        _ => start,
    }
}
