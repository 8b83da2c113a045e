//! Evaluates expressions on symbols, and records their accesses to memory.

use kport_ir::*;

use super::statements::{Run, Value};
use super::{Access, Facts, Polynomial, Variable};

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Write,
    Update,
    Atomic,
}

/// Where an lvalue lies.
enum Place {
    Local(LocalId),
    Memory(Option<usize>, Polynomial),
    /// A part of a variable or of a temporary.
    Other,
}

fn converts_real(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Cast { operand, .. } => operand.ty.is_float() && !expr.ty.is_bool(),
        ExprKind::Call(_, arguments) => matches!(&arguments[..], [only] if only.ty.is_float()),
        _ => false,
    }
}

impl Run<'_> {
    pub fn value(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        let is_integer = expr.ty.scalar().is_some_and(|scalar| !scalar.is_float());
        match value {
            Value::Integer(ref integer) if is_integer && integer.is_modest() => value,
            Value::Pointer(_, ref offset) if expr.ty.pointee().is_some() && offset.is_modest() => value,
            Value::Condition(..) if is_integer => value,
            _ if is_integer => {
                let is_data = self.is_data(&value);
                let integer = self.variable(Variable::Unknown { is_data });
                if is_data && converts_real(expr) {
                    self.found.rounded.extend(integer.variables());
                }
                Value::Integer(integer)
            }
            _ => Value::Other { is_data: self.is_data(&value) },
        }
    }

    /// What holds if it is true, and if it is false.
    pub fn condition(&mut self, expr: &Expr) -> (Facts, Facts) {
        match self.value(expr) {
            Value::Condition(holds, fails) => (holds, fails),
            Value::Integer(integer) => (Vec::new(), vec![-integer.clone(), integer]),
            _ => Default::default(),
        }
    }

    fn integer(&mut self, value: Value) -> Polynomial {
        match value {
            Value::Integer(integer) => integer,
            Value::Condition(holds, fails) => self.variable(Variable::Choice(vec![
                (Polynomial::constant(1), holds),
                (Polynomial::default(), fails),
            ])),
            other => self.variable(Variable::Unknown { is_data: self.is_data(&other) }),
        }
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            ExprKind::Integer(value, _) => Value::Integer(Polynomial::constant(*value)),
            ExprKind::SizeOf(ty) => Value::Integer(Polynomial::constant(self.module.size_of(ty).into())),
            ExprKind::Constant(constant) => self.value(&self.module[*constant].value),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Index(..)
            | ExprKind::Deref(_)
            | ExprKind::Field(..) => {
                let place = self.place(expr);
                self.access(&place, &expr.ty, Use::Read)
            }
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => match self.place(object) {
                Place::Memory(buffer, offset) => Value::Pointer(buffer, offset),
                _ => Value::Pointer(None, Polynomial::default()),
            },
            ExprKind::String(_) => Value::Pointer(None, Polynomial::default()),
            ExprKind::Cast { operand, .. } => match (self.value(operand), expr.ty.scalar()) {
                (Value::Integer(integer), Some(Scalar::Bool)) => {
                    Value::Condition(Vec::new(), vec![-integer.clone(), integer])
                }
                (value, _) => value,
            },
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let (holds, fails) = self.condition(operand);
                Value::Condition(fails, holds)
            }
            ExprKind::Unary(op, operand) => match (op, self.value(operand)) {
                (UnaryOp::Negate, Value::Integer(integer)) => Value::Integer(-integer),
                (UnaryOp::Complement, Value::Integer(integer)) => Value::Integer(-integer + -1),
                (UnaryOp::Plus, value) => value,
                (_, value) => Value::Other { is_data: self.is_data(&value) },
            },
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.logical(*op == BinaryOp::And, left, right)
            }
            ExprKind::Binary(op, left, right) => {
                let operands = (self.value(left), self.value(right));
                self.binary(*op, operands, &left.ty)
            }
            ExprKind::Assign(op, target, value) => {
                let value = self.value(value);
                self.assign(target, *op, value).1
            }
            ExprKind::Step { target, op, postfix } => {
                let (old, new) = self.assign(target, Some(*op), Value::Integer(Polynomial::constant(1)));
                if *postfix { old } else { new }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.branch(condition, |run| run.value(then), |run| run.value(otherwise))
            }
            ExprKind::Comma(first, second) => {
                self.value(first);
                self.value(second)
            }
            ExprKind::Call(callee, arguments) => self.call(&self.module[*callee], arguments),
            ExprKind::Aggregate(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.value(part)).collect();
                Value::Other { is_data: parts.iter().any(|part| self.is_data(part)) }
            }
            ExprKind::Float(..) | ExprKind::Null => Value::Other { is_data: false },
        }
    }

    fn logical(&mut self, is_and: bool, left: &Expr, right: &Expr) -> Value {
        // `a || b` is `!(!a && !b)`.
        let oriented = |(holds, fails): (Facts, Facts)| if is_and { (holds, fails) } else { (fails, holds) };
        let (mut both, _) = oriented(self.condition(left));
        let (first, nothing) = ((both.clone(), Vec::new()), Value::Other { is_data: false });
        let second = |run: &mut Self| {
            both.extend(oriented(run.condition(right)).0);
            nothing.clone()
        };
        self.branch(first, second, |_| nothing.clone());
        let (holds, fails) = oriented((both, Vec::new()));
        Value::Condition(holds, fails)
    }

    /// `ty` is that of the left operand.
    fn binary(&mut self, op: BinaryOp, operands: (Value, Value), ty: &Type) -> Value {
        use BinaryOp::*;
        let unknown = Value::Other { is_data: self.is_data(&operands.0) || self.is_data(&operands.1) };
        let (left, right) = match operands {
            (Value::Pointer(buffer, offset), index @ (Value::Integer(_) | Value::Condition(..)))
                if matches!(op, Add | Subtract) =>
            {
                let size = ty.pointee().map_or(1, |element| self.module.size_of(element));
                let distance = self.integer(index) * i128::from(size);
                return Value::Pointer(buffer, if op == Add { offset + distance } else { offset - distance });
            }
            (Value::Pointer(ours, left), Value::Pointer(theirs, right))
                if ours == theirs && op.gives_bool() =>
            {
                (left, right)
            }
            (Value::Condition(left, _), Value::Condition(right, _)) if op == BitAnd => {
                return Value::Condition([left, right].concat(), Vec::new());
            }
            (
                left @ (Value::Integer(_) | Value::Condition(..)),
                right @ (Value::Integer(_) | Value::Condition(..)),
            ) => (self.integer(left), self.integer(right)),
            _ => return unknown,
        };
        let at_least = |low: Polynomial| Value::Condition(vec![low.clone()], vec![-low + -1]);
        let power = right.as_constant().filter(|shift| (0..48).contains(shift)).map(|shift| 1 << shift);
        Value::Integer(match (op, power) {
            (Add, _) => left + right,
            (Subtract, _) => left - right,
            (Multiply, _) => left * right,
            (ShiftLeft, Some(power)) => left * power,
            (ShiftRight, Some(power)) => self.divide(left, Polynomial::constant(power), false),
            (Divide | Remainder, _) => self.divide(left, right, op == Remainder),
            (BitAnd, _) => match right.as_constant() {
                Some(mask) if mask >= 0 && (mask + 1).count_ones() == 1 => self.divide(left, right + 1, true),
                Some(mask) if mask < 0 && (-mask).count_ones() == 1 => {
                    self.divide(left, -right, false) * -mask
                }
                Some(..0) => return unknown,
                _ if self.is_data(&unknown) => {
                    let data = self.variable(Variable::Unknown { is_data: true });
                    self.divide(data, right + 1, true)
                }
                _ => self.variable(Variable::AtMost(right)),
            },
            (Less, _) => return at_least(right - left + -1),
            (LessEqual, _) => return at_least(right - left),
            (Greater, _) => return at_least(left - right + -1),
            (GreaterEqual, _) => return at_least(left - right),
            (Equal, _) => {
                return Value::Condition(vec![left.clone() - right.clone(), right - left], Vec::new());
            }
            (NotEqual, _) => {
                return Value::Condition(Vec::new(), vec![left.clone() - right.clone(), right - left]);
            }
            _ => return unknown,
        })
    }

    fn divide(&mut self, left: Polynomial, right: Polynomial, wants_remainder: bool) -> Polynomial {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), Some(right @ 1..)) => {
                Polynomial::constant(if wants_remainder { left % right } else { left / right })
            }
            _ if wants_remainder => self.variable(Variable::Remainder(left, right)),
            _ => self.variable(Variable::Quotient(left, right)),
        }
    }

    /// Gives the old value and the new.
    fn assign(&mut self, target: &Expr, op: Option<BinaryOp>, value: Value) -> (Value, Value) {
        let place = self.place(target);
        let old = self.access(&place, &target.ty, if op.is_some() { Use::Update } else { Use::Write });
        let new = op.map_or(value.clone(), |op| self.binary(op, (old.clone(), value), &target.ty));
        if let Place::Local(local) = place {
            self.state.locals.insert(local, new.clone());
        }
        (old, new)
    }

    fn place(&mut self, expr: &Expr) -> Place {
        let pointer = match &expr.kind {
            ExprKind::Local(local) if !self.frame.addressed.contains(local) => return Place::Local(*local),
            ExprKind::Local(_) | ExprKind::Global(_) => return Place::Other,
            ExprKind::Field(object, field) => {
                let offset = object.ty.record().map_or(0, |record| self.module[record].fields[*field].offset);
                return match self.place(object) {
                    Place::Memory(buffer, start) => Place::Memory(buffer, start + i128::from(offset)),
                    _ => Place::Other,
                };
            }
            ExprKind::Index(pointer, index) => {
                let operands = (self.value(pointer), self.value(index));
                self.binary(BinaryOp::Add, operands, &pointer.ty)
            }
            ExprKind::Deref(pointer) => self.value(pointer),
            _ => {
                self.value(expr);
                return Place::Other;
            }
        };
        self.pointee(pointer)
    }

    fn pointee(&mut self, pointer: Value) -> Place {
        let Value::Pointer(buffer, offset) = pointer else {
            self.found.is_partial = true;
            return Place::Other;
        };
        Place::Memory(buffer, offset)
    }

    /// Gives what the place held.
    fn access(&mut self, place: &Place, ty: &Type, usage: Use) -> Value {
        match place {
            Place::Local(local) => {
                self.state.locals.get(local).cloned().unwrap_or(Value::Other { is_data: true })
            }
            Place::Memory(buffer, offset) => {
                self.record(*buffer, offset.clone(), self.module.size_of(ty), usage);
                match (buffer, ty.scalar()) {
                    (Some(buffer), Some(scalar)) if !scalar.is_float() && usage == Use::Read => {
                        Value::Integer(self.variable(Variable::Loaded(*buffer)))
                    }
                    _ => Value::Other { is_data: true },
                }
            }
            Place::Other => Value::Other { is_data: true },
        }
    }

    fn record(&mut self, buffer: Option<usize>, offset: Polynomial, bytes: u64, usage: Use) {
        let (reads, writes, is_atomic) = (usage != Use::Write, usage != Use::Read, usage == Use::Atomic);
        let (facts, loops) = (self.state.facts.clone(), self.loops.clone());
        self.found.accesses.push(Access { buffer, offset, bytes, reads, writes, is_atomic, facts, loops });
    }

    fn call(&mut self, function: &Function, arguments: &[Expr]) -> Value {
        let values: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        if !function.identity.builtin && function.body.is_some() {
            return self.enter(function, values);
        }
        let name = function.identity.name.as_str();
        if let Some(integer) = self.integer_builtin(function, &values) {
            return Value::Integer(integer);
        }
        let mut result = Value::Other {
            is_data: function.depends_on_thread() || values.iter().any(|value| self.is_data(value)),
        };
        for (value, argument) in values.iter().zip(arguments) {
            let Some(element) = argument.ty.pointee() else { continue };
            let Place::Memory(buffer, offset) = self.pointee(value.clone()) else { continue };
            let size = i128::from(self.module.size_of(element));
            let usage = if element.is_const() || name.starts_with("vload") || name.starts_with("__ld") {
                Use::Read
            } else {
                Use::Update
            };
            result = match name {
                _ if name.starts_with("vload") || name.starts_with("vstore") => {
                    let lanes = name
                        .split(|c: char| !c.is_ascii_digit())
                        .find_map(|digits| digits.parse().ok())
                        .unwrap_or(1);
                    let stride = if lanes == 3 && name.contains("a_half") { 4 } else { lanes };
                    let start = offset + self.integer(values[values.len() - 2].clone()) * (stride * size);
                    self.record(
                        buffer,
                        start,
                        (lanes * size) as u64,
                        if usage == Use::Read { usage } else { Use::Write },
                    );
                    Value::Other { is_data: true }
                }
                _ if name.contains("mem")
                    || name.starts_with("async")
                    || element == &Type::void().qualified(element.qualifiers()) =>
                {
                    let anywhere = offset + self.variable(Variable::Unknown { is_data: false });
                    self.access(&Place::Memory(buffer, anywhere), &Scalar::Char.into(), usage)
                }
                _ if name.contains("atom") => {
                    self.access(&Place::Memory(buffer, offset), element, Use::Atomic)
                }
                _ if name.starts_with("__ld") => self.access(&Place::Memory(buffer, offset), element, usage),
                _ => {
                    self.access(&Place::Memory(buffer, offset), element, usage);
                    // An operator gives its object back.
                    if function.result.pointee().is_some() {
                        values[0].clone()
                    } else {
                        Value::Other { is_data: true }
                    }
                }
            };
        }
        result
    }

    fn integer_builtin(&mut self, function: &Function, values: &[Value]) -> Option<Polynomial> {
        let integers = values
            .iter()
            .map(|value| if let Value::Integer(integer) = value { Some(integer.clone()) } else { None });
        let integers: Vec<_> = integers.collect::<Option<_>>()?;
        let axis = integers
            .first()
            .and_then(Polynomial::as_constant)
            .filter(|axis| (0..3).contains(axis))
            .map(|axis| axis as usize);
        let least = |run: &mut Self, a: &Polynomial, b: &Polynomial, sign: i128| {
            let gap = (b.clone() - a.clone()) * sign;
            run.variable(Variable::Choice(vec![(a.clone(), vec![gap.clone()]), (b.clone(), vec![-gap])]))
        };
        if let Some(Intrinsic::Launch(query)) = function.intrinsic {
            let axis = axis?;
            let mut blocks_of = |count| self.variable(count) * self.variable(Variable::BlockSize(axis));
            return Some(match query {
                Query::GlobalIndex => {
                    blocks_of(Variable::Block(axis)) + self.variable(Variable::Thread(axis))
                }
                Query::GlobalSize => blocks_of(Variable::GridSize(axis)),
                Query::ThreadIndex => self.variable(Variable::Thread(axis)),
                Query::BlockIndex => self.variable(Variable::Block(axis)),
                Query::BlockSize => self.variable(Variable::BlockSize(axis)),
                Query::GridSize => self.variable(Variable::GridSize(axis)),
            });
        }
        Some(match (function.identity.name.trim_start_matches('_'), &integers[..]) {
            ("min" | "umin" | "llmin" | "ullmin", [a, b]) => least(self, a, b, 1),
            ("max" | "umax" | "llmax" | "ullmax", [a, b]) => least(self, a, b, -1),
            ("abs", [a]) => least(self, a, &-a.clone(), -1),
            ("clamp", [value, low, high]) => {
                let raised = least(self, value, low, -1);
                least(self, &raised, high, 1)
            }
            ("mul24" | "umul24", [a, b]) => a.clone() * b.clone(),
            ("mad24", [a, b, c]) => a.clone() * b.clone() + c.clone(),
            (name, [value]) if name.starts_with("convert_") && !name.contains("_sat") => value.clone(),
            _ => return None,
        })
    }
}
