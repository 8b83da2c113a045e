//! A bundle holds one kernel's variants. Numbers in the header are little-endian:
//!
//! `KTUNEBDL`, format (u32), the index's length (u32) and CRC-32 (u32), the index as JSON, blobs.

mod formula;
mod identity;
mod launch;

pub use formula::{Formula, Operator, Step};
pub use identity::{Api, Identity};
pub use launch::{Binding, Cut, Launch, Number, Split};

use crate::Error;
use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"KTUNEBDL";
const FORMAT: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub kernel: String,
    pub size_names: Vec<String>,
    /// The one that does best across devices comes first.
    pub variants: Vec<Variant>,
}

/// The winner on one device at one size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub device: Identity,
    pub size: Vec<i64>,
    pub params: Vec<(String, String)>,
    /// Devices on which these parameters gave wrong results or crashed.
    pub misbehaved_on: Vec<Identity>,
    /// What any size but the tuned one must meet.
    pub requirements: Vec<Requirement>,
    pub source: Blob,
    pub binary: Blob,
    pub options: Vec<String>,
    /// One for a plain kernel; a pipeline's, in order.
    pub launches: Vec<Launch>,
    pub split: Option<Split>,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub holds: Formula,
    /// The reason to give when it does not.
    pub otherwise: String,
}

/// One of the application's arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slot {
    Buffer {
        name: String,
        bytes: Formula,
    },
    /// `expected` is set for an integer that the spec ties to the size or the variant.
    Scalar {
        name: String,
        expected: Option<Formula>,
    },
}

/// A range of the bytes after the index. Drivers crash on damaged binaries, hence the checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub start: usize,
    pub length: usize,
    pub crc32: u32,
}

impl Blob {
    pub fn append(blobs: &mut Vec<u8>, bytes: &[u8]) -> Blob {
        let start = blobs.len();
        blobs.extend(bytes);
        Blob { start, length: bytes.len(), crc32: crc32fast::hash(bytes) }
    }

    /// The bytes, unless they are damaged.
    pub fn of(self, blobs: &[u8]) -> Option<&[u8]> {
        let bytes = blobs.get(self.start..)?.get(..self.length)?;
        (crc32fast::hash(bytes) == self.crc32).then_some(bytes)
    }
}

pub fn write_bundle(index: &Index, blobs: &[u8]) -> Vec<u8> {
    let index = serde_json::to_vec(index).expect("an index has only strings as keys");
    let header = [FORMAT, index.len() as u32, crc32fast::hash(&index)].map(u32::to_le_bytes);
    [MAGIC, header.as_flattened(), &index, blobs].concat()
}

/// The index and the blobs.
pub fn read_bundle(bundle: &[u8]) -> Result<(Index, &[u8]), Error> {
    let damaged = || Error::Bundle("the embedded kernels are damaged; build the program again".into());
    let rest = bundle.strip_prefix(MAGIC).ok_or_else(damaged)?;
    let (header, rest) = rest.split_first_chunk::<12>().ok_or_else(damaged)?;
    let [format, length, crc32] = [0, 1, 2].map(|i| u32::from_le_bytes(header.as_chunks().0[i]));
    if format != FORMAT {
        return Err(Error::Bundle(format!(
            "the embedded kernels have format {format}, and this ktune-runtime reads \
             {FORMAT}; use the same version of ktune-build and ktune-runtime"
        )));
    }
    let (index, blobs) = rest.split_at_checked(length as usize).ok_or_else(damaged)?;
    if crc32fast::hash(index) != crc32 {
        return Err(damaged());
    }
    Ok((serde_json::from_slice(index).map_err(|_| damaged())?, blobs))
}
