//! Interprets expressions for the active lanes of a warp.

use kport_ir::*;

use super::Volatile;
use super::history::Action;
use super::memory::Region;
use super::value::{Mask, Value};
use super::warp::Warp;
use crate::analysis::effects::is_arithmetic;

/// The guess at the number of blocks along each axis. The warp is in one of the first four.
const GRID: i64 = 64;

impl Warp<'_> {
    pub fn value(&mut self, expr: &Expr) -> Value {
        if self.active == 0 {
            return 0.into();
        }
        self.steps += 1;
        match &expr.kind {
            ExprKind::Integer(number, _) => (*number as i64).into(),
            ExprKind::Float(number, _) => (*number as i64).into(),
            ExprKind::String(_) | ExprKind::Null => 0.into(),
            ExprKind::Constant(id) => {
                let (constant, value) = (&self.module[*id], self.value(&self.module[*id].value));
                if constant.is_macro && !constant.pinned { value.guess() } else { value }
            }
            ExprKind::SizeOf(ty) => (self.module.size_of(ty) as i64).into(),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => {
                let address = self.address(expr);
                self.read(expr, &address, &expr.ty)
            }
            ExprKind::AddressOf(object) | ExprKind::Decay(object) => self.address(object),
            ExprKind::Cast { operand, .. } => self.value(operand).converted(&expr.ty),
            ExprKind::Unary(op, operand) => {
                let result = self.value(operand).map(|number| match op {
                    UnaryOp::Plus => number,
                    UnaryOp::Negate => number.wrapping_neg(),
                    UnaryOp::Not => (number == 0).into(),
                    UnaryOp::Complement => !number,
                });
                result.converted(&expr.ty)
            }
            ExprKind::Binary(op, left, right) if op.is_logical() => self.logical(*op, left, right),
            ExprKind::Binary(op, left, right) => {
                let operands = [left, right].map(|operand| (self.value(operand), &operand.ty));
                self.binary(*op, operands).converted(&expr.ty)
            }
            ExprKind::Assign(op, target, value) => {
                let value = (self.value(value), &value.ty);
                self.assign(expr, target, *op, value).1
            }
            ExprKind::Step { target, op, postfix } => {
                let (before, after) = self.assign(expr, target, Some(*op), (1.into(), &Scalar::Int.into()));
                if *postfix { before } else { after }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let condition = self.value(condition);
                let chosen = condition.true_lanes();
                let [then, otherwise] = [self.value_in(chosen, then), self.value_in(!chosen, otherwise)];
                let merged = if chosen & self.active == 0 {
                    otherwise
                } else {
                    then.or_else(chosen | !self.active, &otherwise)
                };
                merged.zip(&condition, |number, _| number)
            }
            ExprKind::Comma(first, last) => {
                self.value(first);
                self.value(last)
            }
            ExprKind::Call(callee, arguments) => self.call(expr, *callee, arguments),
            ExprKind::Aggregate(parts) => self.aggregate(&expr.ty, parts),
        }
    }

    fn value_in(&mut self, lanes: Mask, expr: &Expr) -> Value {
        let active = self.active;
        self.active &= lanes;
        let value = self.value(expr);
        self.active = active;
        value
    }

    fn address(&mut self, object: &Expr) -> Value {
        match &object.kind {
            ExprKind::Local(id) => self.variable(*id),
            ExprKind::Global(id) => self.memory.address_of(*id).into(),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Field(whole, index) => {
                let offset = whole.ty.record().map_or(0, |id| self.module[id].fields[*index].offset);
                self.address(whole).map(|address| address.wrapping_add(offset as i64))
            }
            ExprKind::Index(pointer, index) => {
                let operands = [pointer, index].map(|operand| (self.value(operand), &operand.ty));
                // A lane that leaves a row of an array shows only that the guessed block is too wide.
                let length = row_length(pointer).unwrap_or(0);
                let outside = operands[1].0.lanes_where(|index| length > 1 && !(0..length).contains(&index));
                Value::from(0).or_else(outside, &self.binary(BinaryOp::Add, operands))
            }
            _ => self.value(object),
        }
    }

    fn read(&mut self, expr: &Expr, address: &Value, ty: &Type) -> Value {
        self.access(expr, Action::Read, address, ty, &0.into());
        self.memory.load(address, ty, self.active)
    }

    /// Gives the target's value before and after.
    fn assign(
        &mut self,
        expr: &Expr,
        target: &Expr,
        op: Option<BinaryOp>,
        value: (Value, &Type),
    ) -> (Value, Value) {
        let (address, ty) = (self.address(target), &target.ty);
        let before = if op.is_some() { self.read(expr, &address, ty) } else { 0.into() };
        let mut after = match op {
            Some(op) => self.binary(op, [(before.clone(), ty), value]).converted(ty),
            None => value.0,
        };
        // A loop that is cut short leaves out the later values of its counter.
        if op.is_some() && after.uniform().is_some() {
            after = after.guess();
        }
        after.is_data |= self.is_split_by_data;
        let meets = self.volatile == Volatile::StoresMeet
            && ty.is_volatile()
            && !self.frame.is_library
            && self.active & !address.lanes_where(|address| Region::of(address) == Region::Shared) == 0;
        if meets {
            self.meet();
        }
        self.access(expr, Action::Store, &address, ty, &after);
        self.memory.store(&address, ty, &after, self.active);
        if meets {
            self.meet();
        }
        (before, after)
    }

    fn binary(&self, op: BinaryOp, [(left, left_type), (right, right_type)]: [(Value, &Type); 2]) -> Value {
        let Some(pointee) = left_type.pointee().filter(|_| !op.gives_bool()) else {
            if op == BinaryOp::Add {
                return left.within_row_of(&right, 1).binary(op, &right.within_row_of(&left, 1), left_type);
            }
            return left.binary(op, &right, left_type);
        };
        let stride = self.module.size_of(pointee).max(1) as i64;
        match right_type.pointee() {
            Some(_) => left.binary(op, &right, left_type).map(|bytes| bytes / stride),
            None => {
                let offset = right.map(|count| count.wrapping_mul(stride));
                left.binary(op, &offset.within_row_of(&left, stride), left_type)
            }
        }
    }

    /// The result is a guess only where neither operand decides it for certain.
    fn logical(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        let deciding =
            |value: &Value| if op == BinaryOp::Or { value.true_lanes() } else { !value.true_lanes() };
        let first = self.value(left);
        let is_speculated = self.sample.forces_branches && is_arithmetic(self.module, right);
        let evaluated = if is_speculated { Mask::MAX } else { !deciding(&first) };
        let second = self.value_in(evaluated, right);
        let certain = deciding(&first) & !first.guessed | deciding(&second) & !second.guessed & evaluated;
        let mut result = first.binary(op, &second, &left.ty);
        result.guessed &= !certain;
        result
    }

    fn aggregate(&mut self, ty: &Type, parts: &[Expr]) -> Value {
        let object = self.memory.temporary(ty);
        for (index, part) in parts.iter().enumerate() {
            let offset = match ty.record() {
                Some(id) => self.module[id].fields.get(index).map_or(0, |field| field.offset),
                None => index as u64 * self.module.size_of(&part.ty),
            };
            let value = self.value(part);
            self.memory.store(&object.map(|address| address + offset as i64), &part.ty, &value, self.active);
        }
        object
    }

    fn call(&mut self, expr: &Expr, id: FunctionId, arguments: &[Expr]) -> Value {
        let values: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
        let (callee, first) = (&self.module[id], values.first().cloned().unwrap_or(0.into()));
        let target = arguments.first().and_then(|first| first.ty.pointee());
        let result = match (callee.intrinsic, target) {
            (Some(Intrinsic::Barrier | Intrinsic::BlockCollective | Intrinsic::BlockExchange), _) => {
                self.barrier();
                None
            }
            (Some(Intrinsic::WarpExchange), _) => {
                self.exchange(&first);
                None
            }
            (_, Some(target)) if callee.identity.builtin && self.atomics.includes(id) => {
                self.access(expr, Action::Atomic, &first, target, &0.into());
                // As from a counter, which gives each lane a place of its own.
                Some(Value::per_lane(|lane| lane as i64).data())
            }
            _ if callee.body.is_some() => self.enter(id, &values, expr.at),
            _ => callee.intrinsic.and_then(|intrinsic| self.intrinsic(intrinsic, &values, &expr.ty)),
        };
        // An unknown function gives equal results for equal arguments.
        let mixed = || values.iter().fold(Value::from(0), |sum, value| sum.zip(value, i64::wrapping_add));
        result.unwrap_or_else(|| mixed().converted(&expr.ty).data())
    }

    /// A warp function synchronises the lanes that its mask names.
    fn exchange(&mut self, mask: &Value) {
        for (mask, lanes) in super::memory::distinct(mask, self.active) {
            self.history.synchronise(lanes, if mask == 0 { Mask::MAX } else { mask as Mask | lanes });
        }
    }

    /// The built-in functions of CUDA and OpenCL C from which indices are made.
    fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], ty: &Type) -> Option<Value> {
        use IntegerFunction::*;
        use Intrinsic::{Integer, Launch};
        if intrinsic == Intrinsic::WarpCollective {
            self.meet();
        }
        let axis =
            arguments.first().and_then(Value::uniform).map(|axis| axis as usize).filter(|&axis| axis < 3);
        let result = match (intrinsic, arguments) {
            _ if ty.scalar().is_none() => return None,
            (Launch(Query::ThreadIndex), _) => self.thread_index(axis?),
            (Launch(Query::GlobalIndex), _) => self.thread_index(axis?).guess(),
            (Launch(Query::BlockIndex), _) => Value::from(self.sample.seed % 4).guess(),
            (Launch(Query::BlockSize), _) => Value::from(self.sample.block[axis?]).guess(),
            (Launch(Query::GridSize), _) => Value::from(GRID).guess(),
            (Launch(Query::GlobalSize), _) => Value::from(GRID * self.sample.block[axis?]).guess(),
            (Integer(Min), [a, b]) => a.zip(b, i64::min),
            (Integer(Max), [a, b]) => a.zip(b, i64::max),
            (Integer(Multiply24), [a, b]) => a.zip(b, i64::wrapping_mul),
            (Integer(MultiplyAdd24), [a, b, c]) => a.zip(b, i64::wrapping_mul).zip(c, i64::wrapping_add),
            (Integer(Abs), [a]) => a.map(i64::wrapping_abs),
            (Integer(PopCount), [a]) => a.map(|bits| (bits as u32).count_ones().into()),
            (Integer(LeadingZeros), [a]) => a.map(|bits| (bits as u32).leading_zeros().into()),
            _ => return None,
        };
        Some(result.converted(ty))
    }
}

/// The length of the array that `pointer` is the start of.
fn row_length(pointer: &Expr) -> Option<i64> {
    let ExprKind::Decay(array) = &pointer.kind else { return None };
    let Kind::Array(_, length) = &array.ty.kind else { return None };
    Some(length.value as i64)
}
