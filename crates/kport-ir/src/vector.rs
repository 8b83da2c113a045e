//! OpenCL's vectors. In the IR each is a record with one field for each lane, and operators apply to it directly.

use crate::{Module, Scalar, Type};

/// A vector type, or with a width of 1 a scalar one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    pub lane: Scalar,
    pub width: usize,
}

/// A function on vectors that the back end writes out, lane by lane.
#[derive(Clone, Debug)]
pub enum Lanewise {
    /// Applies this scalar spelling to each lane.
    Map(String),
    /// Reads these lanes. One that the vector lacks, as in the `.hi` of three, is zero.
    Pick(Vec<usize>),
    /// Writes these lanes through a pointer.
    Put(Vec<usize>),
    /// A literal: the lanes of all arguments, or one scalar in every lane.
    Join,
}

impl Shape {
    pub fn of(module: &Module, ty: &Type) -> Option<Self> {
        let (lane, width) = match ty.record() {
            Some(record) => {
                let fields = module[record].spelling.map(|_| &module[record].fields)?;
                (fields[0].ty.scalar()?, fields.len())
            }
            None => (ty.scalar()?, 1),
        };
        let lane = match lane {
            Scalar::SignedChar => Scalar::Char,
            Scalar::LongLong => Scalar::Long,
            Scalar::ULongLong => Scalar::ULong,
            other => other,
        };
        Some(Shape { lane, width })
    }

    pub fn of_vector(module: &Module, ty: &Type) -> Option<Self> {
        Self::of(module, ty).filter(|shape| shape.width > 1)
    }

    pub fn with_lane(self, lane: Scalar) -> Self {
        Shape { lane, ..self }
    }

    /// Three lanes take the room of four.
    pub fn size(self) -> u64 {
        self.lane.size() * self.width.next_power_of_two() as u64
    }

    /// The type of a comparison's result.
    pub fn truth(self) -> Self {
        self.with_lane(if self.width == 1 { Scalar::Int } else { integer_of_size(self.lane.size(), false) })
    }

    pub fn lane_name(self, index: usize) -> String {
        if self.width <= 4 { "xyzw"[index..=index].into() } else { format!("s{index:x}") }
    }

    pub fn opencl_name(self) -> String {
        let width = if self.width == 1 { String::new() } else { self.width.to_string() };
        format!("{}{width}", self.lane.opencl_name())
    }

    /// Whether CUDA has a vector type with this layout.
    pub fn is_native(self) -> bool {
        self.lane != Scalar::Half && matches!(self.width, 2 | 4) && self.size() <= 16
    }

    pub fn cuda_name(self) -> String {
        match self.lane {
            _ if self.width == 1 => cuda_scalar(self.lane).into(),
            _ if !self.is_native() => format!("kp_{}", self.opencl_name()),
            Scalar::Long => "longlong2".into(),
            Scalar::ULong => "ulonglong2".into(),
            _ => self.opencl_name(),
        }
    }
}

pub fn integer_of_size(size: u64, unsigned: bool) -> Scalar {
    use Scalar::*;
    let choices = if unsigned { [UChar, UShort, UInt, ULong] } else { [Char, Short, Int, Long] };
    choices[size.ilog2().min(3) as usize]
}

/// The names do not depend on the host, where `char` may be unsigned and `long` may have 32 bits.
pub fn cuda_scalar(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Char => "signed char",
        Scalar::UInt => "unsigned",
        Scalar::Long => "long long",
        Scalar::ULong | Scalar::ULongLong => "kp_ulong",
        Scalar::Half => "kp_half",
        other => other.cpp_name(),
    }
}
