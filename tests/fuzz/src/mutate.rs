//! Edits text a token or a line at a time, so that much of it stays valid and reaches the later stages.

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 -1 31 32 64 255 65536 1000000 2147483647 2147483648 -2147483648 4294967295 \
    4294967296 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 \
    170141183460469231731687303715884105727 0.5 -0.0 1e308 1e999";
const ODD_TEXT: [&str; 12] =
    ["\n", "\\\n", "\r", "\u{c}", "\0", "é", "表", "\u{feff}", "\"", "'", "/*", "*/"];

/// `words` are the language's, with spaces between and `¶` for a line's end.
pub fn mutate(rng: &mut Rng, text: &str, donor: &str, words: &str) -> String {
    let words: Vec<_> =
        words.split_whitespace().map(|word| format!(" {} ", word.replace('¶', "\n"))).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let numbers: Vec<_> = NUMBERS.split_whitespace().collect();
    let (mut tokens, donated) = (split(text), split(donor));
    for _ in 0..[1, 1, 1, 2, 2, 3, 8][rng.usize(..7)] {
        if tokens.is_empty() {
            break;
        }
        let at = find(rng, &tokens, |token| !token.trim().is_empty());
        let end = tokens.len().min(at + rng.usize(1..12));
        match rng.u8(..16) {
            0 => drop(tokens.remove(at)),
            1 => drop(tokens.drain(at..end)),
            2 | 3 => tokens.insert(at, pick(rng, &words)),
            4 | 5 => tokens[at] = pick(rng, &words),
            6 | 7 => {
                let at = find(rng, &tokens, |token| class(token) == Class::Number);
                tokens[at] = pick(rng, &numbers);
            }
            8..=10 => {
                let alike = find(rng, &tokens, |token| class(token) == class(tokens[at]));
                tokens[at] = tokens[alike];
            }
            11 => tokens.insert(at, pick(rng, &ODD_TEXT)),
            12 => {
                let repeated = tokens[at..end].repeat(pick(rng, &[1, 1, 2, 3, 30, 3000]));
                tokens.splice(at..at, repeated);
            }
            13 => drop(tokens.drain(line_around(&tokens, at))),
            kind => {
                let from = if kind == 14 || donated.is_empty() { &tokens } else { &donated };
                let line = from[line_around(from, rng.usize(..from.len()))].to_vec();
                let start = line_around(&tokens, at).start;
                tokens.splice(start..start, line);
            }
        }
    }
    tokens.concat()
}

#[derive(PartialEq)]
enum Class {
    Number,
    Word,
    Space,
    Operator,
    Other,
}

fn class(token: &str) -> Class {
    match token.chars().next().unwrap_or(' ') {
        '0'..='9' => Class::Number,
        '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^' | '<' | '>' => Class::Operator,
        c if is_word(c) => Class::Word,
        c if c.is_whitespace() => Class::Space,
        _ => Class::Other,
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn split(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = text.find(|c| !is_word(c)).unwrap_or(text.len()).max(first.len_utf8());
        tokens.push(&text[..length]);
        text = &text[length..];
    }
    tokens
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A random token that is wanted, or any if those are rare.
fn find(rng: &mut Rng, tokens: &[&str], is_wanted: impl Fn(&str) -> bool) -> usize {
    (0..200).map(|_| rng.usize(..tokens.len())).find(|&at| is_wanted(tokens[at])).unwrap_or(0)
}

fn line_around(tokens: &[&str], at: usize) -> std::ops::Range<usize> {
    let start = tokens[..at].iter().rposition(|&token| token == "\n").map_or(0, |end| end + 1);
    start..tokens[at..].iter().position(|&token| token == "\n").map_or(tokens.len(), |end| at + end + 1)
}
