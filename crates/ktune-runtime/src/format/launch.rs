//! A variant's launches, and how one of them is shared among devices.

use super::Formula;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The kernel as the source and as the binary name it.
    pub name: String,
    pub entry: String,
    /// In work-items, before rounding up to `local`.
    pub global: Vec<Formula>,
    /// Empty if the driver chooses.
    pub local: Vec<u64>,
    pub shared_bytes: Formula,
    pub bindings: Vec<Binding>,
}

/// Where one of a kernel's parameters gets its value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Binding {
    /// The application's argument with this index.
    Passed(usize),
    /// Bytes of local memory.
    Local(Formula),
    Constant(Vec<u8>),
    Computed(Formula, Number),
}

/// A scalar type, with its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Number {
    Signed(u8),
    Unsigned(u8),
    Real(u8),
}

impl Number {
    /// `None` if the type cannot hold the value.
    pub fn encode(self, value: f64) -> Option<Vec<u8>> {
        let (bytes, lowest) = match self {
            Number::Real(4) => return Some((value as f32).to_le_bytes().into()),
            Number::Real(bytes) => return (bytes == 8).then(|| value.to_le_bytes().into()),
            Number::Signed(bytes) => (bytes, -0.5),
            Number::Unsigned(bytes) => (bytes, 0.0),
        };
        let fits =
            value.fract() == 0.0 && (lowest..lowest + 1.0).contains(&(value / 256f64.powi(bytes.into())));
        (value as i64).to_le_bytes().get(..bytes.into()).filter(|_| fits).map(Vec::from)
    }
}

/// The work is a sequence of rows along one axis of the launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub axis: usize,
    pub rows: Formula,
    pub group_rows: Formula,
    pub cuts: Vec<Cut<Formula>>,
}

/// A buffer that is a sequence of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut<Count> {
    /// An index into the application's arguments.
    pub argument: usize,
    pub is_output: bool,
    pub row_bytes: Count,
    /// The rows before and after its own that a chunk reads.
    pub halo: [Count; 2],
}
