//! Notices a lane that comes back to memory that it has stored to, in an array that the warp accesses with a stride.
//!
//! LLVM's vectoriser merges strided accesses, such as those to `a[2 * i]` and `a[2 * i + 1]`, into one. That moves
//! them past any access between the two.

use foldhash::HashMap;

use super::history::{Access, Action};
use super::memory::object_of;
use super::value::{LANES, lanes_of};

/// LLVM merges the accesses to at most 8 neighbouring elements, each of up to 16 bytes.
const MAX_STRIDE: i64 = 128;

/// What the warp has done to one array since the last barrier.
#[derive(Default)]
struct Array {
    is_strided: bool,
    /// For each lane and word, the bytes that the lane has stored to.
    stored: HashMap<(usize, i64), u8>,
    /// Some store's address depends on data, so in another launch it may be any.
    has_wild_store: bool,
    is_revisited: bool,
}

#[derive(Default)]
pub struct Strides(HashMap<i64, Array>);

impl Strides {
    /// Gives whether the array is now known to be both strided and revisited.
    pub fn record(&mut self, access: &Access, is_aggregate: bool) -> bool {
        let Some(first) = lanes_of(access.lanes).next() else { return false };
        let address = |lane| access.address.lane(lane);
        let array = self.0.entry(object_of(address(first))).or_default();
        let stride = address((first + 1).min(LANES - 1)).wrapping_sub(address(first));
        let is_regular = lanes_of(access.lanes).all(|lane| {
            address(lane) == address(first).wrapping_add(stride.wrapping_mul((lane - first) as i64))
        });
        let is_wild = access.address.is_data;
        let has_gaps = stride.unsigned_abs() > access.bytes as u64 || is_aggregate && stride != 0;
        array.is_strided |= is_regular && has_gaps && stride.unsigned_abs() <= MAX_STRIDE as u64;
        let overlaps =
            |(lane, word, bytes)| array.stored.get(&(lane, word)).is_some_and(|stored| stored & bytes != 0);
        array.is_revisited |=
            array.has_wild_store || !array.stored.is_empty() && (is_wild || access.parts().any(overlaps));
        if access.action == Action::Store {
            access
                .parts()
                .for_each(|(lane, word, bytes)| *array.stored.entry((lane, word)).or_default() |= bytes);
            array.has_wild_store |= is_wild;
        }
        array.is_strided && array.is_revisited
    }
}
