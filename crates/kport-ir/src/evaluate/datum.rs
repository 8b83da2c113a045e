//! The values of constant expressions.

use kport_syntax::At;

use crate::{BinaryOp, Expr, ExprKind, Kind, Module, Scalar, Type, UnaryOp};

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Integer(i128),
    Float(f64),
    Aggregate(Vec<Datum>),
    Pointer(Option<Place>),
}

/// A variable, and the fields and elements that lead into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub(super) cell: usize,
    pub(super) path: Vec<i128>,
}

impl Place {
    pub(super) fn step_into(mut self, index: i128) -> Self {
        self.path.push(index);
        self
    }
}

impl Datum {
    pub fn as_integer(&self) -> Option<i128> {
        if let Datum::Integer(value) = self { Some(*value) } else { None }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Datum::Integer(value) => Some(*value != 0),
            Datum::Float(value) => Some(*value != 0.0),
            Datum::Pointer(place) => Some(place.is_some()),
            Datum::Aggregate(_) => None,
        }
    }

    pub(super) fn into_place(self) -> Option<Place> {
        if let Datum::Pointer(place) = self { place } else { None }
    }

    pub(super) fn convert(self, ty: &Type) -> Option<Datum> {
        let Some(scalar) = ty.scalar() else {
            return (ty.pointee().is_none() || matches!(self, Datum::Pointer(_))).then_some(self);
        };
        Some(match (self, scalar) {
            (datum, Scalar::Bool) => Datum::Integer(datum.truth()?.into()),
            (Datum::Integer(value), Scalar::Half) => Datum::Float(half::f16::from_f64(value as f64).into()),
            (Datum::Float(value), Scalar::Half) => Datum::Float(half::f16::from_f64(value).into()),
            (Datum::Integer(value), Scalar::Float) => Datum::Float((value as f32).into()),
            (Datum::Integer(value), Scalar::Double) => Datum::Float(value as f64),
            (Datum::Integer(value), _) => Datum::Integer(scalar.wrap(value)),
            (Datum::Float(value), Scalar::Float) => Datum::Float((value as f32).into()),
            (Datum::Float(value), Scalar::Double) => Datum::Float(value),
            // As on the GPU: saturated to at least 32 bits, and then cut.
            (Datum::Float(value), _) => {
                Datum::Integer(scalar.wrap(match (scalar.size(), scalar.is_unsigned()) {
                    (8, true) => (value as u64).into(),
                    (8, false) => (value as i64).into(),
                    (_, true) => (value as u32).into(),
                    (_, false) => (value as i32).into(),
                }))
            }
            _ => return None,
        })
    }

    pub(super) fn unary(self, op: UnaryOp) -> Option<Datum> {
        match (op, self) {
            (UnaryOp::Plus, datum) => Some(datum),
            (UnaryOp::Negate, Datum::Integer(value)) => Some(Datum::Integer(-value)),
            (UnaryOp::Negate, Datum::Float(value)) => Some(Datum::Float(-value)),
            (UnaryOp::Complement, Datum::Integer(value)) => Some(Datum::Integer(!value)),
            _ => None,
        }
    }

    pub(super) fn binary(self, op: BinaryOp, right: Datum) -> Option<Datum> {
        Some(match (self, op, right) {
            (Datum::Integer(left), _, Datum::Integer(right)) => Datum::Integer(op.on_integers(left, right)?),
            (Datum::Float(left), BinaryOp::Add, Datum::Float(right)) => Datum::Float(left + right),
            (Datum::Float(left), BinaryOp::Subtract, Datum::Float(right)) => Datum::Float(left - right),
            (Datum::Float(left), BinaryOp::Multiply, Datum::Float(right)) => Datum::Float(left * right),
            (Datum::Float(left), BinaryOp::Divide, Datum::Float(right)) => Datum::Float(left / right),
            (Datum::Float(left), _, Datum::Float(right)) => Datum::Integer(op.compare(left, right)?.into()),
            (Datum::Pointer(Some(mut place)), _, Datum::Integer(offset)) => {
                if offset != 0 {
                    let index = place.path.last_mut()?;
                    *index = op.on_integers(*index, offset)?;
                }
                Datum::Pointer(Some(place))
            }
            (Datum::Pointer(Some(left)), _, Datum::Pointer(Some(right))) if left.cell == right.cell => {
                Datum::Integer(op.on_integers(*left.path.last()?, *right.path.last()?)?)
            }
            (left @ Datum::Pointer(_), BinaryOp::Equal | BinaryOp::NotEqual, right) => {
                Datum::Integer(((left == right) == (op == BinaryOp::Equal)).into())
            }
            _ => return None,
        })
    }

    /// The value as a literal of type `ty`; `None` if it holds an address.
    pub fn to_expr(&self, ty: &Type, at: At, module: &Module) -> Option<Expr> {
        let kind = match self {
            Datum::Integer(value) => ExprKind::Integer(*value, None),
            Datum::Float(value) => ExprKind::Float(*value, None),
            Datum::Pointer(place) => place.is_none().then_some(ExprKind::Null)?,
            Datum::Aggregate(parts) => {
                let parts = parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| part.to_expr(part_of(ty, index, module)?.0, at, module));
                ExprKind::Aggregate(parts.collect::<Option<_>>()?)
            }
        };
        Some(Expr::new(kind, ty.unqualified(), at))
    }

    /// Writes the value as the device stores it. `bytes` starts as zeros.
    pub fn write(&self, ty: &Type, module: &Module, bytes: &mut [u8]) {
        let size = module.size_of(ty) as usize;
        match self {
            Datum::Integer(value) => bytes[..size].copy_from_slice(&value.to_le_bytes()[..size]),
            Datum::Float(value) if size == 4 => bytes[..size].copy_from_slice(&(*value as f32).to_le_bytes()),
            Datum::Float(value) => bytes[..size].copy_from_slice(&value.to_le_bytes()),
            Datum::Pointer(_) => {}
            Datum::Aggregate(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    if let Some((ty, offset)) = part_of(ty, index, module) {
                        part.write(ty, module, &mut bytes[offset as usize..]);
                    }
                }
            }
        }
    }
}

/// The type and offset of an element or a field.
fn part_of<'a>(ty: &'a Type, index: usize, module: &'a Module) -> Option<(&'a Type, u64)> {
    match &ty.kind {
        Kind::Array(element, _) => Some((element, index as u64 * module.size_of(element))),
        Kind::Record(record) => module[*record].fields.get(index).map(|field| (&field.ty, field.offset)),
        _ => None,
    }
}
