//! Kernel Tuner's cache files, as trials. They inform searches and reports, and never win:
//! nothing says which source they measured, or that its results were checked.

use anyhow::{Context, Result, bail};
use ktune_model::{Api, Device, DeviceKind, Params, Problem, Size, Status, Trial, key_of};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

#[derive(Deserialize)]
struct Cache {
    device_name: String,
    kernel_name: String,
    #[serde(default)]
    problem_size: Value,
    tune_params_keys: Vec<String>,
    cache: Params,
}

pub fn is_cache(text: &str) -> bool {
    let start = text.trim_start().strip_prefix('{').map(str::trim_start);
    start.is_some_and(|start| !start.starts_with("\"ktune_export\"")) && text.contains("\"tune_params_keys\"")
}

pub fn trials(path: &Path, text: &str) -> Result<Vec<Trial>> {
    let cache =
        parse(text).with_context(|| format!("{} is not a whole Kernel Tuner cache", path.display()))?;
    let problem = Problem {
        kernel: cache.kernel_name.clone(),
        file: "(Kernel Tuner)".into(),
        revision: String::new(),
        size: size(&cache.problem_size),
    };
    let device = device(&cache.device_name);
    let trial = |(position, (name, entry)): (usize, (&String, &Value))| {
        let param = |key: &String| entry.get(key).map(|value| (key.clone(), value.clone()));
        let Some(params) = cache.tune_params_keys.iter().map(param).collect::<Option<Params>>() else {
            bail!("{}: the entry \"{name}\" lacks one of the `tune_params_keys`", path.display());
        };
        let (status, time_ms, reason) = outcome(entry);
        Ok(Trial {
            key: key_of([problem.id(), device.id(), Value::from(params.clone()).to_string()]),
            problem: problem.clone(),
            device: device.clone(),
            params,
            is_reference: false,
            status,
            reason,
            time_ms,
            error_ms: None,
            runs: entry["times"].as_array().map_or(0, |times| times.len() as u32),
            rematched: false,
            limit_s: None,
            code: String::new(),
            build_log: String::new(),
            tried_at: position as i64,
            measured_at: 0,
        })
    };
    cache.cache.iter().enumerate().map(trial).collect()
}

/// A run that was interrupted leaves off the last two braces, and Python writes a bare `NaN`.
fn parse(text: &str) -> serde_json::Result<Cache> {
    let text = ["NaN", "Infinity"]
        .iter()
        .fold(text.to_owned(), |text, word| text.replace(&format!("\": {word}"), "\": null"));
    serde_json::from_str(&text).or_else(|error| match error.is_eof() {
        true => serde_json::from_str(&format!("{}}}}}", text.trim_end().trim_end_matches(','))),
        false => Err(error),
    })
}

fn outcome(entry: &Value) -> (Status, Option<f64>, String) {
    let error = entry["__error__"].as_str().or(entry["time"].as_str());
    // Old versions mark a failure with a time of 1e20.
    match (error, entry["time"].as_f64().filter(|time| (0.0..1e19).contains(time))) {
        (None, Some(time)) => (Status::Ok, Some(time), String::new()),
        (Some(name @ "CompilationFailedConfig"), _) => (Status::BuildError, None, name.into()),
        _ => (Status::LaunchError, None, error.unwrap_or("no time").into()),
    }
}

fn size(problem_size: &Value) -> Size {
    let lengths = problem_size.as_array().map_or(std::slice::from_ref(problem_size), Vec::as_slice);
    let named = ["x", "y", "z"].into_iter().zip(lengths);
    named.filter_map(|(axis, length)| Some((axis.into(), length.as_i64()?))).collect()
}

/// A cache gives nothing but the name.
fn device(name: &str) -> Device {
    let is_nvidia = name.to_lowercase().contains("nvidia");
    Device {
        api: if is_nvidia { Api::Cuda } else { Api::OpenCl },
        vendor: if is_nvidia { "nvidia" } else { "" }.into(),
        name: name.into(),
        architecture: String::new(),
        kind: DeviceKind::Gpu,
        platform: "Kernel Tuner".into(),
        driver: String::new(),
    }
}
