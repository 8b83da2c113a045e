//! One device's search: feeds the strategy's points to the lanes, and records what comes back.

use super::feed::Feed;
use super::progress::Bar;
use super::rig::Rig;
use super::session::{Attempt, Session, set_failure};
use super::store::Store;
use super::{Context, Settings, problem_of, rematch};
use crate::devices::Found;
use crate::unix;
use crate::worker::{machine, protocol::Stop};
use anyhow::{Result, anyhow, bail};
use ktune_core::data::Fill;
use ktune_core::strategy::Point;
use ktune_core::{Instance, Space};
use ktune_device::Built;
use ktune_model::{Status, Trial};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{panic, path::Path, thread};

/// As much as the main thread has, which reads the same files. The translator has a stack of its own.
const LANE_STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Search {
    /// In the order in which they were asked for, the reference first.
    pub entries: Vec<Entry>,
    /// An index into `entries`.
    pub best: Option<usize>,
    /// The winner's operations and bytes.
    pub work: (Option<f64>, Option<f64>),
    pub warnings: Vec<String>,
    pub error: Option<String>,
    /// Whether the error is that the reference failed.
    pub has_bad_reference: bool,
    /// Whether the error is no fault of the kernel's, as when a disk is full.
    pub was_cut_short: bool,
    /// Whether the reference ran, which it does not when every trial is cached.
    pub(super) has_outputs: bool,
}

pub struct Entry {
    pub point: Point,
    pub trial: Trial,
    pub cached: bool,
    /// False for the reference in a shard that does not own it.
    pub is_listed: bool,
    /// Kept for likely leaders, to spare the rematch a compile.
    pub(super) built: Option<Arc<Built>>,
    order: usize,
}

impl Search {
    /// The listed entries that passed, fastest first.
    pub(super) fn ranking(&self) -> Vec<usize> {
        let timed = self.entries.iter().zip(0..).filter(|(entry, _)| entry.is_listed);
        let mut timed: Vec<_> =
            timed.filter_map(|(entry, index)| Some((entry.trial.time_ms?, index))).collect();
        timed.sort_by(|left, right| left.0.total_cmp(&right.0));
        timed.into_iter().map(|(_, index)| index).collect()
    }

    pub fn reference(&self) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.trial.is_reference)
    }
}

pub(super) fn run(
    context: &Context,
    instance: &Instance,
    device: &Found,
    directory: &Path,
    search: &mut Search,
) -> Result<()> {
    let (settings, identity) = (context.settings, &device.info.identity);
    let space = Space::new(instance, settings.shard)?;
    let store = Store::open(&settings.database, problem_of(instance, settings.cold_cache), identity)?;
    let (earlier, rig) = (store.earlier()?, Rig::new(device, settings, directory));
    let session = Session::new(instance, &rig, identity, settings, &earlier)?;
    let mut feed = Feed::new(&space, instance, settings, &store, &earlier, &mut search.warnings)?;
    let bar = context.progress.bar(device, feed.expected);
    // Under a limit, their stacks get an eighth of it.
    let room = unix::memory_limit().map_or(usize::MAX, |limit| limit as usize / 8 / LANE_STACK_BYTES);
    let lanes = lane_count(instance, device, settings, feed.is_adaptive).min(room.max(1));
    let explored = Coordinator { session: &session, store: &store, bar: &bar, search }
        .explore(&mut feed, lanes, settings);
    search.entries.sort_by_key(|entry| entry.order);
    search.best = search.ranking().first().copied();
    let finished = explored.and_then(|()| match (session.baseline_so_far(), unix::is_interrupted()) {
        (Some(Err(Stop::Failed(_))), _) | (_, true) => Ok(()),
        _ => {
            bar.say("rematch");
            rig.set_cancelled(false);
            rematch::decide(&session, &space, &store, search)
        }
    });
    if let Some(variant) = search.best.and_then(|best| session.variant(&search.entries[best].point).ok()) {
        search.work = (variant.details.flops, variant.details.bytes);
    }
    search.warnings.extend(session.findings.drift_warning());
    account_for_reference(&session, &store, search).and(finished)
}

/// Runs the reference alone, for its outputs.
pub(super) fn capture(
    settings: &Settings,
    instance: &Instance,
    device: &Found,
    directory: &Path,
) -> Result<()> {
    let rig = Rig::new(device, settings, directory);
    let session = Session::new(instance, &rig, &device.info.identity, settings, &[])?;
    session.baseline().map(drop).map_err(|_| anyhow!("its reference did not run again"))
}

