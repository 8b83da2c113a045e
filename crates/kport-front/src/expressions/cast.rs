//! Explicit casts.

use kport_ir::{BinaryOp, Kind, Scalar};

use crate::expressions::convert::convert_scalar;
use crate::expressions::value::{Category, Value};
use crate::*;
use ast::CastKind;

impl Front<'_> {
    pub(crate) fn cast(&mut self, kind: CastKind, value: Value, to: &Type, at: At) -> Result<Value> {
        let follows_bases = kind != CastKind::Reinterpret;
        let expr = match &to.kind {
            Kind::Void => self.discard(value)?.cast(Type::void()),
            Kind::Reference(target, _) => {
                let is_related = value.ty().unqualified() == target.unqualified()
                    || value.ty().record().is_some() && target.record().is_some();
                if !is_related && follows_bases && self.cost(&value.clone().into(), to, true)?.is_some() {
                    self.convert(value.into(), to)?
                } else {
                    let address = self.address_of_value(value)?;
                    self.cast_pointer(address, &to.stored(), follows_bases)?
                }
            }
            Kind::Record(_) => self.construct(to, vec![value.into()], at)?,
            _ if value.ty().record().is_some() => self.convert_value(value, to, true)?,
            _ if self.converts_to_function_pointer(&value, to) => self.function_pointer(value, to)?,
            Kind::Pointer(..) if value.is_null_literal() => Expr::zero(to, at),
            _ => {
                let operand = self.decay(value)?;
                self.cast_scalar(operand, &to.unqualified(), follows_bases)?
            }
        };
        Ok(Value::of_declared_type(expr, to))
    }

    fn cast_scalar(&mut self, operand: Expr, to: &Type, follows_bases: bool) -> Result<Expr> {
        let from = &operand.ty;
        match (from.pointee().is_some(), to.pointee().is_some()) {
            (true, true) => self.cast_pointer(operand, to, follows_bases),
            _ if to.is_bool() && !from.is_void() => Ok(convert_scalar(operand, to)),
            (false, false) if from.scalar().is_some() && to.scalar().is_some() => {
                Ok(if from.kind == to.kind {
                    Expr { ty: from.unqualified(), ..operand }
                } else {
                    operand.cast(to.clone())
                })
            }
            (true, false) if to.is_integer() => Ok(operand.cast(to.clone())),
            (false, true) if from.is_integer() => Ok(operand.cast(to.clone())),
            _ => Err(self.mismatch(&Value::prvalue(operand), to)),
        }
    }

    fn cast_pointer(&mut self, pointer: Expr, to: &Type, follows_bases: bool) -> Result<Expr> {
        let (source, target) =
            (pointer.ty.pointee().and_then(Type::record), to.pointee().and_then(Type::record));
        if let Some((source, target)) =
            source.zip(target).filter(|(source, target)| follows_bases && source != target)
        {
            if self.path_to_base(source, target).is_some() {
                return Ok(recast(self.pointer_to_base(pointer, &target.into())?, to));
            }
            let offset = self.offset_of_base(target, source, pointer.at)?;
            self.module[target].is_downcast_to |= offset.is_some() && !self.module[source].fields.is_empty();
            if let Some(offset) = offset.filter(|&offset| offset > 0) {
                let offset = Expr::integer(offset, Scalar::Int, pointer.at);
                let bytes = Type::from(Scalar::Char).pointer();
                return self.unless_null(pointer, |_, pointer| {
                    Ok(pointer.cast(bytes).binary(BinaryOp::Subtract, offset).cast(to.clone()))
                });
            }
        }
        Ok(recast(pointer, to))
    }

    pub(crate) fn pointer_to_base(&mut self, pointer: Expr, base: &Type) -> Result<Expr> {
        let classes = pointer.ty.pointee().and_then(Type::record).zip(base.record());
        let offset = classes
            .map(|(derived, base)| self.offset_of_base(derived, base, pointer.at))
            .transpose()?
            .flatten();
        let moved = |front: &mut Self, pointer: Expr| {
            let part = front.base_part(Value::lvalue(pointer.dereferenced()), base)?;
            front.address_of(part.expr)
        };
        if offset == Some(0) { moved(self, pointer) } else { self.unless_null(pointer, moved) }
    }

    /// Moves a pointer, but leaves a null one null.
    fn unless_null(
        &mut self,
        pointer: Expr,
        moved: impl FnOnce(&mut Self, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        if matches!(pointer.kind, kport_ir::ExprKind::AddressOf(_)) {
            return moved(self, pointer);
        }
        let held = self.temporary(&pointer.ty, pointer.at);
        let moved = moved(self, held.clone())?;
        let null = Expr::zero(&moved.ty, moved.at);
        Ok(held.clone().assign(pointer).then(held.choose(moved, null)))
    }

    pub(crate) fn offset_of_base(
        &mut self,
        derived: RecordId,
        base: RecordId,
        at: At,
    ) -> Result<Option<u64>> {
        if self.path_to_base(derived, base).is_none() {
            return Ok(None);
        }
        self.complete(derived, at)?;
        let (mut holder, mut offset) = (derived, 0);
        for step in self.path_to_base(derived, base).unwrap_or_default() {
            offset += step.field.map_or(0, |field| self.module[holder].fields[field].offset);
            holder = step.record;
        }
        Ok(Some(offset))
    }

    /// The part of an object that is its base `to`.
    pub(crate) fn base_part(&mut self, mut object: Value, to: &Type) -> Result<Value> {
        let Some((derived, base)) =
            object.ty().record().zip(to.record()).filter(|(derived, base)| derived != base)
        else {
            return Ok(object);
        };
        self.complete(derived, object.expr.at)?;
        for step in self.path_to_base(derived, base).unwrap_or_default() {
            let ty = Type::from(step.record).qualified(object.ty().qualifiers());
            object = match step.field {
                Some(field) => Value { expr: object.expr.field(field, &self.module), ..object },
                None => {
                    let category =
                        if object.category == Category::Lvalue { Category::Lvalue } else { Category::Xvalue };
                    Value {
                        category,
                        ..Value::lvalue(self.address_of_value(object)?.cast(ty.pointer()).dereferenced())
                    }
                }
            };
        }
        Ok(object)
    }
}

fn recast(pointer: Expr, to: &Type) -> Expr {
    if pointer.ty.kind == to.kind { pointer } else { pointer.cast(to.unqualified()) }
}
