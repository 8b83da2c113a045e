//! Host memory that a kernel is given and cannot reach: the kernel works on a copy.
//!
//! All of it happens in the queue's order, so the launch does not wait. Afterwards only the bytes that the kernel
//! changed are written back, since other streams and threads may have written the others meanwhile.

use std::sync::Arc;

use parking_lot::Mutex;

use super::copies;
use super::queue::Parts;
use crate::backend::{Address, Context, Extent, MemoryKind, Rows};
use crate::error::Result;
use crate::memory::{Allocation, Origin, host_bytes};

pub struct Shadow {
    pub allocation: Arc<Allocation>,
    /// Of the copy on the device.
    pub address: Address,
    /// The bytes before the kernel, and after it.
    versions: Arc<Mutex<[Vec<u8>; 2]>>,
}

impl Shadow {
    pub fn send(parts: &mut Parts, allocation: Arc<Allocation>) -> Result<Self> {
        let (start, bytes) = (allocation.start, allocation.bytes);
        let context = &parts.queue.context;
        let memory = match allocation.origin {
            Origin::Lasting => context.allocate_argument(MemoryKind::Device, bytes)?,
            _ => context.allocate(MemoryKind::Device, bytes)?,
        };
        let versions = Arc::new(Mutex::new([vec![0; bytes], vec![0; bytes]]));
        let shadow = Shadow { allocation, address: memory.address, versions: versions.clone() };
        parts.needs.push(Box::new((memory, versions.clone())));
        // SAFETY: the program keeps the allocation until the launch has ended.
        parts.add_step(move || versions.lock()[0].copy_from_slice(unsafe { host_bytes(start, bytes) }))?;
        let [device, before, _] = shadow.sides();
        copies::copy(parts, device, before, Extent::line(bytes)).map(|()| shadow)
    }

    fn sides(&self) -> [Rows; 3] {
        let [before, after] = self.versions.lock().each_mut().map(|version| version.as_mut_ptr() as Address);
        [self.address, before, after].map(|first| Rows::packed(first, Extent::line(self.allocation.bytes)))
    }

    pub fn bring_back(self, parts: &mut Parts) -> Result {
        let ([device, _, after], start) = (self.sides(), self.allocation.start);
        copies::copy(parts, after, device, Extent::line(self.allocation.bytes))?;
        parts.add_step(move || {
            let [before, after] = &*self.versions.lock();
            let lines = before.chunks(64).zip(after.chunks(64)).zip((start..).step_by(64));
            for ((before, after), line) in lines.filter(|((before, after), _)| before != after) {
                for at in (0..after.len()).filter(|&at| before[at] != after[at]) {
                    // SAFETY: as above. Other threads may be writing the bytes beside this one.
                    unsafe { ((line + at) as *mut u8).write_volatile(after[at]) };
                }
            }
        })
    }
}
