//! The lines of a spec's `[args]` for captured arguments.

use super::Capture;
use anyhow::Result;
use ktune_core::data::{Layout, Scalar, npy, signed};
use std::fs;

pub fn value(name: &str, bytes: &[u8]) -> String {
    let plain = [(1, "char"), (2, "short"), (4, "int"), (8, "long")];
    match plain.into_iter().find(|(size, _)| *size == bytes.len()) {
        Some((_, scalar)) => format!("\"{name}\" = {{ value = {}, type = \"{scalar}\" }}\n", signed(bytes)),
        None => format!("\"{name}\" = {{ value = {bytes:?}, type = \"uchar[{}]\" }}\n", bytes.len()),
    }
}

pub fn local(name: &str, bytes: u64) -> String {
    format!("\"{name}\" = {{ len = {}, type = \"uchar\" }}\n", bytes.max(1))
}

/// Also turns the captured bytes into a `.npy` file.
pub fn buffer(capture: &Capture, name: &str, index: usize, is_const: bool) -> Result<String> {
    let (raw, bytes) = (capture.folder.join(index.to_string()), capture.argument(index)?);
    let element = Scalar::Unsigned(if bytes.len() % 4 == 0 { 4 } else { 1 });
    fs::remove_file(&raw)?;
    let layout = Layout::vector(element, 1, 1, element.bytes());
    npy::write(&layout, &bytes, &mut fs::File::create(raw.with_extension("npy"))?)?;
    let role = if is_const { "" } else { ", output = true" };
    Ok(format!("\"{name}\" = {{ fill = \"{index}.npy\", type = \"{}\"{role} }}\n", element.name()))
}
