//! The threads that help with a launch. They start at the first launch that needs them, poll for a moment after
//! each, and then sleep.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::thread::Thread;
use std::time::{Duration, Instant};

/// Long enough to span the host's code between two launches, and short enough not to matter to a battery.
const POLLING: Duration = Duration::from_micros(200);

/// Its arguments are the thread's number, and a function that the caller of [`run`] should call now and then.
type Work<'a> = &'a (dyn Fn(usize, &mut dyn FnMut()) + Sync);

const IDLE: u8 = 0;
const INVITED: u8 = 1;
const WORKING: u8 = 2;

#[repr(align(128))]
#[derive(Default)]
struct Helper {
    state: AtomicU8,
    is_asleep: AtomicBool,
    work: AtomicPtr<Work<'static>>,
}

type Helpers = Vec<(&'static Helper, Thread)>;

/// Whoever holds the lock has the helpers.
static HELPERS: Mutex<Helpers> = Mutex::new(Vec::new());

/// The processors that the process's affinity and its cgroup's quota allow, or `KPORT_THREADS`.
pub fn threads() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let given = std::env::var("KPORT_THREADS").ok().and_then(|text| text.parse().ok());
        given.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from).min(4096)
    });
    *COUNT
}

/// Polls, and lets other threads have the processor meanwhile. Gives whether the condition came true in time.
fn poll(condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    loop {
        for _ in 0..128 {
            if condition() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.elapsed() > POLLING {
            return false;
        }
        std::thread::yield_now();
    }
}

/// The thread that has the helpers, while it sleeps until they finish.
static WAITING: Mutex<Option<Thread>> = Mutex::new(None);
static IS_WAITING: AtomicBool = AtomicBool::new(false);

impl Helper {
    fn serve(&self, number: usize) {
        loop {
            let is_invited = || self.state.load(SeqCst) == INVITED;
            if !poll(is_invited) {
                self.is_asleep.store(true, SeqCst);
                if !is_invited() {
                    std::thread::park();
                }
                self.is_asleep.store(false, SeqCst);
            }
            if self.state.compare_exchange(INVITED, WORKING, SeqCst, Relaxed).is_ok() {
                // SAFETY: `run` does not return while a helper is working.
                unsafe { (*self.work.load(Relaxed))(number, &mut || {}) };
                self.state.store(IDLE, SeqCst);
                if IS_WAITING.load(SeqCst) {
                    WAITING.lock().iter().flat_map(|waiting| waiting.iter()).for_each(Thread::unpark);
                }
            }
        }
    }

    fn dismiss(&self) {
        let is_idle = || self.state.load(SeqCst) == IDLE;
        if self.state.compare_exchange(INVITED, IDLE, SeqCst, Relaxed).is_err() && !poll(is_idle) {
            WAITING.lock().iter_mut().for_each(|waiting| **waiting = Some(std::thread::current()));
            IS_WAITING.store(true, SeqCst);
            while !is_idle() {
                std::thread::park();
            }
            IS_WAITING.store(false, SeqCst);
        }
    }
}

/// Starts helpers until there are `count`, or the system refuses more. The program's signals never go to them.
fn grow(helpers: &mut Helpers, count: usize) {
    // SAFETY: the sets are initialised before they are read.
    unsafe {
        let [mut blocked, mut earlier]: [libc::sigset_t; 2] = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGPROF]
            .iter()
            .for_each(|&signal| _ = libc::sigdelset(&mut blocked, signal));
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut earlier);
        for number in helpers.len() + 1..=count {
            let helper: &Helper = Box::leak(Box::default());
            let builder = std::thread::Builder::new().name("kport-native".into());
            let Ok(handle) = builder.spawn(move || helper.serve(number)) else { break };
            helpers.push((helper, handle.thread().clone()));
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &earlier, std::ptr::null_mut());
    }
}

/// Runs `work` as thread 0, and offers it to `count` helpers, which may come late or not at all. If another launch
/// has them, they are asked again whenever thread 0 calls the function that it is given.
pub(crate) fn run(count: usize, work: Work) {
    let mut held: Option<MutexGuard<Helpers>> = None;
    let mut invite = || {
        if held.is_none()
            && count > 0
            && let Ok(mut helpers) = HELPERS.try_lock()
        {
            if helpers.len() < count {
                grow(&mut helpers, count);
            }
            for (helper, thread) in helpers.iter().take(count) {
                helper.work.store((&raw const work).cast_mut().cast(), Relaxed);
                helper.state.store(INVITED, SeqCst);
                if helper.is_asleep.load(SeqCst) {
                    thread.unpark();
                }
            }
            held = Some(helpers);
        }
    };
    invite();
    work(0, &mut invite);
    held.iter().flat_map(|helpers| helpers.iter().take(count)).for_each(|(helper, _)| helper.dismiss());
}

/// Calls `work` on parts of `0..bytes`, from several processors if that is large: for copies and fills.
pub fn for_each_part(bytes: usize, work: &(dyn Fn(std::ops::Range<usize>) + Sync)) {
    const LEAST_PART: usize = 256 << 10;
    let parts = (bytes / LEAST_PART).clamp(1, threads());
    if parts == 1 {
        return work(0..bytes);
    }
    let (size, taken) = (
        bytes.div_ceil(parts).next_multiple_of(4096),
        Vec::from_iter((0..parts).map(|_| AtomicBool::new(false))),
    );
    run(parts - 1, &|own, _| {
        for part in (own..parts).chain(0..own).filter(|&part| !taken[part].swap(true, Relaxed)) {
            work(bytes.min(part * size)..bytes.min((part + 1) * size));
        }
    });
}
