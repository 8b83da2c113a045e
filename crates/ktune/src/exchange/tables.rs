//! Trials as CSV, and in the auto-tuning community's T4 format.

use super::plain;
use crate::text;
use anyhow::{Result, bail};
use ktune_db::{Order, Results};
use ktune_model::{Device, Problem, Status, Trial};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::{self, Write};

const COLUMNS: [&str; 12] = [
    "time_ms", "error_ms", "runs", "status", "reason", "kernel", "file", "revision", "size", "device",
    "platform", "driver",
];

/// The parameters come first, so that one search's table is a space for `ktune replay`.
pub fn csv(results: &Results, output: &mut dyn Write) -> io::Result<()> {
    let mut names: Vec<String> = Vec::new();
    results.for_each_trial(Order::AsTried, |trial| {
        let new: Vec<_> = trial.params.keys().filter(|name| !names.contains(name)).cloned().collect();
        names.extend(new);
        Ok(())
    })?;
    let title = |name: &String| match COLUMNS.contains(&name.as_str()) {
        true => format!("params.{name}"),
        false => inert(name),
    };
    let mut writer = csv::Writer::from_writer(output);
    // A closed pipe must stay recognisable.
    let cause = |error: csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    };
    writer.write_record(names.iter().map(title).chain(COLUMNS.map(String::from))).map_err(cause)?;
    results.for_each_trial(Order::AsTried, |trial| {
        let (problem, device) = (&trial.problem, &trial.device);
        let number = |value: Option<f64>| value.map_or(String::new(), |value| value.to_string());
        let params = names.iter().map(|name| trial.params.get(name).map_or(String::new(), plain));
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
            .write_record(params.chain(measured).chain(named.map(String::clone)).map(|cell| inert(&cell)))
            .map_err(cause)
    })?;
    writer.flush()
}

/// Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first.
fn inert(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// T4 has no place for a device or a size, so a file holds one search: its latest revision.
pub fn narrow_for_t4(results: &mut Results) -> Result<()> {
    let name = |(problem, device): &(Problem, Device)| {
        format!("{} of {} {} on {}", problem.kernel, problem.file, problem.size_text(), text::device(device))
    };
    let searches: BTreeSet<String> = results.searches().iter().map(name).collect();
    if searches.len() > 1 {
        let list: String = searches.iter().map(|search| format!("\n  {search}")).collect();
        bail!("a T4 file holds one search; choose one of these with --kernel, --size and --device:{list}");
    }
    if results.searches().len() > 1 {
        let mut latest = None::<Trial>;
        results.for_each_trial(Order::AsTried, |trial| {
            if latest.as_ref().is_none_or(|latest| trial.measured_at >= latest.measured_at) {
                latest = Some(trial.clone());
            }
            Ok(())
        })?;
        results.retain(|problem, device| {
            latest.as_ref().is_some_and(|l| (&l.problem, &l.device) == (problem, device))
        });
    }
    Ok(())
}

pub fn t4(results: &Results, output: &mut dyn Write) -> io::Result<()> {
    let mut separator = "";
    output.write_all(b"{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": { \"timeunit\": \"milliseconds\" },\n  \"results\": [")?;
    results.for_each_trial(Order::AsTried, |trial| {
        write!(output, "{}\n    {}", std::mem::replace(&mut separator, ","), t4_result(trial))
    })?;
    output.write_all(b"\n  ]\n}\n")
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
