//! What a search prints at its end.

use super::{Entry, Report};
use crate::{peak::Peak, text};
use ktune_model::Status;
use serde_json::{Value, json};
use std::collections::HashMap;

pub fn document(reports: &[Report]) -> Value {
    let devices = reports.iter().map(|Report { device, problem, search, .. }| {
        let identity = &device.info.identity;
        let best_ms = search.best.and_then(|best| search.entries[best].trial.time_ms);
        let rate = |count: Option<f64>| Some(count? / best_ms? / 1e6);
        json!({
            "kernel": problem.as_ref().map(|problem| &problem.kernel),
            "name": identity.name,
            "id": device.id,
            "api": identity.api,
            "platform": identity.platform,
            "size": problem.as_ref().map(|problem| &problem.size),
            "reference": search.reference().map(trial),
            "best": search.best.map(|best| trial(&search.entries[best])),
            "gflops": rate(search.work.0),
            "gbs": rate(search.work.1),
            "trials": search.entries.iter().filter(|entry| entry.is_listed).map(trial).collect::<Vec<_>>(),
            "warnings": search.warnings,
            "error": search.error,
        })
    });
    json!({ "devices": devices.collect::<Vec<_>>() })
}

fn trial(Entry { trial, cached, .. }: &Entry) -> Value {
    json!({
        "params": trial.params,
        "status": trial.status,
        "time_ms": trial.time_ms,
        "cached": cached,
        "error_ms": trial.error_ms,
        "runs": trial.runs,
        "rematched": trial.rematched,
        "reason": trial.reason,
    })
}

pub fn table(reports: &[Report], peaks: &HashMap<String, Peak>) -> String {
    let header = ["device", "size", "winner", "time", "speed-up", "rate", "variants"];
    let rows: Vec<_> = reports.iter().map(|report| row(report, peaks.get(&report.device.id))).collect();
    let failures: String = reports.iter().flat_map(failures).map(|line| format!("\n{line}")).collect();
    format!("{}\n{failures}", text::table(&header, &rows))
}

fn row(Report { device, problem, search, .. }: &Report, peak: Option<&Peak>) -> Vec<String> {
    let mut cells =
        vec![device.label(), problem.as_ref().map_or(String::new(), |problem| problem.size_text())];
    let best = search.best.map(|best| &search.entries[best].trial);
    cells.extend(match best.and_then(|best| Some((best, best.time_ms?))) {
        Some((best, time_ms)) => [
            if best.params.is_empty() { "the only variant".into() } else { text::params(&best.params) },
            text::milliseconds(time_ms)
                + &best.error_ms.map_or(String::new(), |e| format!(" ±{:.1}%", 100.0 * e / time_ms)),
            text::speed_up(search.reference().and_then(|reference| reference.trial.time_ms), time_ms),
            text::rates(search.work.0, search.work.1, time_ms, peak),
        ],
        None => ["none".into(), String::new(), String::new(), String::new()],
    });
    let count = |counts: fn(&Entry) -> bool| {
        search.entries.iter().filter(|entry| entry.is_listed && counts(entry)).count()
    };
    let parts = [
        (count(|entry| entry.trial.status != Status::Ok), "failed"),
        (count(|entry| entry.cached), "cached"),
    ];
    let parts = parts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}"));
    cells.push(count(|_| true).to_string() + &parts.collect::<String>());
    cells
}

/// One example of each way in which variants failed.
fn failures(report: &Report) -> impl Iterator<Item = String> {
    Status::ALL.iter().filter(|&&status| status != Status::Ok).filter_map(|&status| {
        let mut failed = report.search.entries.iter().filter(|entry| entry.trial.status == status);
        let first = &failed.next()?.trial;
        let (id, count, params) = (&report.device.id, 1 + failed.count(), text::params(&first.params));
        Some(format!("{id}: {count} {status}, such as {params}: {}", first.reason))
    })
}
