//! One search's view of the database.

use super::coordinator::Search;
use super::session::Session;
use anyhow::{Result, anyhow};
use ktune_core::strategy::Prior;
use ktune_core::{Space, Variant};
use ktune_db::{Database, Filter};
use ktune_device::Built;
use ktune_model::{Details, Device, InputFile, Original, Problem, Trial, Winner};
use std::collections::BTreeMap;
use std::path::Path;

pub struct Store {
    database: Database,
    problem: Problem,
    device: Device,
}

impl Store {
    pub fn open(path: &Path, problem: Problem, device: &Device) -> Result<Self> {
        Ok(Self { database: Database::open(path)?, problem, device: device.clone() })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn earlier(&self) -> Result<Vec<Trial>> {
        Ok(self.database.trials(Filter {
            kernel: None,
            problem: Some(&self.problem),
            device: Some(&self.device),
        })?)
    }

    /// This kernel's results on other devices, at other sizes, and before it was edited.
    pub fn priors(&self, space: &Space) -> Result<Vec<Prior>> {
        let mut priors: BTreeMap<(Problem, Device), Prior> = BTreeMap::new();
        for trial in
            self.database.trials(Filter { kernel: Some(&self.problem.kernel), ..Filter::default() })?
        {
            if (&trial.problem, &trial.device) != (&self.problem, &self.device)
                && let Some(point) = space.point_of(&trial.params)
            {
                priors.entry((trial.problem, trial.device)).or_default().results.push((point, trial.time_ms));
            }
        }
        Ok(priors.into_values().collect())
    }

    pub fn record<'a>(&self, trials: impl IntoIterator<Item = &'a Trial>) -> Result<()> {
        let mut trials = trials.into_iter().peekable();
        if trials.peek().is_some() {
            self.database.atomically(|| trials.try_for_each(|trial| self.database.put_trial(trial)))?;
        }
        Ok(())
    }

    /// The stored winner, if it is of this revision.
    pub fn incumbent(&self) -> Result<Option<Winner>> {
        let winner = self.database.winner(&self.problem, &self.device)?;
        Ok(winner.filter(|winner| winner.problem == self.problem))
    }

    /// Stores the best so far, so that a search that is killed still leaves a winner.
    pub fn offer_leader(&self, session: &Session, search: &Search, index: usize) -> Result<()> {
        let Some(built) = &search.entries[index].built else { return Ok(()) };
        let winner = self.winner(session, search, index, built)?;
        self.offer(&winner, |incumbent| winner.time_ms < incumbent.time_ms)
    }

    /// Another run may be deciding at this moment, so the incumbent is judged under the lock.
    pub fn offer(&self, winner: &Winner, displaces: impl FnOnce(&Winner) -> bool) -> Result<()> {
        self.database.atomically(|| {
            if self.incumbent()?.is_none_or(|incumbent| displaces(&incumbent)) {
                self.database.put_winner(winner)?;
            }
            Ok(())
        })
    }

    pub fn winner(&self, session: &Session, search: &Search, index: usize, built: &Built) -> Result<Winner> {
        let entry = &search.entries[index];
        let variant = session.variant(&entry.point).map_err(|stop| anyhow!("{stop}"))?;
        let mut details = with_entries(&variant, built);
        details.inputs = self.inputs(session)?;
        if session.instance.project.is_derived() && !entry.trial.is_reference && !self.problem.size.is_empty()
        {
            details.original = original(session, search);
        }
        details.reference_ms = search.reference().and_then(|reference| reference.trial.time_ms);
        Ok(Winner {
            problem: self.problem.clone(),
            device: self.device.clone(),
            trial: entry.trial.key.clone(),
            params: entry.trial.params.clone(),
            time_ms: entry.trial.time_ms.ok_or_else(|| anyhow!("a variant that failed cannot win"))?,
            source: variant.source,
            binary: built.binary.clone(),
            details,
            decided_at: ktune_db::now(),
        })
    }

    pub fn inputs(&self, session: &Session) -> Result<Vec<InputFile>> {
        let directory = std::path::absolute(self.database.path())?.with_file_name("").canonicalize()?;
        let inputs = session.instance.project.inputs.iter().map(|input| {
            let path = pathdiff::diff_paths(&input.path, &directory).unwrap_or(input.path.clone());
            InputFile { role: input.role, path: path.to_string_lossy().into(), hash: input.hash.clone() }
        });
        Ok(inputs.collect())
    }
}

/// The kernel that the variants were derived from, if it passed.
fn original(session: &Session, search: &Search) -> Option<Box<Original>> {
    let entry = search.reference().filter(|entry| entry.trial.time_ms.is_some())?;
    let (variant, program) = session
        .baseline_so_far()?
        .as_ref()
        .ok()?
        .standard
        .as_ref()
        .filter(|_| session.trusts_first_configuration())?;
    let (params, source) = (entry.trial.params.clone(), variant.source.clone());
    Some(Box::new(Original { params, source, details: with_entries(variant, &program.built) }))
}

/// The variant's details, with its kernels named as the binary knows them.
fn with_entries(variant: &Variant, built: &Built) -> Details {
    let mut details = variant.details.clone();
    for (launch, step) in details.launches.iter_mut().zip(&variant.plan.steps) {
        launch.entry = built.entries.get(step.kernel).unwrap_or(&variant.kernels[step.kernel]).clone();
    }
    details
}
