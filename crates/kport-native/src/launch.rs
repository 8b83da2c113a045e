//! One launch: which version runs it, and how its blocks are shared out.
//!
//! Each processor starts on a range of its own, so that it meets the same data in launch after launch, and then
//! helps with the others' ranges. Blocks that may wait for each other are handed out in order instead.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::abi::{self, blocks, flag, joining};
use crate::processor::VECTORS;
use crate::{Fault, Kernel, allocations, coroutine, pool, worker};

/// Another processor is worth its start for this much work.
const LEAST_SHARE: Duration = Duration::from_micros(2);
/// A range is taken in up to this many pieces.
const PIECES: u64 = 64;
/// Blocks that are joined read this many neighbouring elements in each step of a grid-stride loop.
const JOINED_THREADS: u64 = 8192;
/// Interleaved blocks hide each other's latencies, as long as their shared memory fits the first cache.
const INTERLEAVED_BLOCKS: usize = 4;
const INTERLEAVED_BYTES: usize = 20 << 10;
/// Updates all over a larger allocation would seldom be combined.
const MAX_SCATTERED_BYTES: usize = 128 << 10;

pub(crate) struct Job<'a> {
    pub kernel: &'a Kernel,
    pub launch: abi::Launch,
    pub version: Option<&'a abi::Version>,
    pub dynamic_shared_bytes: usize,
    pub defers: bool,
    has_stopped: AtomicBool,
    fault: Mutex<Option<Fault>>,
}

// SAFETY: the launch's pointers are only read, and outlive the job.
unsafe impl Sync for Job<'_> {}

/// The blocks of one range that nobody has taken, on a cache line of their own.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Share {
    fn new(range: Range<u64>) -> Self {
        Share { next: range.start.into(), end: range.end }
    }

    fn take(&self, count: u64) -> Option<Range<u64>> {
        let first = (self.next.load(Relaxed) < self.end).then(|| self.next.fetch_add(count, Relaxed))?;
        (first < self.end).then(|| first..self.end.min(first + count))
    }
}

impl Job<'_> {
    /// Ends the launch early. Without a fault, the kernel has reported its own.
    pub fn stop(&self, fault: Option<Fault>) {
        let mut first = self.fault.lock().unwrap_or_else(PoisonError::into_inner);
        *first = first.take().or(fault);
        self.has_stopped.store(true, Relaxed);
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    pub fn block_threads(&self) -> usize {
        self.launch.block.iter().product::<u32>() as usize
    }

    /// Runs `blocks` with up to `helpers` other processors. Gives the processor time, roughly.
    fn share_out(&self, blocks: Range<u64>, helpers: usize, least_piece: u64) -> Duration {
        let (is_ordered, count) = (self.kernel.has(flag::SPINS), blocks.end - blocks.start);
        let ranges = if is_ordered { 1 } else { helpers as u64 + 1 };
        let boundary =
            |index: u64| blocks.start + (u128::from(count) * u128::from(index) / u128::from(ranges)) as u64;
        let shares =
            Vec::from_iter((0..ranges).map(|index| Share::new(boundary(index)..boundary(index + 1))));
        let piece = if is_ordered {
            1
        } else {
            (count / ranges / PIECES)
                .max(least_piece)
                .max(self.launch.joined_blocks.into())
                .clamp(1, count.div_ceil(ranges))
        };
        let nanoseconds = AtomicU64::new(0);
        pool::run(helpers, &|own, invite| {
            let (start, mut visited) = (Instant::now(), 0);
            let mut next = || {
                invite();
                while visited < shares.len() && !self.has_stopped() {
                    match shares[(own + visited) % shares.len()].take(piece) {
                        None => visited += 1,
                        taken => return taken,
                    }
                }
                None
            };
            worker::run(self, &mut next);
            nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        });
        Duration::from_nanos(nanoseconds.into_inner())
    }

    fn run(&self, blocks: Range<u64>) {
        let count = blocks.end - blocks.start;
        let threads = u128::from(count) * self.block_threads() as u128;
        let known = u128::from(self.kernel.picoseconds.load(Relaxed));
        let shares = (known > 0).then(|| known * threads / 1000 / LEAST_SHARE.as_nanos());
        let is_alone = self.kernel.has(flag::DEBUGGED | flag::SANITIZED);
        let most = if is_alone { 1 } else { count.min(pool::threads() as u64) };
        let helpers = shares.map_or(most, |shares| shares.clamp(1, most.into()) as u64) as usize - 1;
        let time = if helpers > 0 || self.kernel.has(flag::SPINS) {
            self.share_out(
                blocks,
                helpers,
                shares.map_or(1, |shares| (u128::from(count) / shares.max(1)) as u64),
            )
        } else {
            // If it takes far longer than it did last time, the others help after all.
            let (start, mut done, piece) = (Instant::now(), 0, count.div_ceil(if most > 1 { 4 } else { 1 }));
            worker::run(self, &mut || {
                let first = done;
                let goes_on =
                    first == 0 || first < count && start.elapsed() < 8 * LEAST_SHARE && !self.has_stopped();
                goes_on.then(|| {
                    done = count.min(first + piece);
                    blocks.start + first..blocks.start + done
                })
            });
            start.elapsed()
                + if done < count {
                    self.share_out(blocks.start + done..blocks.end, most as usize - 1, 1)
                } else {
                    Duration::ZERO
                }
        };
        self.kernel.picoseconds.store((time.as_nanos() * 1000 / threads).max(1) as u64, Relaxed);
    }
}

