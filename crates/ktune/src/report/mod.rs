//! The HTML report. This module works out the figures, and `page.html` lays them out and escapes them.

mod chart;

use crate::{exchange::plain, text};
use anyhow::Result;
use ktune_db::{Contents, Device, Problem, Status, Trial, Winner};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The page counts every failure, and lists this many kinds for each device.
const LISTED_FAILURES: usize = 12;

/// One problem on one device.
struct Search<'a> {
    device: &'a Device,
    trials: Vec<&'a Trial>,
    winner: Option<&'a Winner>,
}

pub fn page(contents: &Contents) -> Result<String> {
    let mut problems: BTreeMap<&Problem, BTreeMap<&Device, Vec<&Trial>>> = BTreeMap::new();
    for trial in &contents.trials {
        problems.entry(&trial.problem).or_default().entry(&trial.device).or_default().push(trial);
    }
    let mut problems: Vec<_> = problems.into_iter().collect();
    let latest = latest_revisions(contents);
    let is_old = |problem: &Problem| latest[&(&problem.kernel, &problem.file)] != &problem.revision;
    problems.sort_by_key(|&(problem, _)| (is_old(problem), &problem.kernel, &problem.file, &problem.size));
    let sections = problems.into_iter().map(|(problem, devices)| {
        let search = |(device, trials)| {
            let winner = contents.winners.iter().find(|w| (&w.problem, &w.device) == (problem, device));
            Search { device, trials, winner }
        };
        section(problem, is_old(problem), &devices.into_iter().map(search).collect::<Vec<_>>())
    });
    let context = json!({ "sections": sections.collect::<Result<Vec<_>>>()? });
    let environment = minijinja::Environment::new();
    // The name's suffix turns on HTML escaping.
    Ok(environment.render_named_str(
        "page.html",
        include_str!("page.html"),
        minijinja::value::Serde(context),
    )?)
}

fn latest_revisions(contents: &Contents) -> BTreeMap<(&String, &String), &String> {
    let measured = contents.trials.iter().map(|trial| (trial.measured_at, &trial.problem));
    let mut history: Vec<_> =
        measured.chain(contents.winners.iter().map(|w| (w.decided_at, &w.problem))).collect();
    history.sort();
    history.into_iter().map(|(_, p)| ((&p.kernel, &p.file), &p.revision)).collect()
}

fn section(problem: &Problem, is_old: bool, searches: &[Search]) -> Result<Value> {
    let curves: Vec<Vec<f64>> = searches.iter().map(Search::convergence).collect();
    let devices = searches.iter().enumerate().map(|(index, search)| {
        let best = search.best();
        let reference =
            search.trials.iter().rfind(|trial| trial.is_reference).and_then(|trial| trial.time_ms);
        let reference = search.winner.and_then(|winner| winner.details.reference_ms).or(reference);
        let rate = |w: &Winner| text::rates(w.details.flops, w.details.bytes, w.time_ms, None);
        json!({
            "name": text::device(search.device),
            "driver": search.device.driver,
            "colour": chart::css_colour(index),
            "winner": best.map(|(trial, _)| text::params(&trial.params)),
            "time": best.map(|(_, time)| text::milliseconds(time)),
            "speed_up": best.map(|(_, time)| text::speed_up(reference, time)),
            "rate": search.winner.map(rate),
            "tried": search.trials.len(),
            "failed": search.trials.iter().filter(|trial| trial.status != Status::Ok).count(),
            "elsewhere": searches.iter().map(|other| search.winner_on(other)).collect::<Vec<_>>(),
            "effects": search.effects(),
            "failures": search.failures(),
        })
    });
    Ok(json!({
        "kernel": problem.kernel,
        "file": problem.file,
        "size": problem.size_text(),
        "is_old": is_old,
        "devices": devices.collect::<Vec<_>>(),
        "chart": chart::convergence(&curves)?,
    }))
}

