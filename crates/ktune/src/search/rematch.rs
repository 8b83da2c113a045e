//! Decides the winner. The fastest of many noisy times is partly luck, so the leaders run again,
//! in turns, with nothing compiling; and they are checked again, which catches rare races.

use super::coordinator::Search;
use super::probe::{Prober, Subject, ValidSizes};
use super::rig::{Program, Runner};
use super::session::{Session, set_failure, set_time};
use super::store::Store;
use crate::worker::protocol::{Failure, Stop};
use crate::worker::with_zeros;
use anyhow::{Result, bail};
use ktune_core::statistics::{Samples, batch};
use ktune_core::strategy::Point;
use ktune_core::variant::Plan;
use ktune_core::{Space, Variant};
use ktune_device::Built;
use ktune_model::{Trial, Winner, key_of};
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// Leaders are within this factor of the fastest.
pub const MARGIN: f64 = 1.25;
const MAX_LEADERS_ON_GPU: usize = 10;
/// A CPU's driver must compile each again.
const MAX_LEADERS_ON_CPU: usize = 5;
/// If the machine has slowed down, variants outside the rematch look faster than those in it,
/// and get a heat of their own against its winner.
const MAX_HEATS: usize = 4;
const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 40;
/// Leaders are checked again in this many of the first rounds.
const CHECKED_ROUNDS: usize = 3;
/// Only a variant that runs for longer than this is spared rounds when the time is up.
const SLOW_MS: f64 = 100.0;
const RUNS_PER_ROUND: usize = 3;
const PRECISION: f64 = 0.005;
const TIME_PER_HEAT: Duration = Duration::from_secs(1);
const LEAST_TIME: Duration = Duration::from_secs(2);

pub fn decide(session: &Session, space: &Space, store: &Store, search: &mut Search) -> Result<()> {
    let (incumbent, stored) = (store.incumbent()?, store.earlier()?);
    if let Some(settled) =
        incumbent.as_ref().and_then(|winner| still_stands(winner, search, &stored).zip(Some(winner)))
    {
        let (index, mut winner) = (settled.0, settled.1.clone());
        search.best = Some(index);
        // Its files may have changed in ways that do not matter, and must not look stale.
        winner.details.inputs = store.inputs(session)?;
        let variant = session.variant(&search.entries[index].point).ok();
        variant.into_iter().for_each(|variant| {
            let details = &mut winner.details;
            (details.constraints, details.flops, details.bytes) =
                (variant.details.constraints, variant.details.flops, variant.details.bytes);
            details.has_guessed_lengths = variant.details.has_guessed_lengths;
            details.split = variant.details.split;
            let launches = details.launches.iter_mut().zip(variant.details.launches);
            launches.for_each(|(stored, fresh)| stored.scalars = fresh.scalars);
        });
        return if winner == *settled.1 {
            Ok(())
        } else {
            store.offer(&winner, |stored| stored == settled.1)
        };
    }
    let decided = match hold_heats(session, store, search) {
        Ok(decided) => decided,
        Err(Halt::Stop(Stop::Cancelled)) => return Ok(()),
        Err(Halt::Stop(stop)) => bail!("{stop}"),
        Err(Halt::Store(error)) => return Err(error),
    };
    let Some((best, built, valid_sizes)) = decided else { return Ok(()) };
    let mut winner = store.winner(session, search, best, &built)?;
    (winner.details.field, winner.details.valid_sizes) = (field(search), Some(valid_sizes.conditions));
    search.warnings.extend(valid_sizes.warning);
    match &mut winner.details.original {
        Some(original) => original.details.takes_any_size = valid_sizes.original_takes_any,
        None => {
            winner.details.takes_any_size =
                valid_sizes.original_takes_any && search.entries[best].trial.is_reference
        }
    }
    store.offer(&winner, |incumbent| {
        let was_beaten =
            search.entries.iter().any(|entry| entry.is_listed && entry.trial.key == incumbent.trial);
        let is_allowed = space.point_of(&incumbent.params).is_some_and(|point| space.allows(&point));
        was_beaten || !is_allowed || winner.time_ms < incumbent.time_ms
    })
}

/// The hash of the trials that could win.
fn field(search: &Search) -> String {
    field_of(search.ranking().into_iter().map(|index| &search.entries[index].trial))
}

fn field_of<'a>(trials: impl Iterator<Item = &'a Trial>) -> String {
    let mut keys: Vec<_> = trials.filter(|trial| trial.time_ms.is_some()).map(|trial| &trial.key).collect();
    keys.sort();
    key_of(keys)
}

