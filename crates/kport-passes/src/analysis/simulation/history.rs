//! The accesses that a warp has made since its last barrier, and which of them a new one races with.

use foldhash::HashMap;

use super::value::{LANES, Mask, Value, lanes_of};

/// Of a larger access only the start is recorded.
const MAX_BYTES: i64 = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Read,
    Store,
    Atomic,
}

/// What several lanes do at once.
pub struct Access<'a> {
    pub action: Action,
    pub lanes: Mask,
    pub address: &'a Value,
    pub bytes: i64,
    /// For a store.
    pub value: &'a Value,
}

/// What some lanes did to one word of memory.
struct Entry {
    action: Action,
    lanes: Mask,
    /// One bit for each byte of the word.
    bytes: u8,
    value: i64,
    time: u32,
}

#[derive(Default)]
pub struct History {
    words: HashMap<i64, Vec<Entry>>,
    /// Counts the times that some lanes, but not all, have synchronised.
    time: u32,
    /// What lane `b` did before time `ordered[a][b]` is complete before lane `a` goes on.
    ordered: [[u32; LANES]; LANES],
}

impl History {
    /// The lanes of `waiting` go on only when those of `awaited` have made their accesses so far.
    pub fn synchronise(&mut self, waiting: Mask, awaited: Mask) {
        if waiting & awaited == Mask::MAX {
            return self.words.clear();
        }
        self.time += 1;
        for lane in lanes_of(waiting) {
            lanes_of(awaited).for_each(|other| self.ordered[lane][other] = self.time);
        }
    }

    /// Whether another lane has made an unordered access to the same bytes, with an action that `conflicts`.
    pub fn races(&self, access: &Access, conflicts: impl Fn(Action) -> bool) -> bool {
        access.parts().any(|(lane, word, bytes)| {
            self.words.get(&word).into_iter().flatten().any(|entry| {
                let stores_the_same = [entry.action, access.action] == [Action::Store; 2]
                    && entry.value == access.value.lane(lane);
                conflicts(entry.action)
                    && entry.bytes & bytes != 0
                    && !stores_the_same
                    && lanes_of(entry.lanes & !(1 << lane))
                        .any(|other| self.ordered[lane][other] <= entry.time)
            })
        })
    }

    pub fn record(&mut self, access: &Access) {
        let (action, time) = (access.action, self.time);
        for (lane, word, bytes) in access.parts() {
            let (entries, value) = (self.words.entry(word).or_default(), access.value.lane(lane));
            match entries.iter_mut().find(|it| (it.action, it.bytes, it.time) == (action, bytes, time)) {
                Some(entry) => (entry.lanes, entry.value) = (entry.lanes | 1 << lane, value),
                None => entries.push(Entry { action, lanes: 1 << lane, bytes, value, time }),
            }
        }
    }
}

impl Access<'_> {
    /// Each lane, with each word that it touches and the bytes of that word.
    pub fn parts(&self) -> impl Iterator<Item = (usize, i64, u8)> {
        lanes_of(self.lanes).flat_map(|lane| {
            let start = self.address.lane(lane);
            let end = start + self.bytes.clamp(1, MAX_BYTES);
            (start / 4..=(end - 1) / 4).map(move |word| {
                let bytes = (0..4).filter(|byte| (start..end).contains(&(4 * word + byte)));
                (lane, word, bytes.map(|byte| 1 << byte).sum())
            })
        })
    }
}
