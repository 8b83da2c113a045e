//! The lines of a spec's `[args]` for captured arguments.

use super::Capture;
use anyhow::{Context, Result};
use ktune_core::data::{Fill, Layout, Scalar, npy, signed};
use std::fs;
use std::path::PathBuf;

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
    let bytes = capture.argument(index)?;
    fs::remove_file(capture.folder.join(index.to_string()))?;
    let element = save(capture, index, &bytes)?;
    let role = if is_const { "" } else { ", output = true" };
    Ok(format!("\"{name}\" = {{ fill = \"{index}.npy\", type = \"{}\"{role} }}\n", element.name()))
}

fn saved_path(capture: &Capture, index: usize) -> PathBuf {
    capture.folder.join(format!("{index}.npy"))
}

fn save(capture: &Capture, index: usize, bytes: &[u8]) -> Result<Scalar> {
    let element = Scalar::Unsigned(if bytes.len().is_multiple_of(4) { 4 } else { 1 });
    let layout = Layout::vector(element, 1, 1, element.bytes());
    let file = fs::File::create(saved_path(capture, index));
    file.and_then(|mut file| npy::write(&layout, bytes, &mut file)).with_context(crate::scratch::no_room)?;
    Ok(element)
}

/// The length of the argument in bytes, if it is a buffer that holds only zeros.
pub fn zeros(capture: &Capture, index: usize) -> Result<Option<usize>> {
    let path = saved_path(capture, index);
    if !path.exists() {
        return Ok(None);
    }
    let file = fs::read(path)?;
    let saved = npy::Array::new(&file).map_err(anyhow::Error::msg)?.bytes();
    Ok(saved.iter().all(|&byte| byte == 0).then_some(saved.len()))
}

pub fn randomise(capture: &Capture, index: usize, name: &str, layout: &Layout, length: usize) -> Result<()> {
    let mut bytes = vec![0; length];
    Fill::Random.write(name, layout, &mut bytes);
    save(capture, index, &bytes).map(drop)
}
