//! Decides which thread runs a queue's steps.
//!
//! Most programs wait soon after they launch. So a thread that waits runs the steps itself, which costs no handover
//! and leaves no processor to a thread that only waits. For programs that go on with other work, a watcher looks at
//! the queues now and then, and gives each one that has stood still since its last look to a runner thread. Every
//! queue therefore makes progress whatever the others do, as kernels that wait for each other need.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

/// Between the watcher's looks, and the same while the processors are busy anyway.
const NAP: Duration = Duration::from_micros(250);
const BUSY_NAP: Duration = Duration::from_millis(2);
/// After so many looks without any work, the watcher sleeps until there is some.
const IDLE_LOOKS: u32 = 40;
/// A runner without work ends after this long.
const LINGERING: Duration = Duration::from_millis(200);
const MAX_RUNNERS: usize = 256;

pub enum Step {
    Work(Box<dyn FnOnce() + Send>),
    /// A function of the program's, which only a runner may call.
    Host(Box<dyn FnOnce() + Send>),
    /// Until so many of that queue's steps have finished.
    Wait(Arc<Line>, u64),
}

/// One queue's steps.
#[derive(Default)]
pub struct Line {
    added: AtomicU64,
    finished: AtomicU64,
    /// The earliest position that a sleeping thread waits for, so that no other step wakes it.
    wanted: AtomicU64,
    /// Locked only under [`STATE`].
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    steps: VecDeque<Step>,
    is_running: bool,
    is_listed: bool,
    /// It has not moved since the watcher's last look.
    was_seen: bool,
}

struct State {
    /// The queues that may have steps, oldest first.
    lines: VecDeque<Arc<Line>>,
    has_watcher: bool,
    idle_looks: u32,
    /// The threads that are running a step.
    running: usize,
    runners: usize,
    idle_runners: usize,
    /// A runner has been told that there is work, and has not looked yet.
    is_runner_called: bool,
}

static STATE: Mutex<State> = Mutex::new(State {
    lines: VecDeque::new(),
    has_watcher: false,
    idle_looks: 0,
    running: 0,
    runners: 0,
    idle_runners: 0,
    is_runner_called: false,
});
static WATCHER: Condvar = Condvar::new();
static RUNNERS: Condvar = Condvar::new();
static WAITERS: Condvar = Condvar::new();

type Guard = MutexGuard<'static, State>;

impl Line {
    pub fn added(&self) -> u64 {
        self.added.load(SeqCst)
    }

    fn has_finished(&self, position: u64) -> bool {
        self.finished.load(SeqCst) >= position
    }

    pub fn is_idle(&self) -> bool {
        self.has_finished(self.added())
    }

    pub fn add(self: &Arc<Self>, step: Step) {
        let mut state = STATE.lock();
        let mut pending = self.pending.lock();
        pending.steps.push_back(step);
        self.added.fetch_add(1, SeqCst);
        if !std::mem::replace(&mut pending.is_listed, true) {
            state.lines.push_back(self.clone());
        }
        if !state.has_watcher {
            state.has_watcher = start_thread("kport-watcher", watch);
        }
        if std::mem::take(&mut state.idle_looks) >= IDLE_LOOKS {
            WATCHER.notify_one();
        }
    }

    fn is_ready(&self) -> bool {
        let pending = self.pending.lock();
        let is_blocked =
            |step: &Step| matches!(step, Step::Wait(other, position) if !other.has_finished(*position));
        !pending.is_running && pending.steps.front().is_some_and(|step| !is_blocked(step))
    }

    /// It must be ready.
    fn run_step(&self, state: &mut Guard) {
        let step = {
            let mut pending = self.pending.lock();
            (pending.is_running, pending.was_seen) = (true, false);
            pending.steps.pop_front()
        };
        state.running += 1;
        MutexGuard::unlocked(state, || {
            if let Some(Step::Work(work) | Step::Host(work)) = step {
                work()
            }
        });
        state.running -= 1;
        self.pending.lock().is_running = false;
        self.finished.fetch_add(1, SeqCst);
    }
}

fn start_thread(name: &str, work: fn()) -> bool {
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(work).is_ok()
}

fn call_runner(state: &mut Guard) {
    if !state.is_runner_called && !RUNNERS.notify_one() && state.idle_runners == 0 {
        if state.runners >= MAX_RUNNERS || !start_thread("kport-stream", serve) {
            return;
        }
        state.runners += 1;
    }
    state.is_runner_called = true;
}

fn watch() {
    let mut state = STATE.lock();
    loop {
        let mut is_overdue = false;
        state.lines.retain(|line| {
            let is_ready = line.is_ready();
            let mut pending = line.pending.lock();
            is_overdue |= std::mem::replace(&mut pending.was_seen, is_ready) && is_ready;
            pending.is_listed = !pending.steps.is_empty();
            pending.is_listed
        });
        if is_overdue {
            call_runner(&mut state);
        }
        state.idle_looks = if state.lines.is_empty() { state.idle_looks + 1 } else { 0 };
        match (state.idle_looks >= IDLE_LOOKS, state.running) {
            (true, _) => WATCHER.wait(&mut state),
            (_, running) => {
                _ = WATCHER.wait_for(&mut state, if running == 0 { NAP } else { BUSY_NAP * running as u32 })
            }
        }
    }
}

fn serve() {
    let mut state = STATE.lock();
    loop {
        state.is_runner_called = false;
        while let Some(line) = state.lines.iter().find(|line| line.is_ready()).cloned() {
            while line.is_ready() {
                line.run_step(&mut state);
                wake_waiters(&line);
            }
        }
        state.idle_runners += 1;
        let has_timed_out = RUNNERS.wait_for(&mut state, LINGERING).timed_out();
        state.idle_runners -= 1;
        if has_timed_out && !state.is_runner_called {
            state.runners -= 1;
            return;
        }
    }
}

fn wake_waiters(line: &Line) {
    if line.has_finished(line.wanted.load(SeqCst)) || line.is_idle() {
        line.wanted.store(u64::MAX, SeqCst);
        WAITERS.notify_all();
    }
}

/// Runs the steps up to `position`, and those of other queues that they wait for, unless another thread does.
pub fn wait(line: &Arc<Line>, position: u64) {
    if line.has_finished(position) {
        return;
    }
    let mut state = STATE.lock();
    while !line.has_finished(position) {
        let (mut next, mut needed) = (line.clone(), position);
        let is_ours = loop {
            let pending = next.pending.lock();
            let blocker = match pending.steps.front().filter(|_| !pending.is_running) {
                Some(Step::Wait(other, position)) if !other.has_finished(*position) => {
                    (other.clone(), *position)
                }
                step => break step.map(|step| !matches!(step, Step::Host(_))),
            };
            drop(pending);
            (next, needed) = blocker;
        };
        if is_ours == Some(true) {
            next.run_step(&mut state);
            wake_waiters(&next);
        } else {
            if is_ours.is_some() {
                call_runner(&mut state);
            }
            next.wanted.fetch_min(needed, SeqCst);
            // Whoever is running that queue may stop short of the position, so this looks again now and then.
            WAITERS.wait_for(&mut state, BUSY_NAP * 5);
        }
    }
}

/// A program that asks will not wait, so the work starts now.
pub fn query(line: &Line, position: u64) -> bool {
    if !line.has_finished(position) {
        let mut state = STATE.lock();
        if line.is_ready() {
            call_runner(&mut state);
        }
        drop(state);
        std::thread::yield_now();
    }
    line.has_finished(position)
}
