//! Polynomials with integer coefficients.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// An index into [`super::Indexing::variables`].
pub type VariableId = usize;

/// Each term's sorted factors, with its coefficient, which is not 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<VariableId>, i128>);

impl Polynomial {
    pub fn constant(value: i128) -> Self {
        Self::from_iter([(Vec::new(), value)])
    }

    pub fn variable(id: VariableId) -> Self {
        Self::from_iter([(vec![id], 1)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[VariableId], i128)> {
        self.0.iter().map(|(factors, &coefficient)| (&factors[..], coefficient))
    }

    /// With repeats.
    pub fn variables(&self) -> impl Iterator<Item = VariableId> {
        self.0.keys().flatten().copied()
    }

    pub fn coefficient(&self, factors: &[VariableId]) -> i128 {
        self.0.get(factors).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.variables().next().is_none().then(|| self.coefficient(&[]))
    }

    /// The terms whose factors pass the test.
    pub fn filter(&self, keeps: impl Fn(&[VariableId]) -> bool) -> Self {
        self.terms().filter(|(factors, _)| keeps(factors)).map(|(factors, by)| (factors.into(), by)).collect()
    }

    /// Whether working with it stays cheap, and clear of overflow.
    pub(super) fn is_modest(&self) -> bool {
        self.0.len() <= 64
            && self.terms().all(|(factors, by)| factors.len() <= 6 && by.unsigned_abs() < 1 << 48)
    }
}

impl FromIterator<(Vec<VariableId>, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Vec<VariableId>, i128)>>(terms: I) -> Self {
        let mut sum = BTreeMap::<_, i128>::new();
        for (mut factors, coefficient) in terms {
            factors.sort_unstable();
            let total = sum.entry(factors).or_default();
            *total = total.saturating_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl Add for Polynomial {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.0.into_iter().chain(other.0).collect()
    }
}

impl Add<i128> for Polynomial {
    type Output = Self;

    fn add(self, constant: i128) -> Self {
        self + Self::constant(constant)
    }
}

impl Neg for Polynomial {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl Sub for Polynomial {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Polynomial {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.map(|(left, right)| ([left.0, right.0].concat(), left.1.saturating_mul(right.1))).collect()
    }
}

impl Mul<i128> for Polynomial {
    type Output = Self;

    fn mul(self, constant: i128) -> Self {
        self * Self::constant(constant)
    }
}
