//! Where a kernel's tuning spec is. kport and ktune must agree on that.

use std::path::{Path, PathBuf};

/// The offsets of a `/* ktune ... */` comment.
pub struct SpecComment {
    pub start: usize,
    /// After the word `ktune`.
    pub inside: usize,
    /// Before the `*/`.
    pub end: usize,
}

impl SpecComment {
    pub fn find(text: &str) -> Option<Self> {
        let (start, spec) = text.match_indices("/*").find_map(|(start, _)| {
            let word = text[start + 2..].trim_start_matches(|c: char| c.is_whitespace() || c == '*');
            let spec = word.strip_prefix("ktune")?;
            let line = spec.split(['\n', '*']).next().unwrap_or("").trim();
            // Prose that merely begins with the name is not a spec.
            (line.is_empty() || line.starts_with(['#', '[']) || line.contains('=')).then_some((start, spec))
        })?;
        let inside = text.len() - spec.len();
        Some(SpecComment { start, inside, end: inside + spec.find("*/").unwrap_or(spec.len()) })
    }
}

/// The names of a spec beside the kernel, the usual one first: `blur.toml` for `blur.cl` or `blur.cl.j2`.
pub fn spec_paths(kernel: &Path) -> [PathBuf; 2] {
    let is_template = kernel.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("j2"));
    let plain = if is_template { kernel.with_extension("") } else { kernel.into() };
    ["toml", "TOML"].map(|suffix| plain.with_extension(suffix))
}
