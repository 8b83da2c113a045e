//! The lines of a spec's `[args]` for captured arguments.

use super::Capture;
use anyhow::Result;
use ktune_core::Parameter;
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
    npy::write(&layout, bytes, &mut fs::File::create(saved_path(capture, index))?)?;
    Ok(element)
}

/// Gives random values to a buffer of reals that holds only zeros, and says whether it is one.
/// Integers stay, since they may be indices.
pub fn replace_zeros(capture: &Capture, index: usize, parameter: &Parameter) -> Result<bool> {
    let path = saved_path(capture, index);
    let is_real = |layout: &&Layout| layout.uniform().is_some_and(Scalar::is_real);
    let Some(layout) = parameter.layout.as_ref().ok().filter(is_real).filter(|_| path.exists()) else {
        return Ok(false);
    };
    let file = fs::read(path)?;
    let saved = npy::Array::new(&file).map_err(anyhow::Error::msg)?.bytes();
    if saved.iter().any(|&byte| byte != 0) {
        return Ok(false);
    }
    let mut bytes = saved.to_vec();
    Fill::Random.write(&parameter.name, layout, &mut bytes);
    save(capture, index, &bytes).map(|_| true)
}
