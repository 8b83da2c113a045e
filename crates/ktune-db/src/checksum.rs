//! SQLite checks a file's structure but not its values, so a winner's code has a checksum among its details.

use ktune_model::{Details, Winner};
use serde::{Deserialize, Serialize};
use std::hash::Hasher;

#[derive(Serialize, Deserialize)]
pub struct StoredDetails {
    /// Programs that version 0.1.0 built expect it first.
    checksum: String,
    #[serde(flatten)]
    pub details: Details,
}

impl StoredDetails {
    pub fn of(winner: &Winner) -> Self {
        Self { checksum: checksum(&winner.source, &winner.binary), details: winner.details.clone() }
    }

    pub fn are_of(&self, source: &str, binary: &[u8]) -> bool {
        self.checksum == checksum(source, binary)
    }
}

/// FNV-1a
fn checksum(source: &str, binary: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(source.as_bytes());
    hasher.write(binary);
    format!("{:016x}", hasher.finish())
}
