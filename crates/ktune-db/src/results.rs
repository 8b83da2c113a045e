//! Winners and trials, of which there may be too many to hold in memory.

use crate::read::StoredSearch;
use crate::{Contents, Database, Error, Filter};
use ktune_model::{Device, Problem, Trial, Winner};
use std::{collections::BTreeSet, io, path::Path};

/// Trials that are read under one lock. Between batches a search may write.
const BATCH: usize = 1024;

pub struct Results {
    pub winners: Vec<Winner>,
    /// Sorted.
    searches: Vec<(Problem, Device)>,
    trials: Trials,
}

enum Trials {
    Stored(Database, Vec<StoredSearch>),
    Loaded(Vec<Trial>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    AsTried,
    /// By problem, device and key.
    BySearch,
}

impl From<Contents> for Results {
    fn from(Contents { winners, trials }: Contents) -> Self {
        let searches: BTreeSet<_> = trials.iter().map(|trial| (&trial.problem, &trial.device)).collect();
        let searches =
            searches.into_iter().map(|(problem, device)| (problem.clone(), device.clone())).collect();
        Self { winners, searches, trials: Trials::Loaded(trials) }
    }
}

impl Results {
    pub fn open(database: &Path) -> Result<Self, Error> {
        let database = Database::open_read_only(database)?;
        let (winners, ids) = (database.winners(Filter::default())?, database.searches()?);
        let searches: BTreeSet<_> = ids.iter().map(|(search, _)| search.clone()).collect();
        Ok(Self { winners, searches: searches.into_iter().collect(), trials: Trials::Stored(database, ids) })
    }

    /// Each problem and device that has trials, in order.
    pub fn searches(&self) -> &[(Problem, Device)] {
        &self.searches
    }

    /// The place of the trial's search among [`Results::searches`].
    pub fn search_of(&self, trial: &Trial) -> Option<usize> {
        self.searches
            .binary_search_by(|(problem, device)| (problem, device).cmp(&(&trial.problem, &trial.device)))
            .ok()
    }

    /// Those of the trials and of the winners, with repeats.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.searches
            .iter()
            .map(|(problem, _)| problem)
            .chain(self.winners.iter().map(|winner| &winner.problem))
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&Problem, &Device) -> bool) {
        self.winners.retain(|winner| is_wanted(&winner.problem, &winner.device));
        self.searches.retain(|(problem, device)| is_wanted(problem, device));
    }

    /// Only the keys of a database's trials are held at once.
    pub fn for_each_trial(
        &self,
        order: Order,
        mut visit: impl FnMut(&Trial) -> io::Result<()>,
    ) -> io::Result<()> {
        let rank =
            |search: usize, tried_at: i64| if order == Order::AsTried { tried_at } else { search as i64 };
        let (database, ids) = match &self.trials {
            Trials::Stored(database, ids) => (database, ids),
            Trials::Loaded(trials) => {
                let ranked = trials
                    .iter()
                    .filter_map(|trial| Some((rank(self.search_of(trial)?, trial.tried_at), trial)));
                let mut ranked: Vec<_> = ranked.collect();
                ranked.sort_by_key(|&(rank, trial)| (rank, &trial.key));
                return ranked.into_iter().try_for_each(|(_, trial)| visit(trial));
            }
        };
        let mut keys = Vec::new();
        for (search, ids) in
            ids.iter().filter_map(|(search, ids)| Some((self.searches.binary_search(search).ok()?, ids)))
        {
            let own = database.trial_keys(ids).map_err(io::Error::other)?;
            keys.extend(own.into_iter().map(|(tried_at, key)| (rank(search, tried_at), key)));
        }
        keys.sort_unstable();
        keys.chunks(BATCH).try_for_each(|batch| {
            let trials = database.trials_by_key(batch.iter().map(|(_, key)| key.as_str()));
            trials.map_err(io::Error::other)?.iter().try_for_each(&mut visit)
        })
    }
}
