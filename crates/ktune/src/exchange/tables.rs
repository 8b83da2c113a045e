//! Trials as CSV, and in the auto-tuning community's T4 format.

use super::plain;
use crate::text;
use anyhow::{Result, bail};
use ktune_db::{Status, Trial};
use serde_json::{Value, json};
use std::collections::BTreeSet;

const COLUMNS: [&str; 12] = [
    "time_ms", "error_ms", "runs", "status", "reason", "kernel", "file", "revision", "size", "device",
    "platform", "driver",
];

/// The parameters come first, so that one search's table is a space for `ktune replay`.
pub fn csv(trials: &[Trial]) -> Result<String> {
    let mut names: Vec<&String> = Vec::new();
    for name in trials.iter().flat_map(|trial| trial.params.keys()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let title = |name: &&String| match COLUMNS.contains(&name.as_str()) {
        true => format!("params.{name}"),
        false => inert(name),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(names.iter().map(title).chain(COLUMNS.map(String::from)))?;
    for trial in trials {
        let (problem, device) = (&trial.problem, &trial.device);
        let number = |value: Option<f64>| value.map_or(String::new(), |value| value.to_string());
        let params = names.iter().map(|name| trial.params.get(*name).map_or(String::new(), plain));
        let measured =
            [number(trial.time_ms), number(trial.error_ms), trial.runs.to_string(), trial.status.to_string()];
        let named = [
            &trial.reason,
            &problem.kernel,
            &problem.file,
            &problem.revision,
            &problem.size_text(),
            &device.name,
            &device.platform,
            &device.driver,
        ];
        writer
            .write_record(params.chain(measured).chain(named.map(String::clone)).map(|cell| inert(&cell)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
fn inert(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// T4 has no place for a device or a size, so a file holds one search: its latest revision.
pub fn t4(trials: &[Trial]) -> Result<String> {
    let name = |trial: &Trial| {
        let problem = &trial.problem;
        format!(
            "{} of {} {} on {}",
            problem.kernel,
            problem.file,
            problem.size_text(),
            text::device(&trial.device)
        )
    };
    let searches: BTreeSet<String> = trials.iter().map(name).collect();
    if searches.len() > 1 {
        let list: String = searches.iter().map(|search| format!("\n  {search}")).collect();
        bail!("a T4 file holds one search; choose one of these with --kernel, --size and --device:{list}");
    }
    let latest = trials.iter().max_by_key(|trial| trial.measured_at);
    let is_current =
        |trial: &&Trial| latest.is_some_and(|l| (&l.problem, &l.device) == (&trial.problem, &trial.device));
    let results: Vec<Value> = trials.iter().filter(is_current).map(t4_result).collect();
    let document =
        json!({ "schema_version": "1.0.0", "metadata": { "timeunit": "milliseconds" }, "results": results });
    Ok(serde_json::to_string_pretty(&document)? + "\n")
}

fn t4_result(trial: &Trial) -> Value {
    let invalidity = match trial.status {
        Status::Ok => "correct",
        Status::Wrong | Status::OutOfBounds => "correctness",
        Status::Crash | Status::LaunchError => "runtime",
        Status::Timeout => "timeout",
        Status::BuildError => "compile",
    };
    let time = trial.time_ms.map(|time| json!({ "name": "time", "value": time, "unit": "ms" }));
    json!({
        "configuration": trial.params,
        "times": { "runtimes": trial.time_ms.as_slice() },
        "invalidity": invalidity,
        "correctness": u8::from(trial.status == Status::Ok),
        "measurements": time.as_slice(),
        "objectives": ["time"],
    })
}
