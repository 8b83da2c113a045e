//! Device memory. It is mapped apart from the host's heap, and with room around it: a kernel that strays a little
//! past an allocation does no harm on a GPU, and published programs do.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kport_native::allocations;
use parking_lot::Mutex;

use crate::backend::{Address, Memory};
use crate::error::{Error, Result};
use crate::memory::host_bytes;

const ALIGNMENT: usize = 512;
const HUGE_PAGE: usize = 2 << 20;
/// Smaller allocations share slabs, and their memory is kept for the next of their size.
const LEAST_MAPPED: usize = 1 << 20;
const SLAB_BYTES: usize = 16 << 20;
/// Up to this size, pages are made at once rather than in the first kernel that a program times.
const MAX_POPULATED: usize = 1 << 30;

static USED: AtomicUsize = AtomicUsize::new(0);
static SLABS: Mutex<Slabs> = Mutex::new(Slabs { unused: 0..0, freed: BTreeMap::new() });

struct Slabs {
    unused: std::ops::Range<Address>,
    /// By their size.
    freed: BTreeMap<usize, Vec<Address>>,
}

struct Allocation {
    address: Address,
    bytes: usize,
    /// The start of its own mapping, if it has one.
    mapping: Option<Address>,
}

pub fn used_bytes() -> usize {
    USED.load(Relaxed)
}

/// The memory reads as zeros.
pub fn allocate(bytes: usize, limit: usize, will_be_used: bool) -> Result<Memory> {
    let more = |used: usize| used.checked_add(bytes).filter(|&total| total <= limit);
    USED.fetch_update(Relaxed, Relaxed, more).map_err(|_| Error::MemoryAllocation)?;
    let placed = if bytes < LEAST_MAPPED {
        from_slab(bytes).map(|address| (address, None))
    } else {
        mapped(bytes, will_be_used)
    };
    let (address, mapping) = placed.inspect_err(|_| _ = USED.fetch_sub(bytes, Relaxed))?;
    allocations::add(address, bytes);
    Ok(Memory::new(address, Allocation { address, bytes, mapping }))
}

fn map(bytes: usize) -> Result<Address> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping touches no existing memory.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0) };
    if start == libc::MAP_FAILED { Err(Error::MemoryAllocation) } else { Ok(start as Address) }
}

/// One of eight sizes for each power of two, with a gap in which the sanitiser sees an overrun.
fn slot_bytes(bytes: usize) -> usize {
    let padded = bytes + ALIGNMENT / 2;
    padded.next_multiple_of((padded.next_power_of_two() / 16).max(ALIGNMENT))
}

fn from_slab(bytes: usize) -> Result<Address> {
    let (mut slabs, size) = (SLABS.lock(), slot_bytes(bytes));
    if let Some(address) = slabs.freed.get_mut(&size).and_then(Vec::pop) {
        drop(slabs);
        // SAFETY: the slot is this allocation's now.
        unsafe { host_bytes(address, size) }.fill(0);
        return Ok(address);
    }
    if slabs.unused.len() < size {
        let start = map(SLAB_BYTES + 2 * LEAST_MAPPED)? + LEAST_MAPPED;
        slabs.unused = start..start + SLAB_BYTES;
    }
    slabs.unused.start += size;
    Ok(slabs.unused.start - size)
}

fn mapping_bytes(bytes: usize) -> usize {
    bytes.next_multiple_of(HUGE_PAGE) + 3 * HUGE_PAGE
}

fn mapped(bytes: usize, will_be_used: bool) -> Result<(Address, Option<Address>)> {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let mapping = map(mapping_bytes(bytes))?;
    // Arrays that all started on a huge page would compete for the same few sets of each cache.
    let (start, offset) = (
        (mapping + LEAST_MAPPED).next_multiple_of(HUGE_PAGE),
        COUNT.fetch_add(1, Relaxed) % 32 * 11 * ALIGNMENT,
    );
    let advise = |part: std::ops::Range<usize>, advice| {
        // SAFETY: the range is in the new mapping, and the advice changes no contents.
        unsafe { libc::madvise((start + part.start) as *mut _, part.len(), advice) };
    };
    if will_be_used {
        advise(0..offset + bytes, libc::MADV_HUGEPAGE);
    }
    if will_be_used && bytes <= MAX_POPULATED {
        kport_native::for_each_part(offset + bytes, &|part| advise(part, libc::MADV_POPULATE_WRITE));
    }
    Ok((start + offset, Some(mapping)))
}

impl Drop for Allocation {
    fn drop(&mut self) {
        allocations::remove(self.address);
        USED.fetch_sub(self.bytes, Relaxed);
        match self.mapping {
            // SAFETY: the mapping is its own, and no command uses it any more.
            Some(start) => _ = unsafe { libc::munmap(start as *mut _, mapping_bytes(self.bytes)) },
            None => SLABS.lock().freed.entry(slot_bytes(self.bytes)).or_default().push(self.address),
        }
    }
}
