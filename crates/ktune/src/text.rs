//! Text for people.

use crate::peak::Peak;
use ktune_core::derived::choices::SWITCH;
use ktune_core::spec::WORK_GROUP;
use ktune_model::{Device, Params};
use serde_json::Value;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// Prints to standard output; unlike `println!`, a closed pipe is an error and not a panic.
pub fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", text.trim_end())
}

/// Left-aligned columns. Columns that are empty in every row are left out.
pub fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let mut lines = vec![String::new(); rows.len() + 1];
    for column in 0..header.len() {
        if rows.iter().all(|row| row[column].is_empty()) {
            continue;
        }
        let cells = || [&header].into_iter().chain(rows).map(|row| &row[column]);
        let width = cells().map(|cell| cell.width()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells()) {
            // Not `{cell:width$}`, which panics past 65535 columns.
            line.extend([cell, &" ".repeat(width + 2 - cell.width())].map(String::as_str));
        }
    }
    let lines: Vec<_> = lines.iter().map(|line| line.trim_end()).collect();
    lines.join("\n")
}

/// `WG=64 MODE=fast`
pub fn params(params: &Params) -> String {
    // Most of the derived ones are off in any variant.
    let is_shown = |&(name, value): &(&String, &Value)| {
        let is_off = *value == 0 || *value == "none" && name != WORK_GROUP;
        !is_off || name == SWITCH || !params.contains_key(SWITCH)
    };
    let pairs = params.iter().filter(is_shown).map(|(name, value)| match value {
        Value::String(text) => format!("{name}={text}"),
        other => format!("{name}={other}"),
    });
    pairs.collect::<Vec<_>>().join(" ")
}

/// For a command that the user may paste.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The name with its platform, since one piece of hardware can be several devices.
pub fn device(device: &Device) -> String {
    format!("{} ({})", device.name, device.platform)
}

/// Four significant digits.
pub fn milliseconds(time_ms: f64) -> String {
    let decimals = (3.0 - time_ms.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{time_ms:.decimals$} ms")
}

pub fn speed_up(reference_ms: Option<f64>, time_ms: f64) -> String {
    reference_ms.map_or(String::new(), |reference| format!("{:.2}x", reference / time_ms))
}

/// GFLOP/s and GB/s, as far as the spec counts operations and bytes.
pub fn rates(flops: Option<f64>, bytes: Option<f64>, time_ms: f64, peak: Option<&Peak>) -> String {
    let rate = |count: Option<f64>, unit, peak: Option<f64>| {
        let rate = count? / time_ms / 1e6;
        let share = peak.map(|peak| format!(" ({:.0}% of peak {peak:.1})", 100.0 * rate / peak));
        Some(format!("{rate:.1} {unit}{}", share.unwrap_or_default()))
    };
    let rates = [
        rate(flops, "GFLOP/s", peak.map(|peak| peak.gflops)),
        rate(bytes, "GB/s", peak.map(|peak| peak.gbs)),
    ];
    rates.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Prints to standard error. A search goes on when nobody is listening.
pub fn note(text: &str) {
    kport_text::note(text);
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_table_takes_cells_of_any_width() {
        let wide = "x".repeat(70_000);
        let table = super::table(&["a", "b"], &[vec![wide.clone(), "1".into()]]);
        assert_eq!(table, format!("a{}b\n{wide}  1", " ".repeat(70_001)));
    }
}