/// The stored winner's entry, if it has met all that this search saw. A shard's has not, however fast.
fn still_stands(winner: &Winner, search: &Search, stored: &[Trial]) -> Option<usize> {
    let ranking = search.ranking();
    let place = ranking.iter().position(|&index| search.entries[index].trial.key == winner.trial)?;
    let is_all_cached = ranking.iter().all(|&index| search.entries[index].cached);
    let met = &winner.details.field;
    let has_met_all = *met == field(search) || (place == 0 && *met == field_of(stored.iter()));
    (is_all_cached && has_met_all && winner.details.valid_sizes.is_some()).then_some(ranking[place])
}

enum Halt {
    Stop(Stop),
    Store(anyhow::Error),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

struct Leader {
    index: usize,
    point: Point,
    variant: Variant,
    code: String,
    /// What its last checks found, once it has passed them.
    valid_sizes: Option<ValidSizes>,
    program: Program,
    plan: Plan,
    samples: Samples,
    failure: Option<Failure>,
    is_beaten: bool,
}

/// An entry, its binary, and the conditions on other sizes.
type Decision = (usize, Built, ValidSizes);

/// Returns the winner. `search.best` is right at every step, in case of Ctrl-C.
fn hold_heats(session: &Session, store: &Store, search: &mut Search) -> Result<Option<Decision>, Halt> {
    // A search that was given a time must not take twice that over slow kernels.
    let deadline = session.settings.max_time.map(|time| Instant::now() + (time / 8).max(LEAST_TIME));
    let (mut seen, mut champion) = (HashSet::new(), None::<Leader>);
    for heat in 0.. {
        let ranking = search.ranking();
        let time = |index: usize| search.entries[index].trial.time_ms.unwrap_or(f64::INFINITY);
        let Some(&fastest) = ranking.first() else { break };
        let cutoff = match &champion {
            Some(_) if heat >= MAX_HEATS || is_past(deadline) => break,
            Some(champion) => time(champion.index),
            None => MARGIN * time(fastest),
        };
        let most = if session.rig.is_cpu() { MAX_LEADERS_ON_CPU } else { MAX_LEADERS_ON_GPU };
        let near = ranking.into_iter().filter(|&index| time(index) < cutoff);
        let chosen: Vec<_> =
            near.filter(|&index| seen.insert(search.entries[index].trial.code.clone())).take(most).collect();
        if chosen.is_empty() {
            break;
        }
        let mut leaders: Vec<_> = champion.take().into_iter().collect();
        for index in chosen {
            leaders.push(enter(session, search, index)?);
        }
        let mut runner = session.rig.runner()?;
        race(session, &mut runner, &mut leaders, deadline)?;
        vet_fastest(session, &mut runner, &mut leaders)?;
        drop(runner);
        champion = settle(leaders, store, search).map_err(Halt::Store)?;
        if champion.is_none() {
            // Those that it had beaten are in the running again.
            seen.clear();
        }
    }
    let Some(mut champion) = champion else { return Ok(None) };
    if let Some(reference) = barely_beaten_reference(session, search, &champion) {
        champion = enter(session, search, reference)?;
        search.best = Some(reference);
    }
    let Leader { index, mut program, plan, valid_sizes, .. } = champion;
    if program.built.binary.is_empty() {
        // PoCL's binary holds the code for a work-group size only once it has been launched.
        let mut runner = session.rig.runner()?;
        runner.time(&program, &plan, 1)?;
        program.built.binary = runner.binary(&program).unwrap_or_default();
    }
    Ok(Some((index, program.built, valid_sizes.unwrap_or_default())))
}

fn barely_beaten_reference(session: &Session, search: &Search, champion: &Leader) -> Option<usize> {
    let reference = search.entries.iter().position(|entry| entry.trial.is_reference)?;
    let time_of = |index: usize| search.entries[index].trial.time_ms;
    let is_beaten = session.settings.least_gain?.is_met(time_of(reference)?, time_of(champion.index)?);
    (!is_beaten).then_some(reference)
}

fn enter(session: &Session, search: &Search, index: usize) -> Result<Leader, Stop> {
    let (entry, rig) = (&search.entries[index], session.rig);
    let variant = session.variant(&entry.point)?;
    let plan = with_zeros(&variant.plan, &session.baseline()?.captured.zeroed);
    let program = match &entry.built {
        Some(built) => rig.program(&variant, Built::clone(built)),
        None => rig.prepare(&variant)?,
    };
    let (point, code) = (entry.point.clone(), entry.trial.code.clone());
    Ok(Leader {
        index,
        point,
        variant,
        code,
        valid_sizes: None,
        program,
        plan,
        samples: Samples::default(),
        failure: None,
        is_beaten: false,
    })
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() > deadline)
}

