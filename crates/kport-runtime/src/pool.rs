//! Stream-ordered allocation.
//!
//! Memory that a stream frees stays in its pool, with the place in that stream. The same stream may have it again at
//! once, since its commands run in order. Another stream may have it once that place is known to be reached. Neither
//! call waits. What passes the pool's release threshold goes back to the driver when the device is next idle.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::backend::{Address, Memory, MemoryKind, Progress};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::handles::{Handle, Handles};
use crate::memory::{self, Origin};
use crate::session::Session;
use crate::stream::Stream;

pub static HANDLES: Handles<Pool> = Handles::new(Error::InvalidValue);
/// Every pool that may hold memory.
static POOLS: Mutex<Vec<Arc<Pool>>> = Mutex::new(Vec::new());
/// Each device's default pool and its current one, by its ordinal.
static CHOSEN: Mutex<BTreeMap<i32, [Handle; 2]>> = Mutex::new(BTreeMap::new());

const GRANULE: usize = 512;
/// When the unused memory passes this share of the device's, it goes back without waiting for an idle device.
const MAX_SPARE_SHARE: usize = 16;

pub struct Pool {
    pub device: &'static Device,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub release_threshold: u64,
    /// Bytes that the program has, and those together with the spare ones. Each is followed by its highest value.
    pub used: [u64; 2],
    pub reserved: [u64; 2],
    lent: HashMap<Address, (usize, Arc<Memory>)>,
    /// By size and address.
    spare: BTreeMap<(usize, Address), Spare>,
}

struct Spare {
    memory: Arc<Memory>,
    /// Where it was freed, unless that was at once.
    freed: Option<(Arc<Progress>, u64)>,
}

impl Spare {
    fn is_unused(&self) -> bool {
        self.freed.as_ref().is_none_or(|(progress, position)| progress.has_finished(*position))
    }
}

pub fn create(device: &'static Device) -> Handle {
    let pool = Arc::new(Pool { device, state: Mutex::default() });
    POOLS.lock().push(pool.clone());
    HANDLES.add(pool)
}

/// Gives the handles of the device's default pool and of its current one to `work`.
pub fn with_chosen<T>(device: &'static Device, work: impl FnOnce(&mut [Handle; 2]) -> T) -> T {
    work(CHOSEN.lock().entry(device.ordinal).or_insert_with(|| [create(device); 2]))
}

fn add(counter: &mut [u64; 2], bytes: usize) {
    counter[0] += bytes as u64;
    counter[1] = counter[1].max(counter[0]);
}

impl Pool {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize, stream: &Stream) -> Result<Address> {
        if bytes == 0 {
            return Ok(0);
        }
        let wanted = bytes.checked_next_multiple_of(GRANULE).ok_or(Error::MemoryAllocation)?;
        let (size, memory) = match self.reuse(wanted, stream) {
            Some(spare) => spare,
            None => {
                let limit = self.device.backend.description().memory_bytes / MAX_SPARE_SHARE;
                let used = self.state().used[0];
                self.trim(used + limit as u64);
                let memory = memory::reserve(self.device, MemoryKind::Device, wanted)?;
                add(&mut self.state().reserved, wanted);
                (wanted, memory.into())
            }
        };
        let mut state = self.state();
        add(&mut state.used, size);
        state.lent.insert(memory.address, (size, memory.clone()));
        Ok(memory::record(self.device, MemoryKind::Device, memory, bytes, Origin::Pool(self.clone())))
    }

    fn reuse(&self, wanted: usize, stream: &Stream) -> Option<(usize, Arc<Memory>)> {
        let mut state = self.state();
        let is_ready = |spare: &Spare| {
            spare.is_unused() || spare.freed.as_ref().is_some_and(|(by, _)| Arc::ptr_eq(by, &stream.progress))
        };
        let mut fitting = state.spare.range((wanted, 0)..(wanted.saturating_mul(2), 0));
        let key = *fitting.find(|(_, spare)| is_ready(spare))?.0;
        Some((key.0, state.spare.remove(&key)?.memory))
    }

    /// `freed` is the place in a stream after which nothing uses it.
    pub fn take_back(&self, address: Address, freed: Option<(Arc<Progress>, u64)>) {
        let mut state = self.state();
        if let Some((size, memory)) = state.lent.remove(&address) {
            state.used[0] -= size as u64;
            state.spare.insert((size, address), Spare { memory, freed });
        }
    }

    /// Gives unused memory back until the pool holds at most `kept` bytes. Says whether there was any.
    pub fn trim(&self, kept: u64) -> bool {
        let (mut state, mut released) = (self.state(), Vec::new());
        if state.reserved[0] > kept {
            for key in
                Vec::from_iter(state.spare.iter().rev().filter(|(_, it)| it.is_unused()).map(|(key, _)| *key))
            {
                if state.reserved[0] > kept {
                    state.reserved[0] -= key.0 as u64;
                    released.extend(state.spare.remove(&key));
                }
            }
        }
        drop(state);
        !released.is_empty()
    }
}

fn of(device: &Device) -> Vec<Arc<Pool>> {
    let mut pools = POOLS.lock();
    // Nothing but this list holds a destroyed pool whose memory has all come back.
    pools.retain(|pool| Arc::strong_count(pool) > 1 || pool.state().reserved[0] > 0);
    pools.iter().filter(|pool| pool.device.ordinal == device.ordinal).cloned().collect()
}

/// Freeing may wait for the whole device, so this does nothing unless that is idle.
pub fn release_surplus(session: &Session) {
    for pool in of(session.device) {
        let (threshold, has_spare) = {
            let state = pool.state();
            (state.release_threshold, !state.spare.is_empty())
        };
        if has_spare && session.is_idle() {
            pool.trim(threshold);
        }
    }
}

/// For a device that has run out of memory. Says whether that freed any.
pub fn release_all(device: &'static Device) -> bool {
    let pools = of(device);
    if pools.iter().all(|pool| pool.state().spare.is_empty()) {
        return false;
    }
    _ = device.default_stream().and_then(|stream| stream.session.finish());
    pools.iter().for_each(|pool| _ = pool.trim(0));
    true
}

/// For a device whose context was lost with all its memory.
pub fn forget(device: &Device) {
    memory::forget_where(|it| it.device.ordinal == device.ordinal && matches!(it.origin, Origin::Pool(_)));
    of(device).iter().for_each(|pool| *pool.state() = State::default());
}
