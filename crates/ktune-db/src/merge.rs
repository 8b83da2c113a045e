//! Joining databases, and dropping what is out of date.

use crate::{Contents, Database, Error, Filter};
use ktune_model::{InputFile, Problem, Status, Trial, Winner};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// How many records a merge added or replaced, or a pruning removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub trials: usize,
    pub winners: usize,
    /// What only another search can settle.
    pub warnings: BTreeSet<String>,
}

impl Database {
    /// Adds `others` in one transaction. Their order does not matter, nor does a repeat.
    pub fn merge(&self, others: &Contents) -> Result<Changes, Error> {
        self.atomically(|| {
            let own_winners = self.winners(Filter::default())?;
            let own_trials = self.trials(Filter::default())?;
            let mut trials: HashMap<&str, &Trial> = own_trials.iter().map(|t| (&*t.key, t)).collect();
            let mut changed = HashSet::new();
            for trial in &others.trials {
                if trials.get(&*trial.key).is_none_or(|kept| trial.supersedes(kept)) {
                    trials.insert(&trial.key, trial);
                    changed.insert(&trial.key);
                    self.put_trial(trial)?;
                }
            }
            let mut changes = Changes { trials: changed.len(), ..Changes::default() };
            let mut slots: BTreeMap<String, Vec<&Winner>> = BTreeMap::new();
            for winner in own_winners.iter().chain(&others.winners) {
                slots.entry(winner.slot()).or_default().push(winner);
            }
            for rivals in slots.values() {
                let Some(winner) = best(rivals, &trials) else {
                    let Winner { problem: Problem { kernel, file, .. }, device, .. } = rivals[0];
                    changes.warnings.insert(format!(
                        "the winner of {kernel} on {} failed elsewhere; `ktune search {file}` there picks the next",
                        device.name
                    ));
                    continue;
                };
                if !own_winners.contains(winner) {
                    self.put_winner(winner)?;
                    changes.winners += 1;
                }
            }
            Ok(changes)
        })
    }

    /// Removes the results of each kernel file's earlier revisions, unless the files on disk are
    /// still, or again, those of one, or may be.
    pub fn prune(&self, dry_run: bool) -> Result<Changes, Error> {
        let changes = self.atomically(|| {
            let (trials, winners) = (self.trials(Filter::default())?, self.winners(Filter::default())?);
            let measured = trials.iter().map(|trial| (trial.measured_at, &trial.problem));
            let decided = winners.iter().map(|winner| (winner.decided_at, &winner.problem));
            let mut history: Vec<_> = measured.chain(decided).collect();
            history.sort();
            let latest: HashMap<_, _> = history.iter().map(|(_, p)| ((&p.kernel, &p.file), *p)).collect();
            let on_disk = winners.iter().filter(|winner| self.matches_disk(winner) == Some(true));
            let kept: Vec<_> =
                on_disk.map(|winner| &winner.problem).chain(latest.values().copied()).collect();
            let mut old: HashSet<_> = history.iter().map(|(_, problem)| *problem).collect();
            old.retain(|problem| !kept.iter().any(|kept| kept.has_code_of(problem)));
            // Only winners record their files, so an edit may have gone back to any revision.
            let mut warnings = BTreeSet::new();
            for Problem { kernel, file, .. } in
                latest.values().filter(|latest| self.was_edited(latest, &winners))
            {
                if old.extract_if(|old| (&old.kernel, &old.file) == (kernel, file)).count() > 0 {
                    warnings.insert(format!(
                        "{file} has changed since its last search, so all its results stay until the next"
                    ));
                }
            }
            let is_old = |problem: &Problem| old.contains(problem);
            for id in old.iter().filter(|_| !dry_run).map(|problem| problem.id()) {
                self.execute("DELETE FROM winners WHERE problem = ?", [&id])?;
                self.execute("DELETE FROM trials WHERE problem = ?", [&id])?;
                self.execute("DELETE FROM problems WHERE id = ?", [&id])?;
            }
            Ok::<_, Error>(Changes {
                trials: trials.iter().filter(|trial| is_old(&trial.problem)).count(),
                winners: winners.iter().filter(|winner| is_old(&winner.problem)).count(),
                warnings,
            })
        })?;
        if !dry_run && changes.trials + changes.winners > 0 {
            self.execute("VACUUM", [])?;
        }
        Ok(changes)
    }

    /// `None` if none of the winner's files is known to differ, and some are not there.
    fn matches_disk(&self, winner: &Winner) -> Option<bool> {
        let is_same = |input: &InputFile| {
            let bytes = std::fs::read(self.path().with_file_name("").join(&input.path));
            bytes.ok().map(|bytes| input.matches(&bytes))
        };
        let verdicts: Vec<_> = winner.details.inputs.iter().map(is_same).collect();
        if verdicts.contains(&Some(false)) { Some(false) } else { verdicts.into_iter().min().flatten() }
    }

    fn was_edited(&self, problem: &Problem, winners: &[Winner]) -> bool {
        let latest = winners
            .iter()
            .filter(|winner| winner.problem.has_code_of(problem))
            .max_by_key(|winner| winner.decided_at);
        latest.is_some_and(|winner| self.matches_disk(winner) == Some(false))
    }
}

/// The fastest of the latest revision and spec, by the merged trials, among those that failed nowhere.
fn best<'a>(rivals: &[&'a Winner], trials: &HashMap<&str, &Trial>) -> Option<&'a Winner> {
    let trial = |winner: &Winner| trials.get(&*winner.trial);
    let sound = || rivals.iter().copied().filter(|w| trial(w).is_none_or(|t| t.status == Status::Ok));
    let latest = sound().max_by_key(|winner| (winner.decided_at, &winner.problem))?;
    let time = |winner: &Winner| trial(winner).and_then(|t| t.time_ms).unwrap_or(winner.time_ms);
    let tie_break = |w: &Winner| (w.decided_at, w.binary.len(), serde_json::to_string(w).ok());
    // New constraints keep the revision, and may rule an older winner out.
    let hashes = |winner: &'a Winner| winner.details.inputs.iter().map(|input| &input.hash);
    let current =
        sound().filter(|winner| winner.problem == latest.problem && hashes(winner).eq(hashes(latest)));
    current.min_by(|a, b| time(a).total_cmp(&time(b)).then_with(|| tie_break(b).cmp(&tie_break(a))))
}