/// Gives the fastest leader the checks that a winner must pass, and if it fails them the next.
fn vet_fastest<'a>(
    session: &Session<'a>,
    runner: &mut Runner<'a>,
    leaders: &mut [Leader],
) -> Result<(), Stop> {
    leaders.sort_by(|left, right| left.median().total_cmp(&right.median()));
    for leader in leaders.iter_mut().filter(|leader| leader.failure.is_none()) {
        if leader.valid_sizes.is_none() {
            match Prober::new(session, session.baseline()?, &leader.subject(), runner).check_winner() {
                Err(Stop::Failed(failure)) => leader.failure = Some(failure),
                checked => leader.valid_sizes = Some(checked?),
            }
        }
        if leader.failure.is_none() {
            break;
        }
    }
    Ok(())
}

fn race<'a>(
    session: &Session<'a>,
    runner: &mut Runner<'a>,
    leaders: &mut [Leader],
    deadline: Option<Instant>,
) -> Result<(), Stop> {
    leaders.iter_mut().for_each(|leader| (leader.samples, leader.is_beaten) = (Samples::default(), false));
    let mut start = Instant::now();
    for round in 0..MAX_ROUNDS {
        // Each round starts with another, so that none always follows the same one.
        for turn in 0..leaders.len() {
            let leader = &mut leaders[(turn + round) % leaders.len()];
            if leader.failure.is_none() && !leader.is_beaten {
                match leader.run(session, runner, round < CHECKED_ROUNDS) {
                    Err(Stop::Failed(failure)) => leader.failure = Some(failure),
                    other => other?,
                }
            }
        }
        if round == 0 {
            // That round also loaded them.
            start = Instant::now();
        }
        let is_slow = leaders.iter().any(|leader| leader.samples.median().is_some_and(|time| time > SLOW_MS));
        let is_enough = round + 1 >= MIN_ROUNDS || is_slow && is_past(deadline);
        if is_enough && (is_decided(leaders) || start.elapsed() > TIME_PER_HEAT || is_past(deadline)) {
            break;
        }
    }
    Ok(())
}

impl Leader {
    fn subject(&self) -> Subject<'_> {
        Subject { point: &self.point, variant: &self.variant, program: &self.program, code: &self.code }
    }

    fn median(&self) -> f64 {
        self.samples.median().unwrap_or(f64::INFINITY)
    }

    fn run<'a>(
        &mut self,
        session: &Session<'a>,
        runner: &mut Runner<'a>,
        is_checked: bool,
    ) -> Result<(), Stop> {
        if is_checked
            && let Some(time) =
                Prober::new(session, session.baseline()?, &self.subject(), runner).check_timed_problem()?
        {
            self.samples.extend([time]);
            return Ok(());
        }
        let count = self.samples.median().map_or(1, |median| batch(median, RUNS_PER_ROUND));
        self.samples.extend(runner.time(&self.program, &self.plan, count)?);
        Ok(())
    }
}

/// Retires those whose confidence interval lies above another's. The rest go on until one is left,
/// or until they are too close to matter.
fn is_decided(leaders: &mut [Leader]) -> bool {
    let mut running: Vec<_> =
        leaders.iter_mut().filter(|leader| leader.failure.is_none() && !leader.is_beaten).collect();
    let bar =
        running.iter().filter_map(|leader| Some(leader.samples.interval()?.1)).fold(f64::INFINITY, f64::min);
    running
        .iter_mut()
        .for_each(|leader| leader.is_beaten = leader.samples.interval().is_some_and(|(low, _)| low > bar));
    running.retain(|leader| !leader.is_beaten);
    running
        .iter()
        .all(|leader| leader.samples.is_precise(if running.len() == 1 { 4.0 * PRECISION } else { PRECISION }))
}

/// Records a heat, also for the leaders' twins, and returns its winner.
fn settle(mut leaders: Vec<Leader>, store: &Store, search: &mut Search) -> Result<Option<Leader>> {
    let mut changed = Vec::new();
    for leader in &leaders {
        let code = search.entries[leader.index].trial.code.clone();
        for entry in search.entries.iter_mut().filter(|entry| entry.trial.code == code) {
            set_time(&mut entry.trial, &leader.samples);
            entry.trial.rematched = true;
            leader.failure.iter().for_each(|failure| set_failure(&mut entry.trial, failure));
            changed.push(entry.trial.clone());
        }
    }
    leaders.retain(|leader| leader.failure.is_none());
    let champion = leaders.into_iter().min_by(|left, right| left.median().total_cmp(&right.median()));
    search.best = champion.as_ref().map(|leader| leader.index).or(search.ranking().first().copied());
    store.record(&changed)?;
    Ok(champion)
}
