//! The checks of `kport cc --sanitize`, for one block. The first finding ends the launch.
//!
//! Each byte of shared memory remembers its last write and its latest reads. Two accesses by different threads race
//! if one writes and neither a barrier nor a meeting of their two lanes came between. Atomic and volatile accesses
//! do not race with each other.

use std::ffi::CStr;
use std::ops::Range;

use crate::abi::{self, access, flag};
use crate::launch::Job;
use crate::{Fault, allocations, worker};

#[derive(Clone, Copy)]
struct Access {
    thread: u32,
    kind: u32,
    site: u32,
    time: u32,
}

#[derive(Clone, Default)]
struct Byte {
    write: Option<Access>,
    /// The last read, and the last by another thread.
    reads: [Option<Access>; 2],
}

pub struct Sanitizer {
    variables: Vec<Range<usize>>,
    bytes: Vec<Byte>,
    stacks: Range<usize>,
    /// The allocation of the last access outside shared memory.
    recent: Range<usize>,
    /// It is reported at the next barrier, since a write before that makes it a race.
    uninitialised: Option<String>,
    time: u32,
    last_barrier: u32,
    /// When each thread last met each lane of its warp.
    meetings: Vec<[u32; 32]>,
}

fn position(job: &Job, site: u32) -> String {
    // SAFETY: a sanitised library has the text of each site.
    unsafe { CStr::from_ptr(*job.kernel.sites.add(site as usize)) }.to_string_lossy().into()
}

fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}

fn verb(kind: u32) -> &'static str {
    match kind {
        access::READ | access::VOLATILE_READ => "read",
        access::ATOMIC => "atomic update",
        _ => "write",
    }
}

impl Sanitizer {
    pub fn new(job: &Job, stacks: Range<usize>) -> Self {
        // SAFETY: the list has a start and an end for each variable, and then a zero.
        let extent = |index: usize| unsafe { *job.kernel.compiled.extents.add(index) as usize };
        let statics = (0..)
            .step_by(2)
            .take_while(|&index| extent(index) != 0)
            .map(|index| extent(index)..extent(index + 1));
        let start = job.kernel.compiled.static_shared_bytes as usize;
        let end = start + job.dynamic_shared_bytes;
        Sanitizer {
            variables: statics.chain(std::iter::once(start..end)).collect(),
            bytes: vec![Byte::default(); end],
            stacks,
            recent: 0..0,
            uninitialised: None,
            time: 1,
            last_barrier: 0,
            meetings: vec![[0; 32]; job.block_threads().next_multiple_of(32)],
        }
    }

    pub fn meet(&mut self, warp: usize, lanes: u32) {
        let members = || (0..32).filter(|lane| lanes >> lane & 1 == 1);
        members()
            .for_each(|lane| members().for_each(|other| self.meetings[32 * warp + lane][other] = self.time));
        self.time += 1;
    }

    /// For when no thread can run.
    pub fn check_reads(&mut self) -> Result<(), Fault> {
        self.uninitialised.take().map_or(Ok(()), |finding| Err(Fault::Hazard(finding)))
    }

    pub fn barrier(
        &mut self,
        job: &Job,
        site: u32,
        waiting: &abi::Thread,
        skipping: Option<&abi::Thread>,
    ) -> Result<(), Fault> {
        (self.last_barrier, self.time) = (self.time, self.time + 1);
        let Some(skipping) = skipping else { return Ok(()) };
        Err(Fault::Hazard(format!(
            "{}: divergent barrier: thread {} of block {} waits here, and thread {} skips it",
            position(job, site),
            triple(waiting.index),
            triple(waiting.block),
            triple(skipping.index)
        )))
    }

