//! The tuning spec; `docs/spec.md` is its manual.

mod arguments;
pub(crate) mod image;
mod parse;
pub(crate) mod split;
mod table;

pub(crate) use parse::parse;

use crate::data::Tolerance;
use crate::error::Place;
use crate::expression::Expression;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const WORK_GROUP: &str = "work_group";
pub(crate) const VEC_TYPE_HINT: &str = "vec_type_hint";
pub(crate) const OPENCL_FLAGS: &str = "opencl_flags";
pub(crate) const CUDA_FLAGS: &str = "cuda_flags";

pub struct Spec {
    /// A pipeline's name.
    pub(crate) name: Option<String>,
    pub(crate) constraints: Vec<Expression>,
    /// Each with its default, which may name the sizes before it.
    pub(crate) sizes: Vec<(String, Expression)>,
    /// With the qualifiers last.
    pub params: Vec<Param>,
    /// It has a `[params]` table, though that may be empty.
    pub(crate) has_params: bool,
    pub(crate) steps: Vec<Step>,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) reference: Option<Reference>,
    pub(crate) split: Option<split::Split>,
    pub(crate) opencl_options: Vec<String>,
    pub(crate) cuda_options: Vec<String>,
    pub(crate) flops: Option<Expression>,
    pub(crate) bytes: Option<Expression>,
}

impl Spec {
    pub fn can_split(&self) -> bool {
        self.split.is_some()
    }
}

pub struct Param {
    pub name: String,
    /// Never empty.
    pub values: Vec<Value>,
    pub(crate) is_qualifier: bool,
}

/// One launch.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// `None` stands for the file's only kernel.
    pub kernel: Option<Located<String>>,
    /// Work-items or, if `counts_groups`, work-groups.
    pub range: Vec<Expression>,
    pub counts_groups: bool,
    pub local: Vec<Expression>,
    pub shared: Option<Expression>,
    pub when: Option<Expression>,
    /// The kernel's parameters that do not go by their own name in `[args]`.
    pub bindings: Vec<(String, Binding)>,
    pub place: Located<()>,
}

#[derive(Clone, Debug)]
pub(crate) enum Binding {
    Argument(usize),
    Value(Vec<Expression>),
}

/// Another kernel that computes the right output.
#[derive(Debug)]
pub(crate) struct Reference {
    pub file: Option<Located<String>>,
    pub step: Step,
}

#[derive(Debug)]
pub(crate) struct Argument {
    pub name: Located<String>,
    /// Overrides the signature.
    pub type_name: Option<Located<String>>,
    pub data: Data,
}

#[derive(Debug)]
pub(crate) enum Data {
    /// One expression for each field.
    Value(Vec<Expression>),
    Memory(Box<Memory>),
    /// OpenCL C's flags.
    Sampler(u32),
}

#[derive(Debug)]
pub(crate) struct Memory {
    pub image: Option<image::Image>,
    /// `None` takes a `.npy` file's.
    pub len: Option<Expression>,
    pub role: Role,
    pub fill: FillSpec,
    pub expect: Option<Located<String>>,
    pub tolerance: Tolerance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Must not change.
    Input,
    /// Must end as the reference's does.
    Output,
    /// May end as it likes.
    Scratch,
}

#[derive(Debug)]
pub(crate) enum FillSpec {
    Poison,
    Random,
    Counting,
    Between(Expression, Expression),
    Constant(Expression),
    File(Located<String>),
}

#[derive(Clone)]
pub(crate) struct Located<T> {
    pub value: T,
    pub place: Place,
}

/// Without the place, whose line would count as a use of every name on it.
impl<T: std::fmt::Debug> std::fmt::Debug for Located<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.value.fmt(f)
    }
}

/// A parameter's value as a macro's.
pub(crate) fn macro_text(value: &Value) -> String {
    match value {
        Value::Bool(flag) => u8::from(*flag).to_string(),
        Value::String(text) => text.replace('\n', " "),
        other => other.to_string(),
    }
}
