//! Shares the processor between compiling and timing.
//!
//! While a CPU device times a variant, every other worker is stopped by a signal. Waiting for them
//! to finish instead would leave cores idle until the slowest compile ends.

use crate::unix;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

struct State {
    workers: Vec<u32>,
    /// The worker that has the machine to itself.
    owner: Option<u32>,
    sharers: usize,
    /// Turns go by ticket, so that timing on a CPU cannot starve a GPU's search.
    next_ticket: u64,
    serving: u64,
}

static STATE: Mutex<State> =
    Mutex::new(State { workers: Vec::new(), owner: None, sharers: 0, next_ticket: 0, serving: 0 });
static CHANGED: Condvar = Condvar::new();

/// A turn on the machine. A thread that holds one must not ask for another.
pub struct Turn {
    is_exclusive: bool,
}

/// For work that must neither disturb a CPU's timing nor be stopped halfway.
pub fn share() -> Turn {
    wait_for_turn(|state| state.owner.is_none()).sharers += 1;
    Turn { is_exclusive: false }
}

/// Stops every other worker until the turn is dropped.
pub fn reserve_for(worker: u32) -> Turn {
    let mut state = wait_for_turn(|state| state.owner.is_none() && state.sharers == 0);
    state.owner = Some(worker);
    state.workers.iter().filter(|&&other| other != worker).for_each(|&other| unix::pause(other));
    Turn { is_exclusive: true }
}

pub fn is_reserved() -> bool {
    state().owner.is_some()
}

pub fn is_paused(worker: u32) -> bool {
    state().owner.is_some_and(|owner| owner != worker)
}

pub fn register(worker: u32) {
    let mut state = state();
    state.workers.push(worker);
    if state.owner.is_some() {
        unix::pause(worker);
    }
}

/// For a process that is about to end. No worker can be registered while the result lives.
pub fn kill_all() -> impl Sized {
    let state = state();
    state.workers.iter().for_each(|&worker| unix::kill(worker));
    state
}

/// Must come before the process is reaped, after which its number may be another's.
pub fn forget(worker: u32) {
    state().workers.retain(|&other| other != worker);
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = state();
        if self.is_exclusive {
            state.owner = None;
            state.workers.iter().for_each(|&worker| unix::resume(worker));
        } else {
            state.sharers -= 1;
        }
        CHANGED.notify_all();
    }
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_for_turn(is_free: fn(&State) -> bool) -> MutexGuard<'static, State> {
    let mut state = state();
    let ticket = state.next_ticket;
    state.next_ticket += 1;
    let waited = CHANGED.wait_while(state, |state| state.serving != ticket || !is_free(state));
    let mut state = waited.unwrap_or_else(PoisonError::into_inner);
    state.serving += 1;
    CHANGED.notify_all();
    state
}
