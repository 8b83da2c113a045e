//! Limits the length of a template's lists.
//!
//! minijinja charges no fuel for the items that `+`, `chain` and `sum` join, so a loop that doubles a list would fill memory.
//! It has no hook for operators either. So `a + b` is compiled as `a|_short + b|_short`, and that filter refuses a long list.

use crate::source::lex::{self, Kind, Token};
use minijinja::value::{Kwargs, Rest, Value, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State};
use std::ops::Range;

/// As many as a `range` may have.
const MAX_ITEMS: usize = 100_000;
const FILTER: &str = "|_short";
const KEYWORDS: [&str; 8] = ["and", "or", "not", "if", "elif", "else", "in", "is"];

pub fn add_filters(environment: &mut Environment) {
    environment.add_filter(&FILTER[1..], short);
    environment.add_filter("chain", |state: &State, first: Value, others: Rest<Value>| {
        minijinja::filters::chain(state, first, others).and_then(short)
    });
    environment.add_filter(
        "sum",
        |state: &State, values: Value, attribute: Option<&str>, start: Option<Value>, named: Kwargs| {
            minijinja::filters::sum(state, values, attribute, start, named).and_then(short)
        },
    );
}

fn short(value: Value) -> Result<Value, Error> {
    let is_list = matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
    if is_list && value.len().is_some_and(|items| items > MAX_ITEMS) {
        let why = format!("a list that is joined may have {MAX_ITEMS} items; leave long loops to the kernel");
        return Err(Error::new(ErrorKind::InvalidOperation, why));
    }
    Ok(value)
}

/// `tags` are the insides of the text's tags, in order.
pub fn with_bounds(text: &str, tags: &[Range<usize>]) -> String {
    let (mut bounded, mut copied) = (String::new(), 0);
    for tag in tags {
        let tokens: Vec<_> = lex::expression_tokens(&text[tag.clone()]).collect();
        // At either end of a tag, `+` keeps white space.
        let sums = (1..tokens.len().saturating_sub(1)).filter(|&at| tokens[at].text == "+");
        let operands = sums.flat_map(|at| [Some(at - 1), operand_end(&tokens, at + 1)]).flatten();
        let mut ends: Vec<_> =
            operands.filter(|&at| may_end_a_list(&tokens[at])).map(|at| tokens[at].end()).collect();
        ends.sort();
        ends.dedup();
        for end in ends {
            bounded.extend([&text[copied..tag.start + end], FILTER]);
            copied = tag.start + end;
        }
    }
    bounded + &text[copied..]
}

/// The text as its author wrote it.
pub fn without_bounds(text: &str) -> String {
    text.replace(FILTER, "")
}

fn may_end_a_list(token: &Token) -> bool {
    matches!(token.text, ")" | "]") || token.kind == Kind::Word && !KEYWORDS.contains(&token.text)
}

/// The last token of the operand that starts at `first`, with its attributes, subscripts, calls and filters.
fn operand_end(tokens: &[Token], first: usize) -> Option<usize> {
    let group_end = |at: usize| match tokens.get(at)?.text {
        "(" | "[" | "{" => lex::closing(tokens.iter().map(|token| token.text), at),
        _ => Some(at),
    };
    let mut end = group_end(first)?;
    loop {
        end = match tokens.get(end + 1).map(|token| token.text) {
            Some("." | "|") => group_end(end + 2)?,
            Some("(" | "[") => group_end(end + 1)?,
            _ => return Some(end),
        };
    }
}
