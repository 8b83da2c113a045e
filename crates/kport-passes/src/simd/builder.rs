//! Appends instructions to a [`Code`]. It folds them as they come, and reuses a pure one that is already in scope.

use foldhash::HashMap;
use kport_syntax::At;

use super::code::*;

type Key = (Op, Ty, Vec<Value>);

#[derive(Default)]
pub struct Builder {
    pub code: Code,
    /// The statement list in hand.
    pub out: Statements,
    pub at: At,
    known: HashMap<Key, Value>,
    /// The values with statements that are in scope, oldest first, and the same as a flag for each value.
    in_scope: Vec<Value>,
    is_visible: Vec<bool>,
}

/// The list that was in hand when an inner one was opened.
pub struct Outer {
    out: Statements,
    in_scope: usize,
}

impl Builder {
    /// Starts a new version of `old`, with the same slots and strings.
    pub fn replacing(old: &Code) -> Self {
        let code = Code { slots: old.slots.clone(), strings: old.strings.clone(), ..Code::default() };
        Builder { code, ..Builder::default() }
    }

    pub fn finish(self) -> Code {
        Code { body: self.out, ..self.code }
    }

    pub fn emit(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Value {
        if let Some(folded) = self.fold(op, ty, operands) {
            return folded;
        }
        let (key, value) = ((op, ty, operands.to_vec()), Value(self.code.instructions.len() as u32));
        if op.is_pure() {
            if let Some(&known) = self.known.get(&key).filter(|known| self.is_visible[known.index()]) {
                return known;
            }
            self.known.insert(key.clone(), value);
        }
        self.code.instructions.push(Instruction { op, ty, operands: key.2, at: self.at });
        self.is_visible.push(true);
        if !op.is_leaf() {
            self.in_scope.push(value);
            self.out.push(Statement::Let(value));
        }
        value
    }

    pub fn is_visible(&self, value: Value) -> bool {
        self.is_visible[value.index()]
    }

    pub fn open(&mut self) -> Outer {
        Outer { out: std::mem::take(&mut self.out), in_scope: self.in_scope.len() }
    }

    /// Gives the inner list, whose values go out of scope.
    pub fn close(&mut self, outer: Outer) -> Statements {
        self.in_scope.drain(outer.in_scope..).for_each(|value| self.is_visible[value.index()] = false);
        std::mem::replace(&mut self.out, outer.out)
    }

    /// Makes the inner list a part of the outer one.
    pub fn splice(&mut self, outer: Outer) {
        let inner = std::mem::replace(&mut self.out, outer.out);
        self.out.extend(inner);
    }

    pub fn label(&mut self) -> Label {
        self.code.add_label()
    }

    pub fn variable(&mut self, ty: Ty, owner: Option<Label>) -> Variable {
        self.code.variables.push(VariableInfo { ty, owner });
        Variable(self.code.variables.len() as u32 - 1)
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        self.emit(Op::Get(variable), self.code.variables[variable.index()].ty, &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.out.push(Statement::Set(variable, value));
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.code[value].ty
    }

    pub fn leaf(&mut self, op: Op, ty: Ty) -> Value {
        self.emit(op, ty, &[])
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.leaf(Op::Constant(bits & ty.all_ones()), ty)
    }

    pub fn float(&mut self, ty: Ty, number: f64) -> Value {
        self.constant(ty, if ty == Ty::F32 { (number as f32).to_bits().into() } else { number.to_bits() })
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    /// With a constant on the right.
    pub fn binary_with(&mut self, op: Binary, left: Value, bits: u64) -> Value {
        let right = self.constant(self.ty(left), bits);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, op: Compare, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(op), Ty::Bool, &[left, right])
    }

    pub fn compare_with(&mut self, op: Compare, left: Value, bits: u64) -> Value {
        let right = self.constant(self.ty(left), bits);
        self.compare(op, left, right)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_with(Binary::Xor, value, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, self.ty(then), &[condition, then, otherwise])
    }

    pub fn convert(&mut self, value: Value, to: Ty, is_signed: bool) -> Value {
        match (self.ty(value), to) {
            (from, _) if from == to => value,
            (_, Ty::Bool) => self.compare_with(Compare::NotEqual, value, 0),
            (Ty::Bool, _) => {
                let one = if to.is_float() { self.float(to, 1.0) } else { self.constant(to, 1) };
                let zero = self.constant(to, 0);
                self.select(value, one, zero)
            }
            (Ty::I64, Ty::I32) | (Ty::F32, Ty::F64) | (Ty::F64, Ty::F32) => {
                self.emit(Op::Convert { is_signed: true }, to, &[value])
            }
            _ => self.emit(Op::Convert { is_signed }, to, &[value]),
        }
    }

    pub fn reinterpret(&mut self, value: Value, to: Ty) -> Value {
        if self.ty(value) == to { value } else { self.emit(Op::Reinterpret, to, &[value]) }
    }

    /// Cuts an integer to its low `bits`, and extends those again.
    pub fn wrap(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let unused = u64::from(self.ty(value).bits().saturating_sub(bits));
        if !is_signed {
            return self.binary_with(Binary::And, value, self.ty(value).all_ones() >> unused);
        }
        let shifted = self.binary_with(Binary::ShiftLeft, value, unused);
        self.binary_with(Binary::ShiftRight, shifted, unused)
    }
}