impl Kernel {
    /// Runs the grid to its end, on the calling thread and on the pool.
    ///
    /// # Safety
    /// Each of `arguments` must point to the bytes of one of the kernel's arguments. The kernel reads and writes
    /// whatever memory those lead it to.
    pub unsafe fn launch(
        &self,
        grid: [u32; 3],
        block: [u32; 3],
        dynamic_shared_bytes: usize,
        arguments: &[*const u8],
    ) -> Result<(), Fault> {
        let [blocks, threads] =
            [grid, block].map(|sizes| sizes.iter().fold(1u64, |all, &it| all.saturating_mul(it.into())));
        let shared_bytes = dynamic_shared_bytes.saturating_add(self.compiled.static_shared_bytes as usize);
        if threads > crate::MAX_BLOCK_THREADS as u64 || shared_bytes > abi::SHARED_BYTES {
            return Err(Fault::TooLarge);
        }
        if blocks == 0 || threads == 0 {
            return Ok(());
        }
        coroutine::catch_bad_accesses();
        let version = self.version_for(grid, block);
        let shared_stride = shared_bytes.next_multiple_of(128);
        let joined_blocks = match version.map(|version| version.joining) {
            Some(joining::IN_ORDER) => JOINED_THREADS / threads,
            Some(joining::INTERLEAVED) => (INTERLEAVED_BYTES / shared_stride).min(INTERLEAVED_BLOCKS) as u64,
            _ => 1,
        };
        // Every processor should get some blocks.
        let joined_blocks = joined_blocks.min(blocks / pool::threads() as u64).clamp(1, 64) as u32;
        let gangs = version.map_or_else(Vec::new, |version| gangs(version, block));
        let launch = abi::Launch {
            grid,
            block,
            arguments: arguments.as_ptr(),
            gangs: gangs.as_ptr(),
            gangs_per_block: gangs.len() as u32,
            shared_stride: shared_stride as u32,
            joined_blocks,
            is_one_row: (block[1] * block[2] == 1).into(),
        };
        // SAFETY: the caller vouches for the arguments.
        let defers = version.is_some_and(|version| unsafe { may_defer(version, arguments) });
        // SAFETY: likewise. Any version knows it, even one that cannot run.
        let is_in_place = self.versions().next().is_some_and(|it| unsafe { reduces_in_place(it, arguments) });
        let job = Job {
            kernel: self,
            launch,
            version,
            dynamic_shared_bytes,
            defers,
            has_stopped: false.into(),
            fault: None.into(),
        };
        let mut done = 0;
        while done < blocks && !job.has_stopped() {
            // In place, a block's result lands on the input of a block of an earlier wave.
            let end = if is_in_place && !self.has(flag::SPINS) {
                (done * threads.max(2)).clamp(1, blocks)
            } else {
                blocks
            };
            job.run(done..end);
            done = end;
        }
        job.fault.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
    }

