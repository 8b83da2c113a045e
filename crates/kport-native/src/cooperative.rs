//! Runs a kernel's scalar version with a coroutine for each thread, which gives each the independent progress that
//! GPUs have had since Volta.
//!
//! A thread runs until it waits. When no lane of a warp can run, the lanes that a mask names go on if they have all
//! arrived; failing that, those that are furthest behind in the code do. When no thread of the block can run, those
//! that are polling memory try again, or else the barrier opens. A block that has polled for a while may be waiting
//! for a block that has not started, so the processor then takes one more beside it.

use std::time::{Duration, Instant};

use crate::Fault;
use crate::abi::{self, flag, reason};
use crate::coroutine::Coroutine;
use crate::launch::Job;
use crate::mapping::Mapping;
use crate::sanitizer::Sanitizer;
use crate::worker::{self, Next, STACK_MARGIN};

const RECURSION_BYTES: usize = 256 << 10;
const SANITIZER_BYTES: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_micros(300);
/// As many as the largest GPUs hold, on one processor.
const MAX_RESIDENT_THREADS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    AtBarrier,
    AtWarp,
    Polling,
    Finished,
}

#[repr(C)]
struct Thread {
    /// First, so that the services can find the rest from it.
    shown: abi::Thread,
    coroutine: Coroutine,
    state: State,
    site: u32,
    /// The mask that it waits with, and afterwards the lanes that it met.
    lanes: u32,
    word: u32,
    has_returned: bool,
    job: *const (),
    sanitizer: *mut Sanitizer,
}

#[derive(Default)]
pub struct Block {
    shared: Mapping,
    stacks: Mapping,
    threads: Vec<Thread>,
    words: Vec<[u32; 32]>,
    sanitizer: Option<Box<Sanitizer>>,
}

/// The first `resident` of `blocks` are running, and the others are memory to use again.
pub fn run(job: &Job, blocks: &mut Vec<Block>, next: Next) -> Result<(), Fault> {
    let (mut resident, mut taken, mut last_change) = (0, 0..0, Instant::now());
    while !job.has_stopped() {
        let is_stuck = resident > 0 && last_change.elapsed() > PATIENCE;
        if resident == 0 || is_stuck && resident * job.block_threads() < MAX_RESIDENT_THREADS {
            if taken.is_empty() {
                taken = next().unwrap_or(0..0);
            }
            match taken.next() {
                Some(number) => {
                    blocks.resize_with(blocks.len().max(resident + 1), Block::default);
                    blocks[resident].start(job, number)?;
                    (resident, last_change) = (resident + 1, Instant::now());
                }
                None if resident == 0 => break,
                None => std::thread::yield_now(),
            }
        }
        for index in (0..resident).rev() {
            let (has_finished, has_changed) = blocks[index].advance(job)?;
            if has_finished {
                resident -= 1;
                blocks.swap(index, resident);
            }
            if has_changed {
                last_change = Instant::now();
            }
        }
    }
    blocks.truncate(1);
    Ok(())
}

impl Block {
    fn start(&mut self, job: &Job, number: u64) -> Result<(), Fault> {
        static SERVICES: abi::Services = abi::Services { wait, check };
        let extra = |flag, bytes| if job.kernel.has(flag) { bytes } else { 0 };
        let margin = STACK_MARGIN + extra(flag::SANITIZED, SANITIZER_BYTES);
        let needed =
            job.kernel.compiled.stack_bytes as usize + margin + extra(flag::RECURSES, RECURSION_BYTES);
        // The odd size spreads the tops of the stacks over the cache's sets.
        let (stack_bytes, count) = (needed.next_multiple_of(4096) + 4096 + 320, job.block_threads());
        self.stacks.reserve(stack_bytes * count)?;
        self.shared.reserve(abi::SHARED_BYTES)?;
        self.words.resize(count.div_ceil(32), [0; 32]);
        let stacks = self.stacks.start()..self.stacks.end();
        self.sanitizer = job.kernel.has(flag::SANITIZED).then(|| Box::new(Sanitizer::new(job, stacks)));
        let first = abi::Thread {
            block: worker::coordinates(number, job.launch.grid),
            ..worker::new_thread(job, &SERVICES, &self.shared)
        };
        self.threads.clear();
        self.threads.extend((0..count).map(|index| Thread {
            shown: abi::Thread {
                index: worker::coordinates(index as u64, job.launch.block),
                lane: index as u32 % 32,
                words: self.words[index / 32].as_ptr(),
                stack_limit: self.stacks.start() + index * stack_bytes + margin,
                ..first
            },
            coroutine: Coroutine::FINISHED,
            state: State::Ready,
            site: 0,
            lanes: 0,
            word: 0,
            has_returned: false,
            job: std::ptr::from_ref(job).cast(),
            sanitizer: self.sanitizer.as_deref_mut().map_or(std::ptr::null_mut(), std::ptr::from_mut),
        }));
        for (thread, top) in
            self.threads.iter_mut().zip((1..).map(|number| self.stacks.start() + number * stack_bytes))
        {
            // SAFETY: each has its own part of the stacks, and the threads stay where they are while they run.
            thread.coroutine = unsafe { Coroutine::new(top, run_thread, &raw mut *thread as usize) };
        }
        Ok(())
    }

