//! The Python in T1 files, which is never run. Its arithmetic and logic are also Jinja's, so
//! minijinja reads those; list comprehensions are taken apart here.

use anyhow::{Context, Result, bail, ensure};
use minijinja::{Environment, UndefinedBehavior, value::Serde};
use serde_json::{Value, json};

const MOST_VALUES: usize = 100_000;

/// Checks that `text` means the same to a spec as it does to Python.
pub fn expression(text: &str) -> Result<String> {
    let dense: String = text.split_whitespace().collect();
    // The two languages group `a ** b ** c` and `-a ** b` differently.
    for (at, _) in dense.match_indices("**") {
        let before = before_operand(&dense[..at]);
        let is_sign = |rest: &str| !rest.ends_with(|c: char| is_word(c) || c == ')');
        let is_ambiguous = before.ends_with("**") || before.strip_suffix('-').is_some_and(is_sign);
        ensure!(!is_ambiguous, "`{text}` is ambiguous; put its `**` in parentheses");
    }
    let is_readable = !text.contains(['|', '~']) && environment().compile_expression(text).is_ok();
    ensure!(is_readable, "cannot read `{text}`; only arithmetic, comparisons and logic are supported");
    Ok(text.trim().into())
}

/// The values of lists, ranges and comprehensions over them, joined by `+`.
pub fn values(text: &str) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for term in split(text, "+") {
        let term = term.trim();
        let inner = [("list(", ')'), ("[", ']')]
            .iter()
            .find_map(|(open, close)| term.strip_prefix(open)?.strip_suffix(*close));
        match (inner, inner.map(|inner| split(inner, " for ")).as_deref()) {
            (_, Some([item, clause])) => values.extend(comprehension(item, clause)?),
            (Some(inner), _) if term.starts_with("list(") => values.extend(list(inner)?),
            _ => values.extend(list(term)?),
        }
        ensure!(values.len() <= MOST_VALUES, "it has more than {MOST_VALUES} values");
    }
    Ok(values)
}

fn comprehension(item: &str, clause: &str) -> Result<Vec<Value>> {
    let (variable, rest) = clause.split_once(" in ").context("a comprehension needs `in`")?;
    let (source, condition) = match split(rest, " if ")[..] {
        [source] => (source, "true"),
        [source, condition] => (source, condition),
        _ => bail!("a comprehension may have one `if`"),
    };
    let environment = environment();
    let [item, condition] = [expression(item)?, expression(condition)?];
    let [item, condition] =
        [environment.compile_expression(&item)?, environment.compile_expression(&condition)?];
    let mut values = Vec::new();
    for value in list(source)? {
        let scope = json!({ variable.trim(): value });
        if condition.eval(Serde(&scope))?.is_true() {
            values.push(scalar(item.eval(Serde(&scope))?)?);
        }
    }
    Ok(values)
}

fn list(text: &str) -> Result<Vec<Value>> {
    let value = environment().compile_expression(&expression(text)?)?.eval(Serde(json!({})))?;
    let items = value.try_iter().ok().filter(|_| value.as_str().is_none());
    items.with_context(|| format!("`{text}` is not a list"))?.take(MOST_VALUES + 1).map(scalar).collect()
}

fn scalar(value: minijinja::Value) -> Result<Value> {
    let value = serde_json::to_value(value)?;
    ensure!(
        value.is_number() || value.is_boolean() || value.is_string(),
        "a value must be a number, a boolean or a string"
    );
    Ok(value)
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
}

/// Splits at each `separator` outside brackets and quotes.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth, mut quote) = (Vec::new(), 0, 0, None);
    for (at, c) in text.char_indices() {
        match (quote, c) {
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The text before its last name, number or parenthesis.
fn before_operand(text: &str) -> &str {
    let mut depth = 0;
    text.trim_end_matches(|c: char| {
        depth += i32::from(c == ')');
        let is_inside = depth > 0;
        depth -= i32::from(c == '(' && is_inside);
        is_inside || is_word(c)
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_have_pythons_values() {
        for (text, expected) in [
            ("[1, 2] + list(range(32, 64+1, 32))", json!([1, 2, 32, 64])),
            ("[2**i for i in range(0, 4) if i != 1]", json!([1, 4, 8])),
            ("['a + b', 'c for d'] + [True, 0.5]", json!(["a + b", "c for d", true, 0.5])),
            ("[9 - 2**2, (-2)**2]", json!([5, 4])),
        ] {
            assert_eq!(Value::from(values(text).unwrap()), expected, "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in [
            "__import__('os').getcwd()",
            "[2**3**2]",
            "[-(1+1)**2]",
            "[1 | 2]",
            "[1 << 2]",
            "[[1]]",
            "7",
            "[x]",
            "range(10**12)",
            "[i for i in range(2) for j in range(2)]",
        ] {
            assert!(values(text).is_err(), "{text}");
        }
    }
}
