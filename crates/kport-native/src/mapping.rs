//! Zeroed memory that costs nothing until it is touched, between two inaccessible zones.

use crate::Fault;

/// A multiple of every page size.
const GUARD_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    /// Replaces the mapping if it is smaller than this, without keeping its contents.
    pub fn reserve(&mut self, bytes: usize) -> Result<(), Fault> {
        if bytes <= self.bytes {
            return Ok(());
        }
        let bytes = bytes.next_multiple_of(GUARD_BYTES);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping touches no existing memory.
        let whole = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes + 2 * GUARD_BYTES, libc::PROT_NONE, flags, -1, 0)
        };
        if whole == libc::MAP_FAILED {
            return Err(Fault::OutOfMemory);
        }
        let new = Mapping { start: whole as usize + GUARD_BYTES, bytes };
        // SAFETY: the range is inside that mapping.
        if unsafe { libc::mprotect(new.start as *mut _, bytes, libc::PROT_READ | libc::PROT_WRITE) } != 0 {
            return Err(Fault::OutOfMemory);
        }
        *self = new;
        Ok(())
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: the mapping is this value's own.
            unsafe { libc::munmap((self.start - GUARD_BYTES) as *mut _, self.bytes + 2 * GUARD_BYTES) };
        }
    }
}