impl Search<'_> {
    /// The winner's trial and time. Imported results have no winner, so their fastest stands in.
    fn best(&self) -> Option<(&Trial, f64)> {
        let timed = || self.trials.iter().filter_map(|&trial| Some((trial, trial.time_ms?)));
        let chosen = self.winner.and_then(|winner| timed().find(|(trial, _)| trial.key == winner.trial));
        chosen.or_else(|| timed().min_by(|a, b| a.1.total_cmp(&b.1)))
    }

    /// Gives a time as a percentage of the winner's speed.
    fn scale(&self) -> impl Fn(f64) -> f64 {
        let best = self.best().map_or(0.0, |(_, time)| time);
        move |time| if time > best { 100.0 * best / time } else { 100.0 }
    }

    fn convergence(&self) -> Vec<f64> {
        let (percent, mut so_far) = (self.scale(), 0.0);
        let step = |trial: &&Trial| {
            so_far = trial.time_ms.map_or(0.0, &percent).max(so_far);
            so_far
        };
        self.trials.iter().map(step).collect()
    }

    fn winner_on(&self, other: &Search) -> Value {
        let same =
            |(winner, _): (&Trial, f64)| other.trials.iter().rfind(|trial| trial.params == winner.params);
        match self.best().and_then(same) {
            None => json!({ "note": "not tried" }),
            Some(Trial { time_ms: Some(time), .. }) => {
                json!({ "percent": other.scale()(*time).round() as u8 })
            }
            Some(trial) => json!({ "note": trial.status.name(), "failed": true }),
        }
    }

    /// For each value of each parameter that varies: the best and the median speed with it.
    fn effects(&self) -> Vec<Value> {
        let Some((winner, _)) = self.best() else { return Vec::new() };
        let percent = self.scale();
        let effect = |(name, chosen): (&String, &Value)| {
            let mut groups: BTreeMap<String, Vec<f64>> = BTreeMap::new();
            for trial in &self.trials {
                if let Some(value) = trial.params.get(name) {
                    groups.entry(plain(value)).or_default().extend(trial.time_ms.map(&percent));
                }
            }
            let mut groups: Vec<_> = groups.into_iter().collect();
            let number = |value: &str| value.parse().unwrap_or(f64::INFINITY);
            groups.sort_by(|a, b| number(&a.0).total_cmp(&number(&b.0)));
            let row = |(value, mut speeds): (String, Vec<f64>)| {
                speeds.sort_by(f64::total_cmp);
                let [best, median] =
                    [speeds.last(), speeds.get(speeds.len() / 2)].map(|p| p.map(|p| p.round() as u8));
                json!({ "chosen": value == plain(chosen), "value": value, "best": best, "median": median, "count": speeds.len() })
            };
            (groups.len() > 1)
                .then(|| json!({ "name": name, "rows": groups.into_iter().map(row).collect::<Vec<_>>() }))
        };
        winner.params.iter().filter_map(effect).collect()
    }

    /// Failures that differ only in their numbers are one kind. The commonest comes first.
    fn failures(&self) -> Vec<Value> {
        let mut kinds: BTreeMap<(Status, String), Vec<&Trial>> = BTreeMap::new();
        for trial in self.trials.iter().filter(|trial| trial.status != Status::Ok) {
            let words = trial.reason.chars().filter(|c| c.is_alphabetic()).take(60).collect();
            kinds.entry((trial.status, words)).or_default().push(trial);
        }
        let mut kinds: Vec<Vec<&Trial>> = kinds.into_values().collect();
        kinds.sort_by_key(|trials| std::cmp::Reverse(trials.len()));
        let describe = |trials: &Vec<&Trial>| {
            let (example, reason) = (text::params(&trials[0].params), trials[0].reason.chars().take(400));
            json!({ "status": trials[0].status.name(), "count": trials.len(), "example": example, "reason": reason.collect::<String>() })
        };
        kinds.iter().take(LISTED_FAILURES).map(describe).collect()
    }
}
