//! What a worker needs to run a variant, with every expression evaluated.

use crate::data::{Fill, Layout, Tolerance};
use crate::spec::Role;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// One for each of the spec's arguments; `None` for those that are not buffers.
    pub buffers: Vec<Option<Buffer>>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub element: Layout,
    pub bytes: usize,
    /// Where it starts in a page, which decides the buffers that it competes with in a CPU's cache.
    pub page_offset: usize,
    pub role: Role,
    pub fill: Fill,
    /// A `.npy` file with the right output.
    pub expect: Option<PathBuf>,
    pub tolerance: Tolerance,
    /// Chooses among random fills; the timed problem has 0.
    pub seed: u64,
    /// Puts other values around it, which changes the result of a kernel that reads outside it.
    pub has_other_guards: bool,
}

impl Buffer {
    /// The number of scalars in it.
    pub fn values(&self) -> usize {
        self.bytes / self.element.bytes * self.element.fields.len()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub kernel: usize,
    pub global: Vec<usize>,
    /// Empty lets an OpenCL driver choose.
    pub local: Vec<usize>,
    pub shared_bytes: usize,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// An index into [`Plan::buffers`].
    Buffer(usize),
    Local(usize),
    Value(Vec<u8>),
    /// The texels are in a buffer. The format is as in `cl_image_format`.
    Image {
        buffer: usize,
        size: Vec<usize>,
        channel_order: u32,
        data_type: u32,
    },
    /// OpenCL C's flags.
    Sampler(u32),
}
