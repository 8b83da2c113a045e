//! Which rows a device takes next.
//!
//! Chunks start small and grow until a device's speed is known. It then takes part of what it could do
//! by the time that all would finish, so a slow device never keeps a fast one waiting for long.

use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// A chunk is at most this many times the largest that its device has finished.
const GROWTH: usize = 16;
/// PoCL compiles at its first launches with and without an offset, so it takes this many to judge a device.
const TRIAL_CHUNKS: usize = 3;
/// A device this many times as fast as all the others takes its share at once. Halving it again and
/// again would cost a GPU more in part-filled launches than the others can gain.
const DOMINANT: f64 = 4.0;
/// Shares below this many seconds are not halved either.
const BRIEF: f64 = 0.002;
/// Such a device also takes this much of the others' share. If they fell behind, it would need
/// another launch for the rest, and on a GPU a small launch can take as long as a large one.
const MARGIN: f64 = 0.3;
/// How much of a device's speed is remembered after a slower chunk.
const MEMORY: f64 = 0.7;
/// A chunk this many times smaller than its device's largest may be slow for its size alone.
const SMALL: usize = 4;
const HARDLY_LONGER: f64 = 1.2;

/// What is known of a device's speed. It lasts from run to run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The rows that give each compute unit a work-group.
    wave_rows: usize,
    rows_per_second: f64,
    /// No chunk takes less, however small.
    least_seconds: f64,
    /// The most rows that have taken hardly longer than that.
    free_rows: usize,
    largest_chunk: usize,
    chunks: usize,
}

impl Pace {
    pub fn new(wave_rows: usize) -> Self {
        Pace { wave_rows, ..Pace::default() }
    }
}

pub struct Schedule {
    state: Mutex<State>,
    changed: Condvar,
    start: Instant,
}

pub(super) struct State {
    unit: usize,
    longest_seconds: f64,
    /// The last is taken first.
    pending: Vec<Range<usize>>,
    /// `None` for a device that has failed.
    paces: Vec<Option<Pace>>,
    /// Each device's chunk, and when it took it.
    taken: Vec<Option<(Range<usize>, f64)>>,
}

impl Schedule {
    pub fn new(rows: usize, unit: usize, longest_seconds: f64, paces: Vec<Option<Pace>>) -> Self {
        let state = Mutex::new(State::new(rows, unit, longest_seconds, paces));
        Schedule { state, changed: Condvar::new(), start: Instant::now() }
    }

