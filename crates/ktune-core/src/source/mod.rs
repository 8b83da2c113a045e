//! Reading and editing kernel source. The vendor's compiler has the last word on it, so nothing
//! here refuses code that it merely fails to understand.

pub(crate) mod condition;
pub(crate) mod edit;
pub(crate) mod host;
pub(crate) mod include;
pub(crate) mod lex;
pub(crate) mod outline;
mod preprocess;
#[cfg(test)]
mod tests;
pub(crate) mod types;

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cuda,
    OpenCl,
}

/// The dialect that a file's name stands for, and whether it is a template.
pub(crate) fn classify(path: &Path) -> Option<(Dialect, bool)> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let plain = name.strip_suffix(".j2");
    let dialect = match plain.unwrap_or(&name).rsplit_once('.')?.1 {
        "cu" | "cuh" => Dialect::Cuda,
        "cl" | "ocl" | "opencl" => Dialect::OpenCl,
        _ => return None,
    };
    Some((dialect, plain.is_some()))
}

/// Text as editors save it, to UTF-8 with `\n`. Bytes of legacy encodings, which in practice stand
/// only in comments, become replacement characters.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, _, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, 0, _, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    // Shift-JIS ends some characters with the byte of `\`, which would continue a `//` comment.
    text.replace("\u{fffd}\\\n", "\u{fffd}\n")
}
