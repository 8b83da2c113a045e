//! Constant folding, and the identities that bring index arithmetic into one form: constants go last, a
//! multiplication by a power of two stays one, and an unsigned division by a power of two becomes a shift.

use super::builder::Builder;
use super::code::*;

fn as_float(ty: Ty, bits: u64) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn from_float(ty: Ty, number: f64) -> Option<u64> {
    let bits = if ty == Ty::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
    (!number.is_nan()).then_some(bits)
}

/// The result for constant operands, the first of which has the type `from`.
pub fn evaluate(op: Op, ty: Ty, from: Ty, operands: &[u64]) -> Option<u64> {
    let bits = match (op, operands) {
        (Op::Binary(op), &[left, right]) if ty.is_float() => {
            let (left, right) = (as_float(ty, left), as_float(ty, right));
            let result = match op {
                Binary::Add => left + right,
                Binary::Subtract => left - right,
                Binary::Multiply => left * right,
                Binary::Divide => left / right,
                _ => return None,
            };
            from_float(ty, result)?
        }
        (Op::Binary(op), &[left, right]) => on_integers(op, ty, left, right)?,
        (Op::Compare(op), &[left, right]) => {
            let order = match op {
                _ if from.is_float() => as_float(from, left).partial_cmp(&as_float(from, right))?,
                Compare::Less | Compare::LessEqual => from.signed(left).cmp(&from.signed(right)),
                _ => left.cmp(&right),
            };
            u64::from(match op {
                Compare::Equal => order.is_eq(),
                Compare::NotEqual => order.is_ne(),
                Compare::Less | Compare::UnsignedLess => order.is_lt(),
                Compare::LessEqual | Compare::UnsignedLessEqual => order.is_le(),
            })
        }
        (Op::Select, &[condition, then, otherwise]) => [otherwise, then][condition as usize],
        (Op::Reinterpret | Op::Rounded, &[bits]) => bits,
        (Op::Convert { is_signed }, &[bits]) if from.is_float() => {
            match (ty, is_signed, as_float(from, bits)) {
                (Ty::I32, true, number) => number as i32 as u64,
                (Ty::I32, false, number) => (number as u32).into(),
                (Ty::I64, true, number) => number as i64 as u64,
                (Ty::I64, false, number) => number as u64,
                (.., number) => from_float(ty, number)?,
            }
        }
        (Op::Convert { is_signed }, &[bits]) => {
            let number: i128 = if is_signed { from.signed(bits).into() } else { bits.into() };
            match ty {
                Ty::F32 => (number as f32).to_bits().into(),
                Ty::F64 => (number as f64).to_bits(),
                _ => number as u64,
            }
        }
        _ => return None,
    };
    Some(bits & ty.all_ones())
}

fn on_integers(op: Binary, ty: Ty, left: u64, right: u64) -> Option<u64> {
    let (signed_left, signed_right) = (ty.signed(left), ty.signed(right));
    Some(match op {
        Binary::Add => left.wrapping_add(right),
        Binary::Subtract => left.wrapping_sub(right),
        Binary::Multiply => left.wrapping_mul(right),
        Binary::Divide => signed_left.checked_div(signed_right)? as u64,
        Binary::UnsignedDivide => left.checked_div(right)?,
        Binary::Remainder => signed_left.checked_rem(signed_right)? as u64,
        Binary::UnsignedRemainder => left.checked_rem(right)?,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::ShiftLeft | Binary::UnsignedShiftRight if right >= ty.bits().into() => 0,
        Binary::ShiftLeft => left << right,
        Binary::UnsignedShiftRight => left >> right,
        Binary::ShiftRight => (signed_left >> right.min(63)) as u64,
        Binary::Min => signed_left.min(signed_right) as u64,
        Binary::Max => signed_left.max(signed_right) as u64,
        Binary::UnsignedMin => left.min(right),
        Binary::UnsignedMax => left.max(right),
    })
}