    fn version_for(&self, grid: [u32; 3], [x, y, z]: [u32; 3]) -> Option<&abi::Version> {
        let widest = VECTORS.filter(|_| x > 1 || self.has(flag::COOPERATES))?;
        self.versions().find(|version| {
            let has_shape = match version.blocks {
                blocks::WARPS_WITHIN_ROWS => x % 32 == 0 || y * z == 1,
                blocks::ROWS_OF_WHOLE_GANGS => x % version.width == 0,
                _ => true,
            };
            let has_small_indices = version.index_scale == 0
                || u64::from(grid[0]) * u64::from(version.index_scale.max(x)) <= abi::MAX_GRID_THREADS;
            let cannot_wrap = (allocations::largest() as u64) < version.least_wrapping_bytes;
            version.instruction_set <= widest && has_shape && has_small_indices && cannot_wrap
        })
    }
}

fn gangs(version: &abi::Version, block: [u32; 3]) -> Vec<abi::Gang> {
    let [length, rows, layers] = match version.blocks {
        blocks::WARPS_ACROSS_ROWS => [block.iter().product(), 1, 1],
        _ => block,
    };
    let mut gangs = Vec::with_capacity((length.div_ceil(version.width) * rows * layers) as usize);
    for row in 0..layers * rows {
        let (y, z) = (row % rows, row / rows);
        let gang =
            |x: u32| abi::Gang { index: [x, y, z], lanes: u32::MAX >> (32 - version.width.min(length - x)) };
        gangs.extend((0..length).step_by(version.width as usize).map(gang));
    }
    gangs
}

unsafe fn address_in(arguments: &[*const u8], pointer: &abi::Pointer) -> usize {
    // SAFETY: the caller vouches that the pointer lies in its argument.
    unsafe {
        arguments[pointer.argument as usize].add(pointer.offset as usize).cast::<usize>().read_unaligned()
    }
}

/// Whether the blocks write their results over the start of their input.
unsafe fn reduces_in_place(version: &abi::Version, arguments: &[*const u8]) -> bool {
    // SAFETY: the version has this many, and each lies in its argument.
    unsafe {
        let pointers = std::slice::from_raw_parts(
            version.pointers.add(version.pointer_count as usize),
            version.summary_count as usize,
        );
        let addresses =
            |group| pointers.iter().filter(move |it| it.group == group).map(|it| address_in(arguments, it));
        addresses(1).any(|result| result != 0 && addresses(0).any(|input| input == result))
    }
}

/// Whether nothing else in the kernel can touch the memory whose updates would be put off.
unsafe fn may_defer(version: &abi::Version, arguments: &[*const u8]) -> bool {
    // SAFETY: the version has this many, and each lies in its argument.
    let pointers = unsafe { std::slice::from_raw_parts(version.pointers, version.pointer_count as usize) };
    let mut found = Vec::new();
    for pointer in pointers {
        // SAFETY: as above.
        let address = unsafe { address_in(arguments, pointer) };
        match allocations::containing(address) {
            Some(allocation) => found.push((pointer.group, allocation)),
            None if address == 0 => {}
            None => return false,
        }
    }
    let is_apart = |(group, own): &(u32, Range<usize>)| {
        let is_small = *group == 0 || version.scatters_updates == 0 || own.len() <= MAX_SCATTERED_BYTES;
        is_small && found.iter().all(|(other, allocation)| other == group || allocation != own)
    };
    !found.is_empty() && found.iter().all(is_apart)
}