    /// Waits while others are working, since one of them may hand its chunk back.
    pub fn take(&self, device: usize) -> Option<Range<usize>> {
        let mut state = self.state();
        while !state.is_done() {
            if let Some(rows) = state.take(device, self.start.elapsed().as_secs_f64()) {
                return Some(rows);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    pub fn finish(&self, device: usize, seconds: f64) -> Pace {
        let pace = self.state().finish(device, seconds);
        self.changed.notify_all();
        pace
    }

    /// Hands back the device's chunk, and gives it no more.
    pub fn retire(&self, device: usize) {
        let mut state = self.state();
        let chunk = state.taken[device].take();
        state.pending.extend(chunk.map(|(rows, _)| rows));
        state.paces[device] = None;
        self.changed.notify_all();
    }

    pub fn is_done(&self) -> bool {
        self.state().is_done()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    pub fn new(rows: usize, unit: usize, longest_seconds: f64, paces: Vec<Option<Pace>>) -> Self {
        let pending = std::iter::once(0..rows).collect();
        State { unit, longest_seconds, pending, taken: vec![None; paces.len()], paces }
    }

    pub fn is_done(&self) -> bool {
        self.pending.is_empty() && self.taken.iter().all(Option::is_none)
    }

    /// `None` if nothing is left, or if the others would be done before this device could finish any of it.
    pub fn take(&mut self, device: usize, now: f64) -> Option<Range<usize>> {
        let pace = self.paces[device]?;
        let speed = pace.rows_per_second;
        let others = self.paces.iter().flatten().map(|pace| pace.rows_per_second).sum::<f64>() - speed;
        let (seconds, pending) = (self.seconds_left(now), self.pending_rows());
        let share = speed * seconds;
        let units = match speed >= DOMINANT * others {
            true => ((share + MARGIN * (pending - share)) / self.unit as f64).ceil(),
            false => {
                // Whole waves, since compute units idle at the end of any other chunk.
                let wave = pace.wave_rows.div_ceil(self.unit).max(1) as f64;
                let (whole, wanted) = (share / self.unit as f64, if seconds < BRIEF { 1.0 } else { 0.5 });
                ((whole * wanted / wave).floor().max(1.0) * wave).min(whole.ceil())
            }
        };
        // Fewer would leave the device partly idle. Until a chunk has filled it, its speed is understated.
        let is_unfilled = pace.free_rows == pace.largest_chunk && pace.chunks >= TRIAL_CHUNKS;
        let units = units.max((pace.free_rows / self.unit * if is_unfilled { 2 } else { 1 }) as f64);
        let most = (speed * self.longest_seconds).min(pace.largest_chunk.saturating_mul(GROWTH) as f64);
        let units = units.min((most / self.unit as f64).floor()).max(1.0);
        let is_too_slow = pace.least_seconds > seconds && pace.chunks >= TRIAL_CHUNKS;
        let first = self.pending.pop_if(|_| !is_too_slow)?;
        let end = first.end.min(first.start.saturating_add((units as usize).saturating_mul(self.unit)));
        self.pending.extend((end < first.end).then_some(end..first.end));
        self.taken[device] = Some((first.start..end, now));
        Some(first.start..end)
    }

    pub fn finish(&mut self, device: usize, seconds: f64) -> Pace {
        let rows = self.taken[device].take().map_or(0, |(rows, _)| rows.len());
        let pace = self.paces[device].get_or_insert_default();
        let memory = if rows.saturating_mul(SMALL) < pace.largest_chunk { 1.0 } else { MEMORY };
        let least_seconds = if pace.chunks == 0 { seconds } else { seconds.min(pace.least_seconds) };
        let free_before = if pace.least_seconds < HARDLY_LONGER * least_seconds { pace.free_rows } else { 0 };
        *pace = Pace {
            wave_rows: pace.wave_rows,
            rows_per_second: (rows as f64 / seconds.max(1e-9)).max(memory * pace.rows_per_second),
            least_seconds,
            free_rows: free_before.max(if seconds < HARDLY_LONGER * least_seconds { rows } else { 0 }),
            largest_chunk: pace.largest_chunk.max(rows),
            chunks: pace.chunks + 1,
        };
        *pace
    }

    fn pending_rows(&self) -> f64 {
        self.pending.iter().map(Range::len).sum::<usize>() as f64
    }

    /// How long the pending rows should take, each device starting when its chunk should end. It is never
    /// less than the soonest that one of them could finish a chunk, so they cannot all decline.
    fn seconds_left(&self, now: f64) -> f64 {
        let devices = self.paces.iter().zip(&self.taken).filter_map(|(pace, taken)| {
            let Pace { rows_per_second: speed, least_seconds, .. } = pace.filter(|pace| pace.chunks > 0)?;
            let busy = taken
                .as_ref()
                .map_or(0.0, |(rows, since)| since + least_seconds.max(rows.len() as f64 / speed) - now)
                .max(0.0);
            Some((busy + least_seconds, busy, speed))
        });
        let mut devices: Vec<_> = devices.collect();
        devices.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut rows, mut total, mut seconds) = (self.pending_rows(), 0.0, None);
        for (soonest, busy, speed) in devices {
            if seconds.is_none_or(|seconds| soonest < seconds) {
                (rows, total) = (rows + busy * speed, total + speed);
                seconds = Some(soonest.max(rows / total));
            }
        }
        seconds.unwrap_or(0.0)
    }
}
