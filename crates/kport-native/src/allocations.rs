//! The device's allocations, which the runtime tells this crate about. They show whether two pointers can alias,
//! whether a 32-bit index can wrap around, and to the sanitiser whether an access is valid.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock};

static SIZES: RwLock<BTreeMap<usize, usize>> = RwLock::new(BTreeMap::new());
static LARGEST: AtomicUsize = AtomicUsize::new(0);

pub fn add(start: usize, bytes: usize) {
    let mut sizes = SIZES.write().unwrap_or_else(PoisonError::into_inner);
    sizes.insert(start, bytes);
    LARGEST.fetch_max(bytes, Ordering::Relaxed);
}

pub fn remove(start: usize) {
    let mut sizes = SIZES.write().unwrap_or_else(PoisonError::into_inner);
    // Only sizes of gigabytes matter to `largest`, and few allocations have them.
    if sizes.remove(&start).is_some_and(|bytes| bytes > 1 << 31) {
        LARGEST.store(sizes.values().copied().max().unwrap_or(0), Ordering::Relaxed);
    }
}

/// At least the size of the largest one.
pub(crate) fn largest() -> usize {
    LARGEST.load(Ordering::Relaxed)
}

/// The last one that starts at `address` or before it.
pub(crate) fn before(address: usize) -> Option<Range<usize>> {
    let sizes = SIZES.read().unwrap_or_else(PoisonError::into_inner);
    sizes.range(..=address).next_back().map(|(&start, bytes)| start..start + bytes)
}

pub(crate) fn after(address: usize) -> Option<Range<usize>> {
    let sizes = SIZES.read().unwrap_or_else(PoisonError::into_inner);
    sizes.range(address..).next().map(|(&start, bytes)| start..start + bytes)
}

pub(crate) fn containing(address: usize) -> Option<Range<usize>> {
    before(address).filter(|allocation| allocation.contains(&address))
}
