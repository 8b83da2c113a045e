//! A launch of an OpenCL application, as a kernel with no parameters, for which ktune then derives some.

use super::{Capture, arguments};
use crate::translate::derive;
use anyhow::{Result, bail, ensure};
use ktune_capture::Argument;
use ktune_core::derived::{Derived, Form};
use ktune_core::variant::Translation;
use ktune_core::{LoadOptions, Passing, Project};
use std::fs;
use std::path::{Path, PathBuf};

/// The application built the kernel with `words`, in `directory`.
pub fn write(capture: &Capture, words: &str, directory: &Path) -> Result<(PathBuf, LoadOptions)> {
    let (name, source, path) = (&capture.facts.kernel.name, capture.source()?, capture.kernel_path());
    ensure!(
        !source.trim().is_empty(),
        "it came from a binary or was linked; turn the program's kernel cache off"
    );
    let saved = capture.saved()?;
    let (options, flags) = options(words, directory, saved.is_aliased);
    fs::write(&path, &source)?;
    let named = LoadOptions { kernel: Some(name.into()), ..options.clone() };
    let parameters = Project::parameters(&path, &named, &crate::kernel::read)?;
    let kinds = &saved.arguments;
    ensure!(kinds.len() == parameters.len(), "its parameters depend on macros that only its driver knows");
    let mut lines = String::new();
    for (index, (kind, parameter)) in kinds.iter().zip(&parameters).enumerate() {
        let name = &parameter.name;
        lines += &match (kind, parameter.passing) {
            (Argument::Buffer { .. }, Passing::Global) => {
                arguments::buffer(capture, name, index, parameter.is_const)?
            }
            (Argument::Local { bytes }, Passing::Local) => arguments::local(name, *bytes),
            (Argument::Value, Passing::Value) => arguments::value(name, &capture.argument(index)?),
            (_, Passing::Image(_) | Passing::Sampler) => bail!("`{name}` is an image or a sampler"),
            _ => bail!("`{name}` is null, or no ordinary buffer"),
        };
    }
    ensure!(lines.contains("output = true"), "it has no buffer to write to");
    let local = Some(&saved.local).filter(|local| !local.is_empty());
    let local = local.map_or(String::new(), |local| format!("local = {local:?}\n"));
    let global = &saved.global;
    // At the top, so that it counts before any spec in the source.
    let spec = format!(
        "kernel = \"{name}\"\n[launch]\nglobal = {global:?}\n{local}[build]\nopencl = {flags:?}\n[args]\n{lines}"
    );
    fs::write(&path, format!("/* ktune\n{spec}*/\n{source}"))?;
    Ok((path, options))
}

/// Variants are timed on separate copies, where one that needs them not to overlap would win and then never be used.
fn derive_for_aliases(request: &Translation, form: Form) -> Result<Derived, String> {
    let mut derived = derive(request, form)?;
    derived.freedoms.restricts = false;
    Ok(derived)
}

/// Takes `-I` and `-D` out of the build options, so that a winner's source needs neither.
fn options(words: &str, directory: &Path, is_aliased: bool) -> (LoadOptions, Vec<String>) {
    let (derive, mut flags) = (if is_aliased { derive_for_aliases } else { derive }, Vec::new());
    let mut options = LoadOptions { derive: Some(derive), ..LoadOptions::default() };
    let mut words = shlex::split(words)
        .unwrap_or_else(|| words.split_whitespace().map(String::from).collect())
        .into_iter();
    while let Some(word) = words.next() {
        let mut operand =
            || Some(word[2..].to_owned()).filter(|rest| !rest.is_empty()).or_else(|| words.next());
        if word.starts_with("-I") {
            options.include_dirs.extend(operand().map(|folder| directory.join(folder)));
        } else if word.starts_with("-D") {
            let definition = operand().unwrap_or_default();
            let (name, value) = definition.split_once('=').unwrap_or((&definition, "1"));
            options.defines.push((name.into(), value.into()));
        } else {
            flags.push(word);
        }
    }
    options.include_dirs.push(directory.into());
    (options, flags)
}
