//! Turns points into the coordinates between which the model measures distance.

use crate::strategy::{Dimension, Level, Point};
use nalgebra::DMatrix;

/// A way in which two values of a dimension can be near or far.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aspect {
    /// Whether they differ, in a dimension that has no other aspect.
    Choice,
    Identity,
    Magnitude,
    PowerOfTwo,
}

impl Aspect {
    /// Its weight before any result is in, relative to the others.
    pub fn share(self) -> f64 {
        match self {
            Aspect::Choice => 0.4,
            Aspect::Identity => 0.2,
            Aspect::Magnitude => 1.0,
            Aspect::PowerOfTwo => 0.3,
        }
    }
}

pub struct Feature {
    pub dimension: usize,
    pub aspect: Aspect,
    by_value: Vec<f64>,
}

pub struct Features(pub Vec<Feature>);

impl Features {
    pub fn new(dimensions: &[Dimension]) -> Self {
        let mut features = Vec::new();
        for (dimension, Dimension { values, .. }) in dimensions.iter().enumerate() {
            let mut add = |aspect, by_value: Vec<f64>| {
                if by_value.iter().any(|&x| x != by_value[0]) {
                    features.push(Feature { dimension, aspect, by_value });
                }
            };
            // Distances stop at 1, so indices only say whether two values differ.
            let indices = (0..values.len()).map(|i| i as f64).collect();
            match numbers(values).filter(|numbers| numbers.len() > 2) {
                Some(numbers) => {
                    add(Aspect::Identity, indices);
                    add(Aspect::Magnitude, log_positions(&numbers));
                    add(Aspect::PowerOfTwo, numbers.iter().map(|&x| is_power_of_two(x)).collect());
                }
                None => add(Aspect::Choice, indices),
            }
        }
        Features(features)
    }

    /// How many of a point's values are powers of two, scaled to vary alike in any space.
    pub fn roundness(&self, point: &[usize]) -> f64 {
        let features = self.0.iter().filter(|feature| feature.aspect == Aspect::PowerOfTwo);
        let round: f64 = features.clone().map(|f| f.by_value[point[f.dimension]]).sum();
        round / (features.count().max(1) as f64).sqrt()
    }

    /// A row per point and a column per feature.
    pub fn of(&self, points: &[Point]) -> DMatrix<f64> {
        DMatrix::from_fn(points.len(), self.0.len(), |row, column| {
            let feature = &self.0[column];
            feature.by_value[points[row][feature.dimension]]
        })
    }
}

pub fn distance(a: f64, b: f64) -> f64 {
    let distance = (a - b).abs();
    if distance < 1.0 { distance } else { 1.0 }
}

fn numbers(values: &[Level]) -> Option<Vec<f64>> {
    let number = |level: &Level| match level {
        Level::Number(x) if x.is_finite() => Some(*x),
        _ => None,
    };
    values.iter().map(number).collect()
}

/// Positions from 0 to 1 on a logarithmic scale, shifted if some value is not positive.
fn log_positions(numbers: &[f64]) -> Vec<f64> {
    let least = numbers.iter().copied().fold(f64::INFINITY, f64::min);
    let log = |x: f64| if least > 0.0 { (x / least).ln() } else { (x - least).ln_1p() };
    let span = numbers.iter().map(|&x| log(x)).fold(f64::MIN_POSITIVE, f64::max);
    numbers.iter().map(|&x| (log(x) / span).min(1.0)).collect()
}

fn is_power_of_two(x: f64) -> f64 {
    f64::from(x == 0.0 || (x.fract() == 0.0 && (x as u64).is_power_of_two()))
}
