//! Rendering `*.j2` files.

mod lists;

use crate::error::{Error, Place, Result, did_you_mean};
use crate::expression::{Number, Scope, describe, environment, too_long};
use crate::source::lex;
use minijinja::value::{Value, ValueKind};
use minijinja::{AutoEscape, Environment, ErrorKind};
use std::{io, ops::Range, sync::Arc};

const MAX_RENDERED_BYTES: usize = 16 << 20;
/// Each nests inside the one before.
const MAX_ELIFS: usize = 500;
const LITERALS: [&str; 6] = ["true", "false", "none", "True", "False", "None"];

pub struct Template {
    environment: Environment<'static>,
    name: String,
}

impl Template {
    /// `imports` are the templates that it may include or import, by name.
    pub fn new(name: &str, text: &str, imports: &[(String, String)]) -> Result<Self> {
        let mut environment = environment();
        lists::add_filters(&mut environment);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_formatter(|output, state, value| match Number::of(value).and_then(Number::whole) {
            // C wants `8` and `1`, where minijinja prints `8.0` and `True`.
            Some(whole) if value.kind() == ValueKind::Bool || whole.abs() < 1 << 53 => {
                write!(output, "{whole}").map_err(Into::into)
            }
            _ => minijinja::escape_formatter(output, state, value),
        });
        let imports = imports.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        for (name, text) in imports.chain([(name, text)]) {
            let bounded = lists::with_bounds(text, &checked_tags(name, text)?);
            let added = environment.add_template_owned(name.to_owned(), bounded);
            added.map_err(|error| located(&error, name, text))?;
        }
        Ok(Self { environment, name: name.into() })
    }

    /// Whether it or one of its imports reads the variable.
    pub fn reads(&self, name: &str) -> bool {
        self.environment.templates().any(|(_, template)| template.undeclared_variables(false).contains(name))
    }

    pub fn render(&self, scope: &Arc<Scope>) -> Result<String> {
        let mut output = Bounded(Vec::new());
        let context = Value::from_dyn_object(scope.clone());
        let template = self.environment.get_template(&self.name);
        let rendered =
            template.and_then(|template| template.render_captured_to(context, &mut output).map(drop));
        rendered.map_err(|error| self.explain(&error, scope))?;
        Ok(String::from_utf8_lossy(&output.0).into_owned() + "\n")
    }

    fn explain(&self, error: &minijinja::Error, scope: &Scope) -> Error {
        // An error in an included template is the source of the one at the `include`.
        if let Some(inner) = std::error::Error::source(error).and_then(|inner| inner.downcast_ref()) {
            return self.explain(inner, scope);
        }
        let name = error.name().unwrap_or(&self.name);
        let template = self.environment.get_template(name);
        let text = template.as_ref().map_or("", |template| template.source());
        let located = located(error, name, &lists::without_bounds(text));
        match (error.kind(), error.range().and_then(|range| text.get(range)).map(lists::without_bounds)) {
            (ErrorKind::UndefinedError, Some(culprit)) => {
                let mut known: Vec<_> = scope.positions.keys().chain(scope.sizes.keys()).collect();
                known.sort();
                located.help(format!("`{culprit}` is not defined; {}", did_you_mean(&culprit, known)))
            }
            (ErrorKind::OutOfFuel | ErrorKind::WriteFailure, _) => located
                .help("rendering is limited to 5 million steps and 16 MiB; leave long loops to the kernel"),
            _ => located,
        }
    }
}

/// Gives the inside of each tag, and refuses what minijinja would crash on.
fn checked_tags(name: &str, text: &str) -> Result<Vec<Range<usize>>> {
    let (mut rest, mut branches, mut tags) = (text, 0, Vec::new());
    while let Some(start) = rest.as_bytes().windows(2).position(|pair| matches!(pair, b"{{" | b"{%" | b"{#"))
    {
        let (offset, inside) = (text.len() - rest.len() + start, &rest[start + 2..]);
        if rest[start..].starts_with("{#") {
            rest = inside.split_once("#}").unwrap_or_default().1;
            continue;
        }
        let closer = if rest[start..].starts_with("{{") { "}}" } else { "%}" };
        let mut tokens = lex::expression_tokens(inside);
        let end = tokens.find(|token| inside[token.start..].starts_with(closer));
        let tag = &inside[..end.map_or(inside.len(), |end| end.start)];
        rest = &inside[tag.len()..];
        tags.push(offset + 2..offset + 2 + tag.len());
        let refuse = |why: &str, help: &str| Err(Place::at_offset(name, text, offset).error(why).help(help));
        if let Some(why) = too_long(tag) {
            return refuse(&why, "give its parts names with `set`");
        }
        let words: Vec<_> =
            lex::expression_tokens(tag.trim_matches(['-', '+'])).map(|token| token.text).collect();
        match words[..] {
            _ if closer == "}}" => {}
            ["import", .., "as", target] | ["import", .., "as", target, "with" | "without", "context"]
                if target.starts_with(|c: char| c.is_alphabetic() || c == '_')
                    && !LITERALS.contains(&target) => {}
            ["import", ..] => {
                return refuse("an import must end in one name", "write `import \"FILE\" as NAME`");
            }
            ["elif", ..] if branches == MAX_ELIFS => {
                return refuse(
                    &format!("the template has more than {MAX_ELIFS} `elif`s"),
                    "look values up in a list",
                );
            }
            ["raw"] => rest = rest.split_once("endraw").unwrap_or_default().1,
            ["elif", ..] => branches += 1,
            _ => {}
        }
    }
    Ok(tags)
}

fn located(error: &minijinja::Error, name: &str, text: &str) -> Error {
    let place = Place::new(name, text, error.line().unwrap_or(1));
    let located = place.error(format!("cannot render the template: {}", describe(error)));
    match error.kind() {
        ErrorKind::SyntaxError => located.help("in a template, write C's `{{` as `{ {` and `{#` as `{ #`"),
        _ => located,
    }
}

struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_RENDERED_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The file names in a template's `include`, `import`, `from` and `extends` tags.
pub fn imported_names(text: &str) -> impl Iterator<Item = &str> {
    let tags = text.split("{%").skip(1).filter_map(|rest| rest.split("%}").next());
    let imports = tags.filter(|tag| {
        let keyword = tag.trim_start_matches(['-', '+']).split_whitespace().next();
        matches!(keyword, Some("include" | "import" | "from" | "extends"))
    });
    imports.flat_map(|tag| tag.split(['"', '\'']).skip(1).step_by(2))
}

/// Warns of C initialisers such as `sum[4][4] = {{0}}`, which would silently lose their braces.
pub fn brace_warnings(name: &str, text: &str) -> Vec<String> {
    let is_initialiser = |line: &str| {
        line.match_indices("{{").any(|(at, _)| {
            let inside = line[at + 2..].split("}}").next().unwrap_or("").trim();
            let is_literal = inside.starts_with(|c: char| c.is_ascii_digit())
                && inside.chars().all(|c| c.is_ascii_digit() || ". ,f".contains(c));
            is_literal && line[..at].trim_end().ends_with('=')
        })
    };
    let lines = text.lines().zip(1..).filter(|(line, _)| is_initialiser(line));
    let advice = "a template drops the braces of `= {{...}}`; write `= { {...} }` for a C initialiser";
    lines.map(|(_, number)| format!("{name}:{number}: {advice}")).collect()
}
