//! What a guess asks of the translator's view of the kernel, and what it learns.

use crate::variant::Translation;

/// `None` if the translator cannot read the kernel.
pub type Infer = fn(&Translation, &Sketch) -> Option<Inference>;

/// What the signature, the names and the declarations suggest.
pub struct Sketch {
    pub size_name: String,
    pub parameters: Vec<Sketched>,
    /// These three have a size for each axis of the launch.
    pub usual_block: Vec<i64>,
    pub required_block: Option<Vec<i64>>,
    pub local_array_shape: Option<Vec<i64>>,
    /// The dimensions that a buffer is taken to have if its indices do not tell.
    pub data_rank: usize,
}

pub struct Sketched {
    pub name: String,
    pub guessed: Guessed,
    pub element_bytes: usize,
}

/// What a parameter is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guessed {
    Size,
    SizeSquared,
    Integer(i64),
    /// With the default fill.
    Buffer,
    /// A buffer of random integers below the size.
    Indices,
    Other,
}

/// What the indices show. Expressions are in the size.
pub struct Inference {
    /// `None` if any will do.
    pub block: Option<Vec<i64>>,
    /// Whether the indices or an attribute demand that block.
    pub is_block_required: bool,
    /// Threads or, if `counts_groups`, blocks.
    pub range: Vec<String>,
    pub counts_groups: bool,
    pub default_size: i64,
    pub arguments: Vec<Inferred>,
    pub objections: Vec<Objection>,
}

pub struct Inferred {
    pub guessed: Guessed,
    pub len: Option<String>,
    /// Whether that length is enough whatever the buffers hold.
    pub is_len_certain: bool,
    pub is_written: Option<bool>,
    /// Then an element that keeps its value may still have been written.
    pub is_updated_in_place: bool,
}

/// A parameter that no guess can give a meaningful value.
pub struct Objection {
    pub parameter: usize,
    /// Follows the parameter's name in a sentence.
    pub why: &'static str,
}