    pub fn access(
        &mut self,
        job: &Job,
        thread: &abi::Thread,
        kind: u32,
        site: u32,
        range: Range<usize>,
    ) -> Result<(), Fault> {
        let describe = |what: &str| {
            let (index, block) = (triple(thread.index), triple(thread.block));
            format!(
                "{}: {} of {} bytes by thread {index} of block {block} {what}",
                position(job, site),
                verb(kind),
                range.len()
            )
        };
        let outside = |what: &str| {
            Err(self.uninitialised.clone().map_or_else(|| Fault::BadAccess(describe(what)), Fault::Hazard))
        };
        let holds =
            |outer: &Range<usize>, inner: &Range<usize>| outer.start <= inner.start && inner.end <= outer.end;
        let offset = range.start.wrapping_sub(thread.shared);
        if offset.wrapping_add(abi::SHARED_BYTES / 4) >= abi::SHARED_BYTES / 4 * 6
            || allocations::containing(range.start).is_some()
        {
            if holds(&self.recent, &range) || holds(&self.stacks, &range) {
                return Ok(());
            }
            self.recent = allocations::containing(range.start).unwrap_or(0..0);
            return match holds(&self.recent, &range) || is_constant(job, range.start) {
                true => Ok(()),
                false => outside(&format!("is out of bounds: {}", nearest_allocation(&range))),
            };
        }
        let offsets = offset..offset.saturating_add(range.len());
        if !self.variables.iter().any(|variable| holds(variable, &offsets)) {
            return match holds(&self.stacks, &range) || is_constant(job, range.start) {
                true => Ok(()),
                false => outside("is out of bounds of its shared memory"),
            };
        }
        let ([x, y, z], [length, rows, _]) = (thread.index, job.launch.block);
        let now = Access { thread: (z * rows + y) * length + x, kind, site, time: self.time };
        let reads = matches!(kind, access::READ | access::VOLATILE_READ);
        for offset in offsets {
            let Byte { write, reads: earlier_reads } = self.bytes[offset];
            let earlier = write.into_iter().chain(earlier_reads.into_iter().flatten().filter(|_| !reads));
            // A lock orders accesses too, in a way that this cannot follow.
            if let Some(other) =
                earlier.into_iter().find(|other| self.races(other, &now) && !job.kernel.has(flag::SPINS))
            {
                let index = triple(worker::coordinates(other.thread.into(), job.launch.block));
                let (verb, place) = (verb(other.kind), position(job, other.site));
                let what =
                    format!("is in a race on shared memory with the {verb} by thread {index} at {place}");
                return Err(Fault::Hazard(describe(&what)));
            }
            if write.is_none() && (reads || kind == access::ATOMIC) {
                self.uninitialised.get_or_insert_with(|| describe("finds uninitialised shared memory"));
            }
            let byte = &mut self.bytes[offset];
            match reads {
                true if byte.reads[0].is_some_and(|last| last.thread != now.thread) => {
                    byte.reads = [Some(now), byte.reads[0]]
                }
                true => byte.reads[0] = Some(now),
                false => byte.write = Some(now),
            }
        }
        Ok(())
    }

    fn races(&self, earlier: &Access, now: &Access) -> bool {
        let is_plain = |access: &Access| matches!(access.kind, access::READ | access::WRITE);
        let have_met = earlier.thread / 32 == now.thread / 32
            && self.meetings[now.thread as usize][earlier.thread as usize % 32] >= earlier.time;
        earlier.thread != now.thread
            && earlier.time > self.last_barrier
            && !have_met
            && (is_plain(earlier) || is_plain(now))
    }
}

/// Whether the address is in the kernel's own library, as its strings and tables are.
fn is_constant(job: &Job, address: usize) -> bool {
    // SAFETY: `dladdr` only fills the struct in, and zeros are a valid one.
    let library = |address: usize| unsafe {
        let mut information: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut information);
        information.dli_fbase
    };
    library(address) == library(job.kernel.sites as usize)
}

fn nearest_allocation(range: &Range<usize>) -> String {
    const NEAR: usize = 1 << 20;
    let after =
        allocations::before(range.start).map(|it| (range.start.saturating_sub(it.end), "after the end", it));
    let before = allocations::after(range.start).map(|it| (it.start - range.start, "before the start", it));
    match after
        .into_iter()
        .chain(before)
        .filter(|(distance, ..)| *distance < NEAR)
        .min_by_key(|(distance, ..)| *distance)
    {
        Some((distance, side, it)) => {
            format!("{distance} bytes {side} of an allocation of {} bytes", it.len())
        }
        None => format!("{:#x} is in no allocation", range.start),
    }
}
