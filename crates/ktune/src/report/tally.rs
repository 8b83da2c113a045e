//! What the report needs of each search, gathered as its trials stream by.

use crate::{exchange::plain, text};
use ktune_db::{Order, Results};
use ktune_model::{Device, Problem, Status, Trial, Winner};
use std::{collections::BTreeMap, io};

/// One problem on one device.
pub struct Search<'a> {
    pub problem: &'a Problem,
    pub device: &'a Device,
    pub winner: Option<&'a Winner>,
    /// In the order in which they were tried.
    pub times: Vec<Option<f64>>,
    /// By a parameter's name and its value.
    pub times_by_value: BTreeMap<String, BTreeMap<String, Vec<f32>>>,
    /// Failures that differ only in their numbers are one kind.
    pub failures: BTreeMap<(Status, String), Failures>,
    /// How the best variant of each of the problem's devices did here.
    pub rivals: BTreeMap<&'a Device, (Status, Option<f64>)>,
    pub reference_ms: Option<f64>,
    pub measured_at: i64,
    best: Option<Trial>,
}

pub struct Failures {
    pub count: usize,
    pub example: String,
    pub reason: String,
}

/// In the order of [`Results::searches`].
pub fn searches(results: &Results) -> io::Result<Vec<Search<'_>>> {
    let mut searches: Vec<_> = results
        .searches()
        .iter()
        .map(|(problem, device)| Search::new(problem, device, &results.winners))
        .collect();
    results.for_each_trial(Order::AsTried, |trial| {
        results.search_of(trial).into_iter().for_each(|index| searches[index].add(trial));
        Ok(())
    })?;
    let mut best: BTreeMap<&Problem, Vec<_>> = BTreeMap::new();
    for search in &searches {
        best.entry(search.problem)
            .or_default()
            .extend(search.best().map(|(trial, _)| (search.device, trial.params.clone())));
    }
    if best.len() < searches.len() {
        results.for_each_trial(Order::AsTried, |trial| {
            let Some(search) = results.search_of(trial).map(|index| &mut searches[index]) else {
                return Ok(());
            };
            let same = best[search.problem].iter().filter(|(_, params)| *params == trial.params);
            search.rivals.extend(same.map(|&(device, _)| (device, (trial.status, trial.time_ms))));
            Ok(())
        })?;
    }
    Ok(searches)
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, device: &'a Device, winners: &'a [Winner]) -> Self {
        Self {
            problem,
            device,
            winner: winners.iter().find(|winner| (&winner.problem, &winner.device) == (problem, device)),
            times: Vec::new(),
            times_by_value: BTreeMap::new(),
            failures: BTreeMap::new(),
            rivals: BTreeMap::new(),
            reference_ms: None,
            measured_at: i64::MIN,
            best: None,
        }
    }

    /// The winner's trial and time. Imported results have no winner, so their fastest stands in.
    pub fn best(&self) -> Option<(&Trial, f64)> {
        self.best.as_ref().and_then(|trial| Some((trial, trial.time_ms?)))
    }

    fn add(&mut self, trial: &Trial) {
        self.times.push(trial.time_ms);
        self.measured_at = self.measured_at.max(trial.measured_at);
        if trial.is_reference {
            self.reference_ms = trial.time_ms;
        }
        for (name, value) in &trial.params {
            let times = self.times_by_value.entry(name.clone()).or_default().entry(plain(value)).or_default();
            times.extend(trial.time_ms.map(|time| time as f32));
        }
        let has_won = |trial: &Trial| self.winner.is_some_and(|winner| winner.trial == trial.key);
        let leads = |time: f64| {
            self.best().is_none_or(|(best, fastest)| has_won(trial) || !has_won(best) && time < fastest)
        };
        if trial.time_ms.is_some_and(leads) {
            self.best = Some(trial.clone());
        }
        if trial.status != Status::Ok {
            let words = trial.reason.chars().filter(|c| c.is_alphabetic()).take(60).collect();
            let first = || Failures {
                count: 0,
                example: text::params(&trial.params),
                reason: trial.reason.chars().take(400).collect(),
            };
            self.failures.entry((trial.status, words)).or_insert_with(first).count += 1;
        }
    }
}
