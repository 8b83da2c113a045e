//! Assignments, increments and decrements.

use kport_ir::{BinaryOp, ExprKind, Kind, Scalar};

use crate::classes::copy::{ASSIGNMENT, as_taken_by};
use crate::expressions::member::{read_bits, widened};
use crate::expressions::value::{Bits, Category, Operand, Value};
use crate::*;

impl Front<'_> {
    pub(crate) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: Value,
        source: Operand,
        at: At,
    ) -> Result<Value> {
        let ty = target.ty().unqualified();
        if let (Some(record), None) = (ty.record(), op) {
            return self.assign_object(record, target, source, at);
        }
        if let Some(op) = op
            && (!matches!(ty.kind, Kind::Scalar(_))
                || source.value().is_some_and(|value| value.ty().record().is_some()))
            && let Some(result) = self.overloaded_operator(
                &format!("{}=", op.spelling()),
                &[target.clone().into(), source.clone()],
                at,
            )?
        {
            return Ok(result);
        }
        let target = self.changeable(target)?;
        let ty = target.ty().unqualified();
        self.require_assignable(&target, at)?;
        let expr = match (op, source) {
            (None, source) => self.convert(source, &ty).and_then(|value| self.store(target, value))?,
            (Some(op), Operand::Value(source)) => self.compound(op, target, source, at)?,
            (Some(_), _) => return fail(at, "expected a single value"),
        };
        Ok(Value::lvalue(expr))
    }

    fn require_assignable(&self, target: &Value, at: At) -> Result<()> {
        if target.category != Category::Lvalue
            || target.ty().is_const()
            || target.ty().is_array()
            || target.ty().record().is_some()
        {
            return fail(at, format!("this `{}` cannot be changed in this way", self.describe(target.ty())));
        }
        Ok(())
    }

    fn assign_object(&mut self, record: RecordId, target: Value, source: Operand, at: At) -> Result<Value> {
        self.complete(record, at)?;
        let ty = Type::from(record);
        let (chosen, source) = match source {
            Operand::Value(value) if self.standard_cost(&value, &ty).is_some() => {
                match self.chosen_copier(record, Some(&target), &value)? {
                    Some(chosen) => (Some(chosen.clone()), as_taken_by(&chosen, value).into()),
                    None => (None, value.into()),
                }
            }
            other => {
                // The class's own assignments hide those of its bases, but for a `using`.
                let scope = self.class_scope(record, at)?;
                let own = self
                    .own_entries(scope, symbol(ASSIGNMENT))
                    .iter()
                    .map(|(_, entity)| entity.clone())
                    .collect();
                let methods =
                    Overloads::of(scope::functions_among(&self.follow_usings(own, scope::Wanted::Anything)?));
                (self.choose(&methods, Some(&target), std::slice::from_ref(&other), true, at)?, other)
            }
        };
        if let Some(chosen) = chosen
            .filter(|chosen| !matches!(chosen.callable.declaration.definition, ast::Definition::Defaulted))
        {
            return self.call(&chosen, Some(target), vec![source], at);
        }
        if target.ty().is_const() {
            return fail(at, format!("this `{}` cannot be changed", self.describe(target.ty())));
        }
        self.check_copy(record, ASSIGNMENT, &source)?;
        let is_special = self.copies_specially(&ty, ASSIGNMENT);
        let moves = is_special && self.moves_members(record, ASSIGNMENT, &source);
        let source =
            if is_special || self.needs_destruction(&ty) || self.copies_specially(&ty, ast::CONSTRUCTOR) {
                self.convert(source, &ty.with_const(!moves).reference(moves))?.dereferenced()
            } else if let Some(same) = source.value().filter(|value| value.ty().record() == Some(record)) {
                self.stamped(same.expr.clone())
            } else {
                self.convert(source, &ty)?
            };
        let assignment = if is_special {
            self.assign_parts(target.expr, source, moves, at)
        } else {
            self.store(target, source)
        }?;
        self.in_place.note_assignment(&assignment);
        Ok(Value::lvalue(assignment))
    }

    /// Stores a value that already has the target's type.
    pub(crate) fn store(&mut self, target: Value, value: Expr) -> Result<Expr> {
        let Some(bits) = &target.bits else { return Ok(self.c_lvalue(target.expr)?.assign(value)) };
        let (mut steps, storage) = self.stabilize(bits.storage.clone())?;
        let placed = positioned(value, bits.first, bits.width, &storage.ty);
        let (word, at) = (placed.ty.scalar().unwrap_or(Scalar::UInt), storage.at);
        let others = mask(bits.width, bits.first, word, at)
            .wrap(word, |mask| ExprKind::Unary(kport_ir::UnaryOp::Complement, mask));
        let merged =
            widened(storage.clone(), word).binary(BinaryOp::BitAnd, others).binary(BinaryOp::BitOr, placed);
        steps.push(storage.clone().assign(merged.implicit_cast(storage.ty.clone())));
        Ok(sequence(steps, read_bits(&Bits { storage, ..**bits }, target.ty())))
    }

    /// Makes a target that can be both read and written, after the steps.
    fn repeatable(&mut self, target: Value) -> Result<(Vec<Expr>, Value)> {
        let Some(bits) = &target.bits else {
            return self.stabilize(target.expr).map(|(steps, target)| (steps, Value::lvalue(target)));
        };
        let (steps, storage) = self.stabilize(bits.storage.clone())?;
        let bits = Bits { storage, ..**bits };
        Ok((
            steps,
            Value {
                expr: read_bits(&bits, target.ty()),
                category: Category::Lvalue,
                bits: Some(Rc::new(bits)),
            },
        ))
    }

    fn compound(&mut self, op: BinaryOp, target: Value, source: Value, at: At) -> Result<Expr> {
        let ty = target.ty().clone();
        let source = self.arithmetic_operand(source, Some(&ty))?;
        let is_arithmetic =
            matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
        let is_plain = match ty.pointee() {
            Some(_) => self
                .require_pointer(&target.expr, at)
                .map(|()| matches!(op, BinaryOp::Add | BinaryOp::Subtract) && source.ty.is_integer())?,
            None if ty.is_float() => is_arithmetic && source.ty.scalar().is_some(),
            None => source.ty.is_integer() && !ty.is_bool(),
        };
        if is_plain && target.bits.is_none() {
            return Ok(self
                .c_lvalue(target.expr)?
                .wrap(ty, |target| ExprKind::Assign(Some(op), target, Box::new(source))));
        }
        let (steps, target) = self.repeatable(target)?;
        let result = self.binary(op, target.clone(), Value::prvalue(source), at)?;
        let result = self.convert(result.into(), &ty)?;
        Ok(sequence(steps, self.store(target, result)?))
    }

    pub(crate) fn step(&mut self, target: Value, op: BinaryOp, postfix: bool, at: At) -> Result<Value> {
        let one = Value::prvalue(Expr::integer(1, Scalar::Int, at));
        if !matches!(target.ty().kind, Kind::Scalar(_)) {
            let operands: Vec<Operand> =
                [target.clone().into()].into_iter().chain(postfix.then(|| one.clone().into())).collect();
            if let Some(result) = self.overloaded_operator(&op.spelling().repeat(2), &operands, at)? {
                return Ok(result);
            }
        }
        let target = self.changeable(target)?;
        self.require_assignable(&target, at)?;
        let ty = target.ty().clone();
        if ty.pointee().is_some() {
            self.require_pointer(&target.expr, at)?;
        }
        let expr = if target.bits.is_none() && !ty.is_float() {
            self.c_lvalue(target.expr)?.wrap(ty, |target| ExprKind::Step { target, op, postfix })
        } else if postfix {
            // OpenCL has no `++` for floats, and C no bit-fields here.
            let ((mut steps, target), before) = (self.repeatable(target)?, self.temporary(&ty, at));
            steps.push(before.clone().assign(target.expr.clone()));
            steps.push(self.compound(op, target, one, at)?);
            sequence(steps, before)
        } else {
            self.compound(op, target, one, at)?
        };
        Ok(if postfix { Value::prvalue(expr) } else { Value::lvalue(expr) })
    }
}

/// `width` ones, starting at bit `first`.
pub fn mask(width: u32, first: u32, word: Scalar, at: At) -> Expr {
    let bits = ((1i128 << width) - 1) << first;
    Expr::new(
        ExprKind::Integer(
            bits,
            Some(symbol(format!("{bits:#x}{}", if word.size() == 8 { "ul" } else { "u" }))),
        ),
        word,
        at,
    )
}

/// A bit-field's value, cut to its width and moved to its place in `storage`.
pub fn positioned(value: Expr, first: u32, width: u32, storage: &Type) -> Expr {
    let (word, at) =
        (if storage.scalar() == Some(Scalar::ULong) { Scalar::ULong } else { Scalar::UInt }, value.at);
    let value = if let ExprKind::Cast { operand, implicit: true } = value.kind {
        operand.cast(value.ty)
    } else {
        value
    };
    let cut = widened(value, word).binary(BinaryOp::BitAnd, mask(width, 0, word, at));
    if first == 0 { cut } else { cut.binary(BinaryOp::ShiftLeft, Expr::integer(first, Scalar::Int, at)) }
}
