//! The SQLite store of trials and winners.
//!
//! Internal to ktune: this API may change in any release. The file format may not; see
//! `tuning-db/schema/`.

mod checksum;
mod contents;
mod files;
mod merge;
mod open;
mod read;
mod records;
mod results;
mod winner;
mod write;

pub use contents::Contents;
pub use files::{file_in, names_file};
pub use merge::Changes;
pub use open::{Database, Error};
pub use read::Filter;
pub use records::{Api, Device, DeviceKind, Params, Problem, Size, Status, Trial};
pub use results::{Order, Results};
pub use winner::{
    Argument, ArgumentKind, Count, Cut, Details, InputFile, InputRole, Launch, Origin, Original, Split,
    Winner,
};

use std::time::{SystemTime, UNIX_EPOCH};

/// The hash of a file's or a binary's contents.
pub fn content_hash(bytes: &[u8]) -> String {
    key_of([bytes])
}

/// A 128-bit key in hexadecimal. Each part's length is hashed too, so parts cannot run together.
pub fn key_of<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

/// Microseconds since 1970, the unit of every time stamp.
pub fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or(0, |elapsed| elapsed.as_micros() as i64)
}