impl Builder {
    /// A simpler value with the same meaning, if there is one.
    pub(super) fn fold(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Option<Value> {
        let &first = operands.first().filter(|_| op.is_pure())?;
        let constants: Option<Vec<_>> = operands.iter().map(|&operand| self.code.constant(operand)).collect();
        if let Some(bits) = constants.and_then(|constants| evaluate(op, ty, self.ty(first), &constants)) {
            return Some(self.constant(ty, bits));
        }
        let inner = self.code[first].operands.first().copied();
        match (op, self.code[first].op) {
            (Op::Binary(Binary::Divide), _) if ty.is_float() => {
                let divisor = as_float(ty, self.code.constant(operands[1])?);
                let is_exact = divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs());
                let reciprocal = is_exact.then(|| self.float(ty, 1.0 / divisor))?;
                Some(self.binary(Binary::Multiply, first, reciprocal))
            }
            (Op::Binary(op), _) if !ty.is_float() => self.fold_integers(op, ty, first, operands[1]),
            (Op::Compare(op), _) => self.fold_comparison(op, first, operands[1]),
            (Op::Select, _) => self.fold_select(ty, first, operands[1], operands[2]),
            (Op::Math(Math { name: "pow", .. }), _) => {
                let exponent = as_float(ty, self.code.constant(operands[1])?);
                let factors = [1.0, 2.0, 3.0].iter().position(|&small| small == exponent)?;
                let power = (0..factors).fold(first, |power, _| self.binary(Binary::Multiply, power, first));
                Some(self.emit(Op::Rounded, ty, &[power]))
            }
            (Op::Reinterpret, Op::Reinterpret) => inner,
            (Op::Convert { .. }, Op::Convert { .. }) => inner.filter(|&inner| {
                self.ty(inner) == ty
                    && matches!((ty, self.ty(first)), (Ty::I32, Ty::I64) | (Ty::F32, Ty::F64))
            }),
            _ => None,
        }
    }

    fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        self.code.as_binary(value, op).and_then(|(left, right)| Some((left, self.code.constant(right)?)))
    }

    fn fold_integers(&mut self, op: Binary, ty: Ty, left: Value, right: Value) -> Option<Value> {
        use Binary::*;
        if self.code.constant(left).is_some() && matches!(op, Add | Multiply | And | Or | Xor) {
            return self.code.constant(right).is_none().then(|| self.binary(op, right, left));
        }
        let Some(bits) = self.code.constant(right) else {
            if left == right && matches!(op, Subtract | Xor) {
                return Some(self.constant(ty, 0));
            }
            // (a + 1) + b is (a + b) + 1, so that neighbouring elements share their arithmetic.
            let (left, right, constant) =
                match (op, self.with_constant(left, Add), self.with_constant(right, Add)) {
                    (Add | Subtract, Some((left, constant)), _) => (left, right, constant),
                    (Add, _, Some((right, constant))) => (left, right, constant),
                    _ => return None,
                };
            let sum = self.binary(op, left, right);
            return Some(self.binary_with(Add, sum, constant));
        };
        if let Some((inner, earlier)) = self.with_constant(left, op)
            && matches!(op, Add | Multiply | And | Or | Xor)
        {
            return Some(self.binary_with(op, inner, on_integers(op, ty, earlier, bits)?));
        }
        let is_power = bits.is_power_of_two();
        Some(match (op, bits) {
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight | UnsignedShiftRight, 0) => left,
            (Multiply | Divide | UnsignedDivide, 1) => left,
            (Multiply | And, 0) => right,
            (And, _) if bits == ty.all_ones() => left,
            (Or, _) if bits == ty.all_ones() => right,
            (And, _) if bits & 1 == 1 && self.as_truth(left).is_some() => left,
            (Xor, _) if ty == Ty::Bool => self.inverse(left)?,
            (Subtract, _) => self.binary_with(Add, left, bits.wrapping_neg()),
            (ShiftLeft, _) => self.binary_with(Multiply, left, on_integers(op, ty, 1, bits)?),
            (UnsignedDivide, _) if is_power => {
                self.binary_with(UnsignedShiftRight, left, bits.ilog2().into())
            }
            (UnsignedRemainder, _) if is_power => self.binary_with(And, left, bits - 1),
            (Multiply, _) => {
                let (inner, added) = self.with_constant(left, Add)?;
                let product = self.binary(Multiply, inner, right);
                self.binary_with(Add, product, added.wrapping_mul(bits))
            }
            _ => return None,
        })
    }

    /// The condition, if `value` is 1 where that holds and 0 elsewhere.
    fn as_truth(&self, value: Value) -> Option<Value> {
        let Instruction { op: Op::Select, operands, .. } = &self.code[value] else { return None };
        let arms = (self.code.constant(operands[1]), self.code.constant(operands[2]));
        (arms == (Some(1), Some(0))).then_some(operands[0])
    }

    fn inverse(&mut self, condition: Value) -> Option<Value> {
        let Op::Compare(op) = self.code[condition].op else { return None };
        let (left, right) = (self.code[condition].operands[0], self.code[condition].operands[1]);
        Some(match op {
            Compare::Equal => self.compare(Compare::NotEqual, left, right),
            Compare::NotEqual => self.compare(Compare::Equal, left, right),
            _ if self.ty(left).is_float() => return None,
            Compare::Less => self.compare(Compare::LessEqual, right, left),
            Compare::LessEqual => self.compare(Compare::Less, right, left),
            Compare::UnsignedLess => self.compare(Compare::UnsignedLessEqual, right, left),
            Compare::UnsignedLessEqual => self.compare(Compare::UnsignedLess, right, left),
        })
    }

    fn fold_comparison(&mut self, op: Compare, left: Value, right: Value) -> Option<Value> {
        // `x <= 3` is `x < 4`, and `3 < x` is `4 <= x`: the two forms that are cheap for a thread's index.
        let ty = self.ty(left);
        let next = |value: Value| {
            self.code.constant(value).filter(|&bits| !ty.is_float() && bits < ty.all_ones() / 2)
        };
        match (op, next(left), next(right)) {
            (Compare::LessEqual, _, Some(bits)) => {
                return Some(self.compare_with(Compare::Less, left, bits + 1));
            }
            (Compare::UnsignedLessEqual, _, Some(bits)) => {
                return Some(self.compare_with(Compare::UnsignedLess, left, bits + 1));
            }
            (Compare::Less | Compare::UnsignedLess, Some(bits), _) => {
                let above = self.constant(ty, bits + 1);
                return Some(self.compare(
                    if op == Compare::Less { Compare::LessEqual } else { Compare::UnsignedLessEqual },
                    above,
                    right,
                ));
            }
            _ => {}
        }
        if let (Compare::Equal | Compare::NotEqual, Some(left), Some(right)) =
            (op, self.as_truth(left), self.as_truth(right))
        {
            let differ = self.binary(Binary::Xor, left, right);
            return Some(if op == Compare::Equal { self.not(differ) } else { differ });
        }
        let tests_zero = !self.ty(left).is_float() && self.code.constant(right) == Some(0);
        let condition = self.as_truth(left).filter(|_| tests_zero)?;
        match op {
            Compare::NotEqual => Some(condition),
            Compare::Equal => Some(self.not(condition)),
            _ => None,
        }
    }

    fn fold_select(&mut self, ty: Ty, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        if let Some(holds) = self.code.constant(condition) {
            return Some(if holds != 0 { then } else { otherwise });
        }
        if then == otherwise || self.code[otherwise].op == Op::Undefined {
            return Some(then);
        }
        if self.code[then].op == Op::Undefined {
            return Some(otherwise);
        }
        if ty != Ty::Bool {
            let (inverse, _) = self.with_constant(condition, Binary::Xor)?;
            return Some(self.select(inverse, otherwise, then));
        }
        if self.code.constant(then) == Some(1) {
            return Some(self.binary(Binary::Or, condition, otherwise));
        }
        let (chosen, inverse) = (self.binary(Binary::And, condition, then), self.not(condition));
        let rest = self.binary(Binary::And, inverse, otherwise);
        Some(self.binary(Binary::Or, chosen, rest))
    }
}