fn account_for_reference(session: &Session, store: &Store, search: &mut Search) -> Result<()> {
    let failure = match session.baseline_so_far() {
        Some(Err(Stop::Failed(failure))) => failure,
        Some(Ok(baseline)) => {
            search.has_outputs = true;
            search.warnings.extend(baseline.captured.warnings.iter().cloned());
            return Ok(());
        }
        _ => return Ok(()),
    };
    (search.best, search.has_bad_reference) = (None, true);
    let is_configuration = session.trusts_first_configuration();
    if let Some(entry) = search.entries.iter_mut().find(|entry| is_configuration && entry.trial.is_reference)
    {
        set_failure(&mut entry.trial, failure);
        entry.cached = false;
        store.record([&entry.trial])?;
    }
    let who = if is_configuration { "the reference configuration" } else { "the reference kernel" };
    let unfilled = session.instance.buffers().iter().flatten().filter(|buffer| {
        buffer.fill == Fill::Poison && buffer.element.fields.iter().any(|(_, scalar)| !scalar.is_real())
    });
    let unfilled: Vec<_> = unfilled.map(|buffer| buffer.name.as_str()).collect();
    let counter_help = format!(
        "integers with no fill start as 0x5a bytes; if the kernel counts in `{}`, give it `fill = 0`",
        unfilled.join("` or `")
    );
    let project = session.instance.project;
    let guess_help = project.guess.as_ref().map(|guess| guess.help(project.path(), &failure.reason));
    let help = match failure.status {
        _ if guess_help.is_some() => guess_help.as_deref().unwrap_or_default(),
        Status::Crash | Status::OutOfBounds if !unfilled.is_empty() => &counter_help,
        Status::Wrong
            if failure.reason.contains("values differ") && !failure.reason.contains("the input") =>
        {
            "two runs of it disagree, or it differs from `expect`: fix the race, or widen `rtol` under [check]"
        }
        _ if is_configuration => "the first value of each parameter is the reference, and must work",
        _ => "see [reference] in the spec",
    };
    let (status, reason, log) = (failure.status, &failure.reason, failure.log.trim());
    let details = match log.strip_prefix(reason.as_str()) {
        Some(rest) => rest.into(),
        None if log.is_empty() => String::new(),
        None => format!("\n{log}"),
    };
    let help = if log.contains("= help:") { String::new() } else { format!("\n  = help: {help}") };
    bail!("{who} failed ({status}), so no variant can be checked: {reason}{details}{help}")
}

/// How many variants are under way at once.
fn lane_count(instance: &Instance, device: &Found, settings: &Settings, is_adaptive: bool) -> usize {
    if device.info.is_cpu() {
        // Each lane has its own copies of the buffers.
        let bytes: u64 = instance.buffers().iter().flatten().map(|buffer| 5 * buffer.bytes as u64).sum();
        return settings.jobs.min((device.info.global_mem_size / 2 / bytes.max(1)) as usize).max(1);
    }
    // Spare lanes keep the cores compiling while others wait for the device, but ask with less knowledge.
    if is_adaptive { settings.jobs + 1 } else { 3 * settings.jobs }
}

struct Job {
    point: Point,
    order: usize,
    tried_at: i64,
}

struct Coordinator<'a> {
    session: &'a Session<'a>,
    store: &'a Store,
    bar: &'a Bar,
    search: &'a mut Search,
}

type Finished = (Job, Result<Attempt, Stop>);

