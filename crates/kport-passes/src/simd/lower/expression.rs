//! Expressions, with CUDA's meaning where C leaves it open: conversions of floats saturate, and long shifts clear.

use kport_ir::{BinaryOp, Expr, ExprKind, UnaryOp};
use kport_syntax::budget::Work;

use super::*;

pub(super) fn is_signed(ty: &Type) -> bool {
    ty.scalar().is_some_and(|scalar| !scalar.is_unsigned())
}

/// The type in which an operator works on these operands.
fn common_type(op: BinaryOp, left: &Type, right: &Type) -> Type {
    match (left.scalar(), right.scalar()) {
        (Some(left), _) if op.is_shift() => left.promoted().into(),
        (Some(left), Some(right)) => left.common(right).into(),
        _ => Scalar::ULong.into(),
    }
}

impl Lowering<'_> {
    pub(super) fn value_as(&mut self, expr: &Expr, ty: &Type) -> Value {
        let value = self.value(expr);
        self.converted(value, &expr.ty, ty)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Value {
        self.value_as(expr, &Scalar::Bool.into())
    }

    pub(super) fn converted(&mut self, value: Value, from: &Type, to: &Type) -> Value {
        if to.is_void() || from.is_void() {
            return self.b.leaf(Op::Undefined, value_type(to));
        }
        if is_aggregate(to) || from.kind == to.kind {
            return value;
        }
        let converted =
            self.b.convert(value, value_type(to), is_signed(if from.is_float() { to } else { from }));
        match to.scalar() {
            Some(scalar) if scalar.size() < 4 && !to.is_bool() => {
                self.b.wrap(converted, scalar.bits(), is_signed(to))
            }
            _ => converted,
        }
    }

    pub(super) fn address(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Local(id) => self.declare(*id),
            ExprKind::Global(id) => self.b.leaf(Op::Global(*id), Ty::I64),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Index(pointer, index) => {
                let (base, count) = (self.value(pointer), self.value(index));
                self.operate(BinaryOp::Add, (base, &pointer.ty), (count, &index.ty), &pointer.ty)
            }
            ExprKind::Field(object, index) => {
                let (base, record) =
                    (self.address(object), object.ty.record().expect("only records have fields"));
                self.b.binary_with(Binary::Add, base, self.module[record].fields[*index].offset)
            }
            _ if is_aggregate(&expr.ty) => self.value(expr),
            _ => {
                let (value, copy) = (self.value(expr), self.temporary(&expr.ty));
                self.store(copy, &expr.ty, value);
                copy
            }
        }
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        Work::Copying.spend(0, expr.at);
        self.locate(expr.at);
        let ty = value_type(&expr.ty);
        match &expr.kind {
            ExprKind::Integer(number, _) if ty.is_float() => self.b.float(ty, *number as f64),
            ExprKind::Integer(number, _) => {
                self.b.constant(ty, expr.ty.scalar().map_or(*number, |scalar| scalar.wrap(*number)) as u64)
            }
            ExprKind::Float(number, _) => self.b.float(ty, *number),
            ExprKind::Null => self.b.constant(ty, 0),
            ExprKind::String(bytes) => {
                self.b.code.strings.push(bytes.clone());
                self.b.leaf(Op::String(self.b.code.strings.len() as u32 - 1), Ty::I64)
            }
            ExprKind::Constant(id) => {
                let (at, value) = (self.b.at, self.value_as(&self.module[*id].value, &expr.ty));
                self.b.at = at;
                value
            }
            ExprKind::SizeOf(measured) => self.b.constant(ty, self.module.size_of(measured)),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => {
                let address = self.address(expr);
                self.load(address, &expr.ty)
            }
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => self.address(object),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, &expr.ty),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (result, first) = (self.b.variable(Ty::Bool, None), self.condition(left));
                let decided = |lowering: &mut Self| {
                    let known = lowering.b.constant(Ty::Bool, (*op == BinaryOp::Or).into());
                    lowering.b.set(result, known)
                };
                let open = |lowering: &mut Self| {
                    let second = lowering.condition(right);
                    lowering.b.set(result, second)
                };
                match op {
                    BinaryOp::And => self.branch(first, open, decided),
                    _ => self.branch(first, decided, open),
                }
                let result = self.b.get(result);
                self.b.convert(result, ty, false)
            }
            ExprKind::Binary(op, left, right) => {
                let operands = (self.value(left), self.value(right));
                self.operate(*op, (operands.0, &left.ty), (operands.1, &right.ty), &expr.ty)
            }
            ExprKind::Assign(None, target, value) => {
                let (value, address) = (self.value_as(value, &target.ty), self.address(target));
                self.store(address, &target.ty, value);
                if is_aggregate(&target.ty) { address } else { value }
            }
            ExprKind::Assign(Some(op), target, value) => {
                let operand = self.value(value);
                self.update(target, *op, (operand, &value.ty)).1
            }
            ExprKind::Step { target, op, postfix } => {
                let one = self.b.constant(Ty::I32, 1);
                let (before, after) = self.update(target, *op, (one, &Scalar::Int.into()));
                if *postfix { before } else { after }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let (condition, result) = (self.condition(condition), self.temporary(&expr.ty));
                let arm = |lowering: &mut Self, arm: &Expr| lowering.initialize(result, &expr.ty, arm);
                self.branch(condition, |it| arm(it, then), |it| arm(it, otherwise));
                self.load(result, &expr.ty.unqualified())
            }
            ExprKind::Comma(first, second) => {
                self.value(first);
                self.value_as(second, &expr.ty)
            }
            ExprKind::Call(id, arguments) => {
                let result = self.call(*id, arguments, &expr.ty);
                self.converted(result, &self.module[*id].result, &expr.ty)
            }
            ExprKind::Cast { operand, .. } => self.value_as(operand, &expr.ty),
            ExprKind::Aggregate(_) => {
                let object = self.temporary(&expr.ty);
                self.initialize(object, &expr.ty, expr);
                self.load(object, &expr.ty)
            }
        }
    }

    /// Gives a new object its value.
    pub(super) fn initialize(&mut self, address: Value, ty: &Type, value: &Expr) {
        let given = match &value.kind {
            ExprKind::Aggregate(given) => given,
            ExprKind::String(text) if ty.is_array() => {
                self.copy(address, None, ty, true);
                let from = self.value(value);
                return self.copy_bytes(address, Some(from), self.module.size_of(ty).min(text.len() as u64));
            }
            _ => {
                let value = self.value_as(value, ty);
                return if ty.is_void() {
                } else {
                    self.store(address, ty, value)
                };
            }
        };
        let is_whole = match &ty.kind {
            Kind::Record(id) => !self.module[*id].is_union && self.module[*id].fields.len() == given.len(),
            Kind::Array(_, length) => length.value == given.len() as u64,
            _ => !given.is_empty(),
        };
        if !is_whole {
            self.copy(address, None, ty, true);
        }
        for (index, part) in given.iter().enumerate() {
            let (ty, offset) = match &ty.kind {
                Kind::Record(id) => {
                    (&self.module[*id].fields[index].ty, self.module[*id].fields[index].offset)
                }
                Kind::Array(element, _) => (&**element, index as u64 * self.module.size_of(element)),
                _ => (ty, 0),
            };
            let address = self.b.binary_with(Binary::Add, address, offset);
            self.initialize(address, ty, part);
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr, ty: &Type) -> Value {
        if op == UnaryOp::Not {
            let holds = self.condition(operand);
            let fails = self.b.not(holds);
            return self.b.convert(fails, value_type(ty), false);
        }
        let value = self.value_as(operand, ty);
        match (op, self.b.ty(value)) {
            (UnaryOp::Negate, float @ (Ty::F32 | Ty::F64)) => {
                let minus_one = self.b.float(float, -1.0);
                match self.b.code.constant(value) {
                    Some(_) => self.b.binary(Binary::Multiply, value, minus_one),
                    None => {
                        self.b.emit(Op::Math(Math { name: "negate", has_vector_form: true }), float, &[value])
                    }
                }
            }
            (UnaryOp::Negate, _) => self.b.binary_with(Binary::Multiply, value, u64::MAX),
            (UnaryOp::Complement, _) => self.b.not(value),
            _ => value,
        }
    }

    /// Gives the target's value before and after.
    fn update(&mut self, target: &Expr, op: BinaryOp, operand: (Value, &Type)) -> (Value, Value) {
        let address = self.address(target);
        let before = self.load(address, &target.ty);
        let after = self.operate(op, (before, &target.ty), operand, &target.ty);
        self.store(address, &target.ty, after);
        (before, after)
    }

    fn operate(&mut self, op: BinaryOp, left: (Value, &Type), right: (Value, &Type), result: &Type) -> Value {
        if let (Some(element), BinaryOp::Add | BinaryOp::Subtract) = (left.1.pointee(), op) {
            let size = self.module.size_of(element).max(1);
            if right.1.pointee().is_some() {
                let bytes = self.b.binary(Binary::Subtract, left.0, right.0);
                return match size.is_power_of_two() {
                    true => self.b.binary_with(Binary::ShiftRight, bytes, size.ilog2().into()),
                    false => self.b.binary_with(Binary::Divide, bytes, size),
                };
            }
            let count = self.b.convert(right.0, Ty::I64, is_signed(right.1));
            let step = if op == BinaryOp::Add { size } else { size.wrapping_neg() };
            let bytes = self.b.binary_with(Binary::Multiply, count, step);
            return self.b.binary(Binary::Add, left.0, bytes);
        }
        let common = common_type(op, left.1, right.1);
        let first = self.converted(left.0, left.1, &common);
        let second = match op.is_shift() {
            true => self.b.convert(right.0, Ty::I32, false),
            false => self.converted(right.0, right.1, &common),
        };
        let second = self.b.convert(second, self.b.ty(first), false);
        let signed = is_signed(&common);
        let (less, less_equal) = match signed {
            true => (Compare::Less, Compare::LessEqual),
            false => (Compare::UnsignedLess, Compare::UnsignedLessEqual),
        };
        let comparison = match op {
            BinaryOp::Equal => Some((Compare::Equal, first, second)),
            BinaryOp::NotEqual => Some((Compare::NotEqual, first, second)),
            BinaryOp::Less => Some((less, first, second)),
            BinaryOp::Greater => Some((less, second, first)),
            BinaryOp::LessEqual => Some((less_equal, first, second)),
            BinaryOp::GreaterEqual => Some((less_equal, second, first)),
            _ => None,
        };
        if let Some((op, first, second)) = comparison {
            let holds = self.b.compare(op, first, second);
            return self.b.convert(holds, value_type(result), false);
        }
        let op = match (op, signed) {
            (BinaryOp::Add, _) => Binary::Add,
            (BinaryOp::Subtract, _) => Binary::Subtract,
            (BinaryOp::Multiply, _) => Binary::Multiply,
            (BinaryOp::Divide, true) => Binary::Divide,
            (BinaryOp::Divide, false) => Binary::UnsignedDivide,
            (BinaryOp::Remainder, true) => Binary::Remainder,
            (BinaryOp::Remainder, false) => Binary::UnsignedRemainder,
            (BinaryOp::ShiftLeft, _) => Binary::ShiftLeft,
            (BinaryOp::ShiftRight, true) => Binary::ShiftRight,
            (BinaryOp::ShiftRight, false) => Binary::UnsignedShiftRight,
            (BinaryOp::BitAnd, _) => Binary::And,
            (BinaryOp::BitOr, _) => Binary::Or,
            (BinaryOp::BitXor, _) => Binary::Xor,
            _ => unreachable!("comparisons and logical operators were handled before"),
        };
        let value = self.b.binary(op, first, second);
        self.converted(value, &common, result)
    }
}
