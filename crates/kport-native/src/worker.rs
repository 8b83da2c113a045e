//! One processor's part in a launch.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::{null, null_mut};

use crate::abi::{self, flag, reason};
use crate::coroutine::Coroutine;
use crate::launch::Job;
use crate::mapping::Mapping;
use crate::processor::FloatModes;
use crate::{Fault, cooperative};

/// For a vector version's registers, and for the C library.
const STACK_BYTES: usize = 16 << 20;
/// What is left when recursion is stopped.
pub const STACK_MARGIN: usize = 24 << 10;

/// Gives the next blocks to run.
pub type Next<'a> = &'a mut dyn FnMut() -> Option<Range<u64>>;

/// What a processor keeps from one launch to the next.
#[derive(Default)]
struct Memory {
    stack: Mapping,
    shared: Mapping,
    gangs: Mapping,
    deferred: Mapping,
    blocks: Vec<cooperative::Block>,
}

thread_local! {
    static MEMORY: Cell<Option<Box<Memory>>> = const { Cell::new(None) };
}

pub fn run(job: &Job, next: Next) {
    // A launch from a destructor may find the thread's variables gone.
    let mut memory = MEMORY.try_with(Cell::take).ok().flatten().unwrap_or_default();
    // The processor can only flush floats and doubles together, and CUDA never flushes doubles.
    let _modes =
        FloatModes::enter(job.kernel.has(flag::FLUSHES_DENORMALS) && !job.kernel.has(flag::HAS_DOUBLES));
    let outcome = match job.version.is_none() && job.kernel.has(flag::COOPERATES | flag::SANITIZED) {
        true => cooperative::run(job, &mut memory.blocks, next),
        false => run_straight(job, &mut memory, next),
    };
    if let Err(fault) = outcome {
        job.stop(Some(fault));
    }
    _ = MEMORY.try_with(|kept| kept.set(Some(memory)));
}

pub fn new_thread(job: &Job, services: &'static abi::Services, shared: &Mapping) -> abi::Thread {
    abi::Thread {
        launch: &job.launch,
        services,
        places: job.kernel.compiled.places,
        shared: shared.start(),
        stack_limit: 0,
        words: null(),
        deferred: null_mut(),
        block: [0; 3],
        index: [0; 3],
        lane: 0,
        deferred_count: 0,
    }
}

/// The coordinates of the `number`th point in a box.
pub fn coordinates(number: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let (x, y) = (u64::from(x), u64::from(y));
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
}

#[repr(C)]
struct Task<'a> {
    /// First, so that the services can find the task from it.
    thread: abi::Thread,
    job: &'a Job<'a>,
    blocks: Range<u64>,
    gangs: *mut u8,
}

/// For code that never waits: a vector version, or threads that do not cooperate.
fn run_straight(job: &Job, memory: &mut Memory, next: Next) -> Result<(), Fault> {
    static SERVICES: abi::Services = abi::Services { wait: give_up, check: cooperative::check };
    memory.stack.reserve(STACK_BYTES + job.kernel.compiled.stack_bytes as usize)?;
    // A vector load may look at what lies up to this far beyond a shared variable's start.
    memory.shared.reserve(abi::SHARED_BYTES + (65 << 10))?;
    memory.gangs.reserve(job.version.map_or(0, |it| {
        it.gang_bytes as usize * (job.launch.gangs_per_block * job.launch.joined_blocks) as usize
    }))?;
    let mut thread = new_thread(job, &SERVICES, &memory.shared);
    thread.stack_limit = memory.stack.start() + STACK_MARGIN;
    if job.defers {
        memory.deferred.reserve(abi::DEFERRED_ENTRIES * (size_of::<abi::Deferred>() + size_of::<u32>()))?;
        thread.deferred = memory.deferred.start() as *mut _;
    }
    let mut task = Task { thread, job, blocks: 0..0, gangs: memory.gangs.start() as *mut u8 };
    let mut outcome = Ok(());
    while outcome.is_ok()
        && let Some(blocks) = next()
    {
        task.blocks = blocks;
        // SAFETY: the stack is free, and the task outlives the coroutine.
        outcome = unsafe {
            Coroutine::resume(&mut Coroutine::new(memory.stack.end(), run_blocks, &raw mut task as usize))
        };
    }
    if task.thread.deferred_count > 0 {
        // SAFETY: as above.
        let applied = unsafe {
            Coroutine::resume(&mut Coroutine::new(memory.stack.end(), apply_deferred, &raw mut task as usize))
        };
        if applied.is_err() {
            memory.deferred = Mapping::default();
        }
        outcome = outcome.and(applied);
    }
    outcome.map_err(Fault::IllegalAddress)
}

unsafe extern "C" fn run_blocks(task: usize) -> ! {
    // SAFETY: `run_straight` passed its task, and the launch's caller vouches for the kernel's arguments.
    unsafe {
        let task = task as *mut Task;
        let (job, blocks, thread) = ((*task).job, (*task).blocks.clone(), task.cast::<abi::Thread>());
        if let Some(version) = job.version {
            (version.run)(thread, (*task).gangs, blocks.start, blocks.end - blocks.start);
        } else if let Some(run_thread) = job.kernel.compiled.thread {
            let [length, rows, layers] = job.launch.block;
            for block in blocks {
                ((*thread).block, (*thread).lane) = (coordinates(block, job.launch.grid), 0);
                for (z, y) in (0..layers).flat_map(|z| (0..rows).map(move |y| (z, y))) {
                    for x in 0..length {
                        (*thread).index = [x, y, z];
                        run_thread(thread);
                        (*thread).lane = ((*thread).lane + 1) % 32;
                    }
                }
            }
        }
        Coroutine::abandon()
    }
}

unsafe extern "C" fn apply_deferred(task: usize) -> ! {
    // SAFETY: the table is followed by the positions of the entries in use, whose updates the kernel asked for.
    unsafe {
        let thread = &(*(task as *const Task)).thread;
        let positions = thread.deferred.add(abi::DEFERRED_ENTRIES).cast::<u32>();
        for &position in std::slice::from_raw_parts(positions, thread.deferred_count as usize) {
            let entry = &mut *thread.deferred.add(position as usize);
            entry.apply.iter().for_each(|apply| apply(std::mem::take(&mut entry.address), entry.bits));
        }
        Coroutine::abandon()
    }
}

/// Such code calls the runtime only to end the launch.
unsafe extern "C" fn give_up(thread: *mut abi::Thread, why: u32, _: u32, _: u32, _: u32) -> u32 {
    // SAFETY: the thread is the start of the running task.
    unsafe {
        (*thread.cast::<Task>()).job.stop((why == reason::OVERFLOW).then_some(Fault::StackOverflow));
        Coroutine::abandon()
    }
}