impl Coordinator<'_> {
    fn explore(&mut self, feed: &mut Feed, lanes: usize, settings: &Settings) -> Result<()> {
        let ((jobs, queue), (finish, finished)) = (mpsc::channel::<Job>(), mpsc::channel());
        let (queue, session) = (&Mutex::new(queue), self.session);
        thread::scope(|scope| {
            // Owned here, so that the lanes end however this closure does.
            let jobs = jobs;
            for _ in 0..lanes {
                let finish = finish.clone();
                thread::Builder::new()
                    .stack_size(LANE_STACK_BYTES)
                    .spawn_scoped(scope, move || lane(session, queue, &finish))?;
            }
            let result = self.dispatch(feed, lanes, settings.max_time, &jobs, &finished);
            session.rig.set_cancelled(true);
            result
        })
    }

    fn dispatch(
        &mut self,
        feed: &mut Feed,
        lanes: usize,
        max_time: Option<Duration>,
        jobs: &mpsc::Sender<Job>,
        finished: &mpsc::Receiver<Finished>,
    ) -> Result<()> {
        let (start, rig) = (Instant::now(), self.session.rig);
        let (mut under_way, mut order, mut tried_at, mut result) = (0, 0, 0, Ok(()));
        let mut reference_time = None;
        loop {
            // The reference is always seen through, so that even a tiny budget gives a result. A good guess then gets
            // as long again, or that time would be lost.
            reference_time = reference_time.or(self.search.reference().map(|_| start.elapsed()));
            let awaits_guess = feed.has_guesses && self.search.entries.len() < 2;
            let is_late = max_time.zip(reference_time).is_some_and(|(limit, reference)| {
                start.elapsed() >= if awaits_guess { limit.max(2 * reference) } else { limit }
            });
            if is_late || result.is_err() || matches!(self.session.baseline_so_far(), Some(Err(_))) {
                rig.set_cancelled(true);
            }
            let is_over = rig.is_cancelled() || feed.is_done();
            // A model takes a core for milliseconds, so it does not start while a CPU is timing.
            let must_wait = feed.is_adaptive && machine::is_reserved();
            for point in if is_over || must_wait { Vec::new() } else { feed.take(lanes - under_way) } {
                tried_at = ktune_db::now().max(tried_at + 1);
                jobs.send(Job { point, order, tried_at })?;
                (under_way, order) = (under_way + 1, order + 1);
            }
            if is_over && under_way == 0 {
                return result;
            }
            let wants_more = !is_over && under_way < lanes && feed.resuming == 0;
            let patience_ms = match wants_more {
                true if under_way == 0 && !must_wait => 0,
                true => 3,
                false => 50,
            };
            let first = finished.recv_timeout(Duration::from_millis(patience_ms));
            let batch: Vec<_> = first.into_iter().chain(finished.try_iter()).collect();
            under_way -= batch.len();
            result = result.and(self.record(batch, feed));
        }
    }

    /// Commits whatever has ended, in one transaction.
    fn record(&mut self, batch: Vec<Finished>, feed: &mut Feed) -> Result<()> {
        let (known, leader, mut result) = (self.search.entries.len(), self.search.best, Ok(()));
        for (Job { point, order, .. }, attempt) in batch {
            match attempt {
                Ok(Attempt { trial, cached, built }) => {
                    feed.tell(&point, &trial);
                    let is_listed = feed.space.owns(&point);
                    self.add(Entry { point, trial, cached, is_listed, built, order });
                }
                Err(Stop::Cancelled) => {}
                Err(stop) => result = Err(anyhow!("{stop}")),
            }
        }
        let fresh = self.search.entries[known..].iter().filter(|entry| !entry.cached);
        self.store.record(fresh.map(|entry| &entry.trial))?;
        if let Some(best) =
            self.search.best.filter(|&best| Some(best) != leader && !self.search.entries[best].cached)
        {
            self.store.offer_leader(self.session, self.search, best)?;
        }
        result
    }

    fn add(&mut self, mut entry: Entry) {
        let Search { entries, best, .. } = self.search;
        let best_ms = best.and_then(|best| entries[best].trial.time_ms).unwrap_or(f64::INFINITY);
        let time_ms = entry.trial.time_ms.filter(|_| entry.is_listed).unwrap_or(f64::INFINITY);
        if time_ms < best_ms {
            *best = Some(entries.len());
        }
        entry.built = entry.built.filter(|_| time_ms < rematch::MARGIN * best_ms);
        if entry.is_listed {
            self.bar.advance(best_ms.min(time_ms));
        }
        entries.push(entry);
    }
}

fn lane(session: &Session, queue: &Mutex<mpsc::Receiver<Job>>, finish: &mpsc::Sender<Finished>) {
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv();
    while let Ok(job) = next() {
        // The coordinator waits for every job, so even a bug must answer.
        let attempt =
            panic::catch_unwind(panic::AssertUnwindSafe(|| session.attempt(&job.point, job.tried_at)));
        let attempt = attempt
            .unwrap_or_else(|_| Err(Stop::Fatal("ktune has a bug; please report the message above".into())));
        if finish.send((job, attempt)).is_err() {
            return;
        }
    }
}
