//! The tuning spec of a kernel file, as far as translation needs it.

use std::path::Path;

use kport_syntax::{Diagnostic, Origin, Result, read_source};

pub const OPENER: &str = "/* ktune";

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
    /// Reads the spec in a leading comment, or else the one beside the file.
    pub fn find(path: &Path, source: &str) -> Result<Self> {
        let beside = path.with_extension("toml");
        let (text, file, first_line) = match embedded(source) {
            Some((text, line)) => (text.to_owned(), path, line),
            None => match read_source(&beside) {
                Ok(text) if text.contains("[params]") || text.contains("[launch]") => {
                    (format!("\n{text}"), beside.as_path(), 0)
                }
                _ => return Ok(Spec::default()),
            },
        };
        let text = text.replace("\r\n", "\n");
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = first_line + error.span().map_or(0, |span| text[..span.start].matches('\n').count());
            let message =
                format!("{}:{line}: the tuning spec is not valid TOML: {}", file.display(), error.message());
            Diagnostic::new(Origin::Nowhere, message).help("correct it, or remove the spec")
        })?;
        let parameters = table.get("params").and_then(toml::Value::as_table).into_iter().flatten();
        let defaults = parameters.filter_map(|(name, values)| {
            Some((
                name.clone(),
                macro_text(values.as_array().map_or(Some(values), |values| values.first())?)?,
            ))
        });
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

/// The spec's text and the line that it starts on, if only comments come before it.
fn embedded(source: &str) -> Option<(&str, usize)> {
    let mut rest = source.trim_start_matches('\u{feff}').trim_start();
    loop {
        if let Some(spec) = rest.strip_prefix(OPENER).filter(|spec| spec.starts_with(char::is_whitespace)) {
            let line = source[..source.len() - rest.len()].matches('\n').count() + 1;
            return Some((spec.split_once("*/")?.0, line));
        }
        let closer = if rest.starts_with("//") { "\n" } else { rest.starts_with("/*").then_some("*/")? };
        rest = rest[2..].split_once(closer)?.1.trim_start();
    }
}

fn macro_text(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Boolean(value) => Some(u8::from(*value).to_string()),
        toml::Value::Integer(_) | toml::Value::Float(_) => Some(value.to_string()),
        _ => None,
    }
}
