//! The tuning spec of a kernel file, as far as translation needs it.

use std::path::Path;

use kport_syntax::{Diagnostic, Origin, Result};
use kport_text::{SpecComment, read_source, spec_paths};

#[derive(Default)]
pub struct Spec {
    /// The TOML, to be carried over.
    pub text: Option<String>,
    /// Each parameter with its first value.
    pub defaults: Vec<(String, String)>,
    /// The kernels that it names.
    pub kernels: Vec<String>,
}

impl Spec {
    /// Reads the spec in a comment, or else the one beside the file.
    pub fn find(path: &Path, source: &str) -> Result<Self> {
        let (text, file, first_line) = match SpecComment::find(source) {
            Some(SpecComment { inside, end, .. }) => (
                source[inside..end].replace("\r\n", "\n"),
                path.to_owned(),
                1 + source[..inside].matches('\n').count(),
            ),
            None => {
                let Some(beside) = spec_paths(path).into_iter().find(|beside| beside.is_file()) else {
                    return Ok(Spec::default());
                };
                let unreadable = |error| {
                    Diagnostic::new(Origin::Nowhere, format!("cannot read {}: {error}", beside.display()))
                };
                let text = read_source(&beside).map_err(unreadable)?;
                // It may be another tool's.
                if !["[params]", "[launch]", "[[step]]"].iter().any(|table| text.contains(table)) {
                    return Ok(Spec::default());
                }
                (format!("\n{}\n", text.trim_end()), beside, 0)
            }
        };
        // TOML forbids a form feed.
        let text = text.replace('\u{c}', " ");
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = first_line + error.span().map_or(0, |span| text[..span.start].matches('\n').count());
            let message =
                format!("{}:{line}: the tuning spec is not valid TOML: {}", file.display(), error.message());
            Diagnostic::new(Origin::Nowhere, message).help("correct it, or remove the spec")
        })?;
        let parameters = table.get("params").and_then(toml::Value::as_table).into_iter().flatten();
        let defaults = parameters.filter_map(|(name, values)| Some((name.clone(), first_value(values)?)));
        let steps = table
            .get("step")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_table);
        let kernels = std::iter::once(&table)
            .chain(steps)
            .filter_map(|table| Some(table.get("kernel")?.as_str()?.to_owned()));
        Ok(Spec { defaults: defaults.collect(), kernels: kernels.collect(), text: Some(text) })
    }

    /// The given macros, and the first value of each other parameter.
    pub fn with_defaults(&self, given: &[(String, String)]) -> Vec<(String, String)> {
        let missing = self.defaults.iter().filter(|(name, _)| given.iter().all(|(other, _)| other != name));
        given.iter().chain(missing).cloned().collect()
    }

    /// The spec as it applies to the translation, in which a kernel may have another name.
    pub fn renamed(&self, translated: &[crate::Kernel]) -> Option<String> {
        let bare = |name: &str| {
            name.split('<')
                .next()
                .and_then(|path| path.rsplit("::").next())
                .map(|word| word.trim().to_owned())
        };
        let mut text = self.text.clone()?;
        for written in &self.kernels {
            let namesakes: Vec<_> =
                translated.iter().filter(|kernel| bare(&kernel.source_name) == bare(written)).collect();
            let exact = namesakes
                .iter()
                .find(|kernel| kernel.source_name.replace(' ', "") == written.replace(' ', ""));
            if let Some(kernel) = exact.or(namesakes.first().filter(|_| namesakes.len() == 1)) {
                let rename = |line: &str| {
                    if line.trim_start().starts_with("kernel") {
                        line.replace(&format!("\"{written}\""), &format!("\"{}\"", kernel.name))
                    } else {
                        line.into()
                    }
                };
                text = text.split_inclusive('\n').map(rename).collect();
            }
        }
        Some(text)
    }
}

fn first_value(values: &toml::Value) -> Option<String> {
    match values {
        toml::Value::Array(values) => macro_text(values.first()?),
        toml::Value::String(expression) => first_listed(expression),
        single => macro_text(single),
    }
}

/// Of an expression such as `range(1, 33)`. Where it cannot be told, the macro must be given.
fn first_listed(expression: &str) -> Option<String> {
    // minijinja recurses once for each operator.
    const LONGEST: usize = 500;
    let mut environment = minijinja::Environment::new();
    environment.set_fuel(Some(10_000));
    let compiled = environment.compile_expression(Some(expression).filter(|text| text.len() <= LONGEST)?);
    let list = compiled.ok()?.eval(()).ok().filter(|list| list.as_str().is_none())?;
    let first = list.try_iter().ok()?.next()?;
    Some(if first.kind() == minijinja::value::ValueKind::Bool {
        u8::from(first.is_true()).to_string()
    } else {
        first.to_string()
    })
}

fn macro_text(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Boolean(value) => Some(u8::from(*value).to_string()),
        toml::Value::Integer(_) | toml::Value::Float(_) => Some(value.to_string()),
        _ => None,
    }
}