    /// Runs until the block has finished or some thread polls. Gives whether it has finished, and whether any of
    /// its threads did.
    fn advance(&mut self, job: &Job) -> Result<(bool, bool), Fault> {
        let mut has_changed = false;
        loop {
            for (index, (warp, words)) in self.threads.chunks_mut(32).zip(&mut self.words).enumerate() {
                loop {
                    for thread in
                        warp.iter_mut().filter(|thread| thread.state == State::Ready).map(std::ptr::from_mut)
                    {
                        // SAFETY: a ready thread is new or suspended.
                        unsafe {
                            Coroutine::resume(&raw mut (*thread).coroutine).map_err(Fault::IllegalAddress)?;
                            has_changed |= (*thread).state == State::Finished;
                        }
                        if job.has_stopped() {
                            return Ok((true, true));
                        }
                    }
                    let Some(met) = meet(warp, words) else { break };
                    self.sanitizer.iter_mut().for_each(|sanitizer| sanitizer.meet(index, met));
                }
            }
            if self.release(State::Polling) {
                return Ok((false, has_changed));
            }
            self.check_barrier(job)?;
            if !self.release(State::AtBarrier) {
                return Ok((true, true));
            }
        }
    }

    fn release(&mut self, state: State) -> bool {
        let waiting = self.threads.iter_mut().filter(|thread| thread.state == state);
        waiting.map(|thread| thread.state = State::Ready).count() > 0
    }

    fn check_barrier(&mut self, job: &Job) -> Result<(), Fault> {
        self.sanitizer.iter_mut().try_for_each(|sanitizer| sanitizer.check_reads())?;
        let waiting = self.threads.iter().find(|thread| thread.state == State::AtBarrier);
        let Some((sanitizer, waiting)) = self.sanitizer.as_mut().zip(waiting) else { return Ok(()) };
        let skips = |thread: &&Thread| match thread.state {
            State::AtBarrier => thread.site != waiting.site,
            _ => !thread.has_returned,
        };
        sanitizer.barrier(
            job,
            waiting.site,
            &waiting.shown,
            self.threads.iter().find(skips).map(|it| &it.shown),
        )
    }
}

/// Lets one group of the lanes that wait for their warp go on, and gives it.
fn meet(warp: &mut [Thread], words: &mut [u32; 32]) -> Option<u32> {
    let lanes = |test: &dyn Fn(&Thread) -> bool| {
        warp.iter().rev().fold(0, |all, lane| all << 1 | u32::from(test(lane)))
    };
    let waiting = || warp.iter().filter(|lane| lane.state == State::AtWarp);
    waiting().next()?;
    let (alive, is_polling) =
        (lanes(&|lane| lane.state != State::Finished), lanes(&|lane| lane.state == State::Polling) != 0);
    let mut tried = 0;
    let complete = waiting().filter(|lane| lane.lanes != 0).find_map(|first| {
        (std::mem::replace(&mut tried, first.lanes) != first.lanes).then_some(())?;
        let group = lanes(&|lane| lane.state == State::AtWarp && lane.lanes == first.lanes);
        (first.lanes & alive & !group == 0).then_some(group)
    });
    let group = complete.or_else(|| {
        let last = waiting().filter(|lane| lane.lanes == 0 || !is_polling).min_by_key(|lane| lane.site)?;
        Some(lanes(&|lane| lane.state == State::AtWarp && (lane.site, lane.lanes) == (last.site, last.lanes)))
    })?;
    for (index, lane) in warp.iter_mut().enumerate() {
        let is_member = group >> index & 1 == 1;
        words[index] = if is_member { lane.word } else { 0 };
        if is_member {
            (lane.state, lane.lanes) =
                (State::Ready, if lane.lanes == 0 { group } else { group & lane.lanes });
        }
    }
    Some(group)
}

unsafe extern "C" fn run_thread(thread: usize) -> ! {
    let thread = thread as *mut Thread;
    // SAFETY: the block passed one of its threads, and the launch's caller vouches for the kernel's arguments.
    unsafe {
        (*(*thread).job.cast::<Job>()).kernel.compiled.thread.iter().for_each(|run| run(thread.cast()));
        (*thread).state = State::Finished;
        Coroutine::abandon()
    }
}

unsafe extern "C" fn wait(shown: *mut abi::Thread, why: u32, site: u32, mask: u32, word: u32) -> u32 {
    let thread = shown.cast::<Thread>();
    // SAFETY: it is the start of the running thread.
    unsafe {
        (*thread).state = match why {
            reason::BARRIER => State::AtBarrier,
            reason::WARP => State::AtWarp,
            reason::SPIN => State::Polling,
            reason::STOP | reason::OVERFLOW => {
                (*(*thread).job.cast::<Job>())
                    .stop((why == reason::OVERFLOW).then_some(Fault::StackOverflow));
                Coroutine::abandon()
            }
            _ => {
                (*thread).has_returned = true;
                return 0;
            }
        };
        ((*thread).site, (*thread).lanes, (*thread).word) = (site, mask, word);
        Coroutine::suspend(&raw mut (*thread).coroutine);
        (*thread).lanes
    }
}

/// Only sanitised code calls this, and that always runs here.
pub unsafe extern "C" fn check(shown: *mut abi::Thread, kind: u32, site: u32, address: usize, bytes: u32) {
    // SAFETY: it is the start of the running thread, whose block has a sanitiser.
    unsafe {
        let thread = &*shown.cast::<Thread>();
        let job = &*thread.job.cast::<Job>();
        if let Err(fault) = (*thread.sanitizer).access(
            job,
            &thread.shown,
            kind,
            site,
            address..address.saturating_add(bytes as usize),
        ) {
            job.stop(Some(fault));
            Coroutine::abandon()
        }
    }
}
