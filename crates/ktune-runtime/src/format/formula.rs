//! The spec's expressions in postfix form, so that the runtime needs no parser.

use serde::{Deserialize, Serialize};

/// Integers up to here are exact in an `f64`.
const LIMIT: f64 = (1u64 << 53) as f64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Formula(pub Vec<Step>);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Number(f64),
    /// The problem size with this index.
    Size(usize),
    Apply(Operator),
    /// Of `a`, a condition and `b`: `a` if the condition is not zero, else `b`.
    Choose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideDown,
    DivideUp,
    Remainder,
    Power,
    Min,
    Max,
    Equal,
    Less,
    LessOrEqual,
}

impl Formula {
    pub fn constant(value: f64) -> Self {
        Formula(vec![Step::Number(value)])
    }

    pub fn apply(mut self, operator: Operator, right: Formula) -> Self {
        self.0.extend(right.0);
        self.0.push(Step::Apply(operator));
        self
    }

    /// `None` after a division by zero or an overflow.
    pub fn value(&self, size: &[i64]) -> Option<f64> {
        // NaN carries a fault upwards, so that one in a branch not taken does no harm.
        let mut stack: Vec<f64> = Vec::new();
        for step in &self.0 {
            let value = match *step {
                Step::Number(number) => number,
                Step::Size(index) => *size.get(index)? as f64,
                Step::Apply(operator) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    operator.apply(left, right)
                }
                Step::Choose => match (stack.pop()?, stack.pop()?, stack.pop()?) {
                    (otherwise, 0.0, _) => otherwise,
                    (_, condition, _) if condition.is_nan() => f64::NAN,
                    (_, _, value) => value,
                },
            };
            stack.push(if value.abs() < LIMIT { value } else { f64::NAN });
        }
        stack.pop().filter(|value| !value.is_nan())
    }

    /// The value, if it is a whole number and not negative.
    pub fn count(&self, size: &[i64]) -> Option<u64> {
        let value = self.value(size).filter(|v| *v >= 0.0 && v.fract() == 0.0)?;
        Some(value as u64)
    }
}

impl Operator {
    fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            // Languages disagree on negative divisors, and no launch needs one.
            Self::DivideDown | Self::DivideUp | Self::Remainder if b <= 0.0 => f64::NAN,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::DivideDown => a.div_euclid(b),
            Self::DivideUp => -(-a).div_euclid(b),
            Self::Remainder => a.rem_euclid(b),
            Self::Power => a.powf(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Equal => f64::from(a == b),
            Self::Less => f64::from(a < b),
            Self::LessOrEqual => f64::from(a <= b),
        }
    }
}
