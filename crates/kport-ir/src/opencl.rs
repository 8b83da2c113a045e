//! What OpenCL C adds to the IR: a kernel's attributes, images and samplers.

use kport_syntax::At;
use kport_syntax::opencl::IMAGES;

use crate::{Expr, FunctionId, Kind, Module, Scalar, Type};

/// A kernel with its attributes.
pub struct Entry {
    pub id: FunctionId,
    /// Where its name stands.
    pub at: At,
    /// `reqd_work_group_size`: each value, and how it was written.
    pub group_size: Vec<(i128, Expr)>,
    pub sub_group_size: u32,
}

/// The type of `sampler_t`, which is the first enum.
pub const SAMPLER: Kind = Kind::Enum(0, Scalar::Int);

/// The name of the image type, if `ty` is one.
pub fn image_name(module: &Module, ty: &Type) -> Option<&'static str> {
    let identity = &module[ty.record()?].identity;
    IMAGES.into_iter().find(|name| identity.builtin && identity.name == *name)
}
