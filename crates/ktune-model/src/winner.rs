//! A winner holds all that an application needs, with no template engine or translator.

use crate::{Device, Params, Problem, key_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The best variant of one kernel at one size on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Winner {
    pub problem: Problem,
    pub device: Device,
    /// The key of its trial.
    pub trial: String,
    pub params: Params,
    pub time_ms: f64,
    /// In the device's language, with parameters, qualifiers and the project's includes written in.
    pub source: String,
    /// A cubin, or the OpenCL driver's binary. Empty if the driver gave none.
    pub binary: Vec<u8>,
    pub details: Details,
    pub decided_at: i64,
}

impl Winner {
    /// A database holds one winner per slot: kernel, file name, size and device.
    pub fn slot(&self) -> String {
        Self::slot_of(&self.problem, &self.device)
    }

    /// The kernel that it was derived from, as a winner with no binary.
    pub fn original(&self) -> Option<Winner> {
        let Original { params, source, details } = *self.details.original.clone()?;
        Some(Winner { params, source, details, binary: Vec::new(), ..self.clone() })
    }

    pub fn slot_of(problem: &Problem, device: &Device) -> String {
        key_of([&problem.kernel, &problem.file, &problem.size_text(), &device.id()])
    }
}

/// Stored as JSON. A field added later needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// For the OpenCL compiler or NVRTC.
    pub options: Vec<String>,
    /// One for a plain kernel; a pipeline's, in order.
    pub launches: Vec<Launch>,
    /// The kernel file first, then its spec, includes and data.
    pub inputs: Vec<InputFile>,
    /// The spec's constraints that mention a size, written as a [`Launch`]'s expressions are.
    pub constraints: Vec<String>,
    /// Further conditions of that kind, since it differed from the reference at sizes that break them. `None` if it
    /// was only checked on the timed problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_sizes: Option<Vec<String>>,
    /// Whether a template wrote a size into the source, which is then right for that size alone.
    pub size_specific: bool,
    /// The reference configuration's time.
    pub reference_ms: Option<f64>,
    /// Operations and bytes per run, if the spec counts them.
    pub flops: Option<f64>,
    pub bytes: Option<f64>,
    /// Hash of the trials that it beat. Empty while the search that chose it is unfinished.
    pub field: String,
    /// How the launch is shared among devices, if the spec says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    /// Whether it stayed within its buffers at a size that its work-groups do not divide.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_any_size: bool,
    /// Whether ktune guessed the buffers' lengths, which then bind no application.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_guessed_lengths: bool,
    /// For a derived winner, what runs at the sizes that it cannot serve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Box<Original>>,
}

/// A kernel as it was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    pub params: Params,
    pub source: String,
    pub details: Details,
}

/// The work is a sequence of rows along one axis of the launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub axis: usize,
    pub rows: Count,
    /// The rows that one work-group covers.
    pub group_rows: Count,
    pub cuts: Vec<Cut>,
}

/// A buffer that is a sequence of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// Its name in the spec's `[args]`.
    pub buffer: String,
    pub element_bytes: u64,
    /// In elements.
    pub row: Count,
    /// The rows before and after its own that a chunk reads.
    pub halo: [Count; 2],
}

/// An expression like a [`Launch`]'s, and its value when tuned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub expression: String,
    pub value: u64,
}

/// One kernel launch.
///
/// Expressions are the spec's, with parameters and `device.*` replaced by their values, so only
/// the problem's size names remain.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// As the user wrote it.
    pub kernel: String,
    /// As the binary knows it: mangled, for a C++ kernel on CUDA.
    pub entry: String,
    pub arguments: Vec<Argument>,
    /// Empty if the OpenCL driver chooses.
    pub local: Vec<u64>,
    /// In work-items, also on CUDA, and a multiple of `local`.
    pub global: Vec<u64>,
    /// In work-items; round each up to a multiple of `local`.
    pub global_expressions: Vec<String>,
    /// CUDA's dynamic shared memory. Where the kernel was translated and uses it, `arguments`
    /// ends with a `Local` of this size.
    pub shared_bytes: u64,
    pub shared_expression: String,
    /// In a pipeline, where each scalar parameter gets its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub scalars: BTreeMap<String, Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The argument or size of this name, which the steps share.
    Shared(String),
    /// An expression of the step's own, which gave these bytes when tuned.
    Step(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub kind: ArgumentKind,
    /// The value's or element's type in OpenCL's spelling, with typedefs and macros resolved:
    /// `float`, `uint`, `long`, `half`, `float4`, or `struct NAME`.
    pub type_name: String,
    /// The size of that type.
    pub type_bytes: u64,
    /// Whether it points to `const` or `__constant` data.
    pub is_const: bool,
    /// For a buffer, its name in the spec's `[args]`, which a pipeline's kernels share.
    pub buffer: Option<String>,
    pub is_output: bool,
    pub is_scratch: bool,
    /// A scalar's value, or the length in elements of a buffer or of local memory.
    pub expression: String,
    /// The bytes that it had when tuned.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArgumentKind {
    Buffer,
    Local,
    Scalar,
    Image,
    Sampler,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    pub role: InputRole,
    /// Relative to the directory of the database that the search wrote, with `/`.
    pub path: String,
    /// See [`InputRole::hash`].
    pub hash: String,
}

impl InputFile {
    /// Whether a file that now holds these bytes is unchanged.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        self.role.hash(bytes) == self.hash
    }
}

impl InputRole {
    /// Text is hashed as it reads, so that a checkout with other line ends makes no result stale.
    pub fn hash(self, bytes: &[u8]) -> String {
        match self {
            InputRole::Data => crate::content_hash(bytes),
            _ => crate::content_hash(kport_text::decode(bytes).as_bytes()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InputRole {
    Kernel,
    Spec,
    Include,
    Data,
}
