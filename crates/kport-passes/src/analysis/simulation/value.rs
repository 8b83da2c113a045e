//! A value in each lane of a warp. Pointers are addresses, a struct is the address of a copy, and floats are cut to
//! integers.

use std::rc::Rc;

use kport_ir::{BinaryOp, Type};

pub const LANES: usize = 32;

/// A set of lanes, with one bit for each.
pub type Mask = u32;

pub fn lanes_of(mask: Mask) -> impl Iterator<Item = usize> {
    let mut rest = mask;
    std::iter::from_fn(move || {
        let lowest = (rest != 0).then(|| rest.trailing_zeros() as usize);
        rest &= rest.wrapping_sub(1);
        lowest
    })
}

#[derive(Clone)]
enum Numbers {
    Uniform(i64),
    Varying(Rc<[i64; LANES]>),
}

#[derive(Clone)]
pub struct Value {
    numbers: Numbers,
    /// The lanes in which another launch could give another value.
    pub guessed: Mask,
    /// Whether it depends on the contents of memory.
    pub is_data: bool,
    /// Whether it depends on the thread's index.
    pub is_per_thread: bool,
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Value { numbers: Numbers::Uniform(number), guessed: 0, is_data: false, is_per_thread: false }
    }
}

impl Value {
    pub fn per_lane(number: impl FnMut(usize) -> i64) -> Self {
        let numbers: [i64; LANES] = std::array::from_fn(number);
        if numbers == [numbers[0]; LANES] {
            return numbers[0].into();
        }
        Value {
            numbers: Numbers::Varying(Rc::new(numbers)),
            guessed: 0,
            is_data: false,
            is_per_thread: false,
        }
    }

    pub fn guess(self) -> Self {
        Value { guessed: Mask::MAX, ..self }
    }

    pub fn data(self) -> Self {
        Value { is_data: true, ..self.guess() }
    }

    pub fn uniform(&self) -> Option<i64> {
        if let Numbers::Uniform(number) = self.numbers { Some(number) } else { None }
    }

    pub fn lane(&self, lane: usize) -> i64 {
        match &self.numbers {
            Numbers::Uniform(number) => *number,
            Numbers::Varying(numbers) => numbers[lane],
        }
    }

    pub fn lanes_where(&self, test: impl Fn(i64) -> bool) -> Mask {
        match self.uniform() {
            Some(number) => Mask::MAX * Mask::from(test(number)),
            None => (0..LANES).map(|lane| Mask::from(test(self.lane(lane))) << lane).sum(),
        }
    }

    pub fn true_lanes(&self) -> Mask {
        self.lanes_where(|number| number != 0)
    }

    pub fn map(&self, change: impl Fn(i64) -> i64) -> Self {
        self.zip(self, |number, _| change(number))
    }

    pub fn zip(&self, other: &Value, combine: impl Fn(i64, i64) -> i64) -> Self {
        let result = match self.uniform().zip(other.uniform()) {
            Some((left, right)) => combine(left, right).into(),
            None => Value::per_lane(|lane| combine(self.lane(lane), other.lane(lane))),
        };
        Value {
            guessed: self.guessed | other.guessed,
            is_data: self.is_data || other.is_data,
            is_per_thread: self.is_per_thread || other.is_per_thread,
            ..result
        }
    }

    /// This value in the lanes of `mask`, and `other` in the rest.
    pub fn or_else(&self, mask: Mask, other: &Value) -> Self {
        match mask {
            0 => other.clone(),
            Mask::MAX => self.clone(),
            _ => Value {
                guessed: self.guessed & mask | other.guessed & !mask,
                is_data: self.is_data || other.is_data,
                is_per_thread: self.is_per_thread || other.is_per_thread,
                ..Value::per_lane(|lane| if mask >> lane & 1 != 0 { self } else { other }.lane(lane))
            },
        }
    }

    /// Where each lane has a row of its own that begins at `start`, data that is added to it stays inside the row, as
    /// in `s[16 * t + bin]`. An element takes `unit` of the row's length.
    pub fn within_row_of(&self, start: &Value, unit: i64) -> Self {
        let length = start.lane(1).wrapping_sub(start.lane(0));
        if self.is_data && !start.is_data && length > unit {
            self.map(|offset| offset % length)
        } else {
            self.clone()
        }
    }

    pub fn converted(self, ty: &Type) -> Self {
        match ty.scalar() {
            Some(scalar) if scalar.size() < 8 && !scalar.is_float() => {
                self.map(|number| scalar.wrap(number.into()) as i64)
            }
            _ => self,
        }
    }

    /// `ty` is the type of the operands.
    pub fn binary(&self, op: BinaryOp, other: &Value, ty: &Type) -> Self {
        let is_unsigned = ty.scalar().is_some_and(|scalar| scalar.is_unsigned());
        let widen = |number: i64| if is_unsigned { i128::from(number as u64) } else { number.into() };
        let mut result = self.zip(other, |left, right| arithmetic(op, widen(left), widen(right)) as i64);
        // Whatever `n` is, `threadIdx.x == n` holds in one lane at most.
        if op == BinaryOp::Equal && (self.uniform().is_none() || other.uniform().is_none()) {
            result.guessed &= result.true_lanes() | 1;
        }
        result
    }
}

fn arithmetic(op: BinaryOp, left: i128, right: i128) -> i128 {
    match op {
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right).unwrap_or(0),
        BinaryOp::Remainder => left.checked_rem(right).unwrap_or(0),
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::ShiftLeft => left << right.clamp(0, 64),
        BinaryOp::ShiftRight => left >> right.clamp(0, 64),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::BitOr => left | right,
        BinaryOp::Less => (left < right).into(),
        BinaryOp::Greater => (left > right).into(),
        BinaryOp::LessEqual => (left <= right).into(),
        BinaryOp::GreaterEqual => (left >= right).into(),
        BinaryOp::Equal => (left == right).into(),
        BinaryOp::NotEqual => (left != right).into(),
        BinaryOp::And => (left != 0 && right != 0).into(),
        BinaryOp::Or => (left != 0 || right != 0).into(),
    }
}
