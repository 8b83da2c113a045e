//! What the tuner's crates talk about: devices, problems, trials and winners, and the keys that identify them.
//!
//! Internal to ktune: this API may change in any release. What serde makes of these types is stored, so it may not.

mod records;
mod winner;

pub use records::{Api, Device, DeviceKind, Params, Problem, Size, Status, Trial};
pub use winner::{
    Argument, ArgumentKind, Count, Cut, Details, InputFile, InputRole, Launch, Origin, Original, Split,
    Winner,
};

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
