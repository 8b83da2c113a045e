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
mod results;
mod write;

pub use contents::Contents;
pub use files::{file_in, names_file};
pub use merge::Changes;
pub use open::{Database, Error};
pub use read::Filter;
pub use results::{Order, Results};

use std::time::{SystemTime, UNIX_EPOCH};

/// Microseconds since 1970, the unit of every time stamp.
pub fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or(0, |elapsed| elapsed.as_micros() as i64)
}
