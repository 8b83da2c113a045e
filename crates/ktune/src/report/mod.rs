//! The HTML report. This module works out the figures, and `page.html` lays them out and escapes them.

mod chart;
mod tally;

use crate::{exchange::plain, text};
use anyhow::Result;
use ktune_db::Results;
use ktune_model::{Problem, Status, Winner};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use tally::{Failures, Search};

/// The page counts every failure, and lists this many kinds for each device.
const LISTED_FAILURES: usize = 12;

pub fn page(results: &Results) -> Result<String> {
    let searches = tally::searches(results)?;
    let mut problems: Vec<_> = searches.chunk_by(|left, right| left.problem == right.problem).collect();
    let latest = latest_revisions(&searches, &results.winners);
    let is_old = |problem: &Problem| latest[&(&problem.kernel, &problem.file)] != &problem.revision;
    problems.sort_by_key(|searches| {
        let problem = searches[0].problem;
        (is_old(problem), &problem.kernel, &problem.file, &problem.size)
    });
    let sections = problems
        .into_iter()
        .map(|searches| section(searches[0].problem, is_old(searches[0].problem), searches));
    let context = json!({ "sections": sections.collect::<Result<Vec<_>>>()? });
    let environment = minijinja::Environment::new();
    // The name's suffix turns on HTML escaping.
    Ok(environment.render_named_str(
        "page.html",
        include_str!("page.html"),
        minijinja::value::Serde(context),
    )?)
}

fn latest_revisions<'a>(
    searches: &[Search<'a>],
    winners: &'a [Winner],
) -> BTreeMap<(&'a String, &'a String), &'a String> {
    let measured = searches.iter().map(|search| (search.measured_at, search.problem));
    let mut history: Vec<_> = measured.chain(winners.iter().map(|w| (w.decided_at, &w.problem))).collect();
    history.sort();
    history.into_iter().map(|(_, p)| ((&p.kernel, &p.file), &p.revision)).collect()
}

fn section(problem: &Problem, is_old: bool, searches: &[Search]) -> Result<Value> {
    let curves: Vec<Vec<f64>> = searches.iter().map(Search::convergence).collect();
    let devices = searches.iter().enumerate().map(|(index, search)| {
        let best = search.best();
        let reference = search.winner.and_then(|winner| winner.details.reference_ms).or(search.reference_ms);
        let rate = |w: &Winner| text::rates(w.details.flops, w.details.bytes, w.time_ms, None);
        json!({
            "name": text::device(search.device),
            "driver": search.device.driver,
            "colour": chart::css_colour(index),
            "winner": best.map(|(trial, _)| text::params(&trial.params)),
            "time": best.map(|(_, time)| text::milliseconds(time)),
            "speed_up": best.map(|(_, time)| text::speed_up(reference, time)),
            "rate": search.winner.map(rate),
            "tried": search.times.len(),
            "failed": search.failures.values().map(|kind| kind.count).sum::<usize>(),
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
    /// Gives a time as a percentage of the winner's speed.
    fn scale(&self) -> impl Fn(f64) -> f64 {
        let best = self.best().map_or(0.0, |(_, time)| time);
        move |time| if time > best { 100.0 * best / time } else { 100.0 }
    }

    fn convergence(&self) -> Vec<f64> {
        let (percent, mut so_far) = (self.scale(), 0.0);
        let step = |time_ms: &Option<f64>| {
            so_far = time_ms.map_or(0.0, &percent).max(so_far);
            so_far
        };
        self.times.iter().map(step).collect()
    }

    fn winner_on(&self, other: &Search) -> Value {
        match other.rivals.get(self.device).filter(|_| self.best().is_some()) {
            None => json!({ "note": "not tried" }),
            Some((_, Some(time))) => {
                json!({ "percent": other.scale()(*time).round() as u8 })
            }
            Some((status, _)) => json!({ "note": status.name(), "failed": true }),
        }
    }

    /// For each value of each parameter that varies: the best and the median speed with it.
    fn effects(&self) -> Vec<Value> {
        let Some((winner, _)) = self.best() else { return Vec::new() };
        let percent = self.scale();
        let effect = |(name, chosen): (&String, &Value)| {
            let speeds = |times: &Vec<f32>| times.iter().map(|&time| percent(time.into())).collect();
            let mut groups: Vec<(String, Vec<f64>)> = self
                .times_by_value
                .get(name)?
                .iter()
                .map(|(value, times)| (value.clone(), speeds(times)))
                .collect();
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

    /// The commonest kind comes first.
    fn failures(&self) -> Vec<Value> {
        let mut kinds: Vec<_> = self.failures.iter().collect();
        kinds.sort_by_key(|(_, kind)| std::cmp::Reverse(kind.count));
        let describe = |((status, _), Failures { count, example, reason }): (&(Status, _), &Failures)| json!({ "status": status.name(), "count": count, "example": example, "reason": reason });
        kinds.into_iter().take(LISTED_FAILURES).map(describe).collect()
    }
}
