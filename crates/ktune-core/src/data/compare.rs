//! Whether an output is the reference's.

use super::{Layout, Number, Scalar};
use serde::{Deserialize, Serialize};

/// A value passes if `|actual - expected| <= atol + rtol * |expected|`. What is unset suits the type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    /// Otherwise integers must be exact: slack that was meant for sums must not excuse an index.
    pub covers_integers: bool,
}

/// How far an output lies from the reference's, at its worst value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deviation {
    /// In multiples of the tolerance, so up to 1 passes. It is infinite for what no rounding explains.
    pub excess: f64,
    /// As a share of the value.
    pub relative: f64,
    /// Whether that value is further from zero than the reference's.
    pub is_larger: bool,
    /// The mean of all values' excess.
    pub mean_excess: f64,
}

impl Deviation {
    pub const GROSS: Self =
        Self { excess: f64::INFINITY, relative: f64::INFINITY, is_larger: false, mean_excess: f64::INFINITY };

    pub fn worse(self, other: Self) -> Self {
        if other.excess > self.excess { other } else { self }
    }
}

const LEAST_STRUCTS: usize = 16;
const SAMPLE_SIZE: usize = 4096;

/// The reference's output.
pub struct Expected {
    bytes: Vec<u8>,
    layout: Layout,
    /// `(rtol, atol)` for each field of the layout.
    bounds: Vec<(f64, f64)>,
}

impl Expected {
    pub fn new(bytes: Vec<u8>, layout: &Layout, tolerance: Tolerance) -> Self {
        // A struct's fields are different quantities, and each has its own scale if there are enough to tell it.
        let is_by_field = layout.name.starts_with("struct") && bytes.len() >= LEAST_STRUCTS * layout.bytes;
        let pooled = layout.uniform().filter(|_| !is_by_field);
        let layout = pooled.map_or(layout.clone(), |scalar| Layout::vector(scalar, 1, 1, 1));
        let bounds = layout.fields.iter().map(|&(offset, scalar)| {
            let has_reals = layout.fields.iter().any(|field| field.1.is_real());
            if !scalar.is_real() && (has_reals || !tolerance.covers_integers) {
                return (0.0, 0.0);
            }
            let rtol = tolerance.rtol.unwrap_or(default_rtol(scalar));
            // A sum that cancels has the error of its terms, so small results get slack in
            // proportion to the typical one.
            let slack =
                || rtol / 10.0 * typical_magnitude(&bytes[offset.min(bytes.len())..], layout.bytes, scalar);
            (rtol, tolerance.atol.unwrap_or_else(slack))
        });
        Self { bounds: bounds.collect(), bytes, layout }
    }

    pub fn loosened(mut self, factor: f64) -> Self {
        self.bounds.iter_mut().for_each(|(rtol, atol)| (*rtol, *atol) = (*rtol * factor, *atol * factor));
        self
    }

    /// For data that the tolerance was not chosen for. Sums of both signs cancel, so a small value may be off by as
    /// much as a typical one. `rtol` goes from 1e-4 to 1e-3, and what had to be exact still has to.
    pub fn forgiving(mut self) -> Self {
        for ((rtol, atol), &(offset, scalar)) in self.bounds.iter_mut().zip(&self.layout.fields) {
            let values = &self.bytes[offset.min(self.bytes.len())..];
            *rtol = rtol.powf(0.75).max(*rtol);
            *atol = (*rtol * typical_magnitude(values, self.layout.bytes, scalar)).max(10.0 * *atol);
        }
        self
    }

    /// For data of very different magnitudes: a float may be off by a tenth of the largest.
    pub fn coarse(mut self) -> Self {
        for (bound, &(offset, scalar)) in self.bounds.iter_mut().zip(&self.layout.fields) {
            let values = self
                .bytes
                .chunks(self.layout.bytes)
                .map(|element| scalar.read(&element[offset..]).real().abs());
            if scalar.is_real() {
                bound.1 = bound.1.max(values.filter(|value| value.is_finite()).fold(0.0, f64::max) / 10.0);
            }
        }
        self
    }

    /// The number of values that are NaN or infinite.
    pub fn non_finite(&self) -> usize {
        let reals = self.layout.scalars(self.bytes.len()).filter(|(_, scalar)| scalar.is_real());
        reals.filter(|&(at, scalar)| !scalar.read(&self.bytes[at..]).real().is_finite()).count()
    }

    pub fn deviation(&self, actual: &[u8]) -> Deviation {
        if actual.len() != self.bytes.len() {
            return Deviation::GROSS;
        }
        if actual == self.bytes {
            return Deviation::default();
        }
        let fields = self.layout.scalars(actual.len()).zip(self.bounds.iter().cycle());
        let deviations = fields.map(|((at, scalar), &(rtol, atol))| {
            let (actual, expected) = (scalar.read(&actual[at..]), scalar.read(&self.bytes[at..]));
            let (distance, magnitude) = ((actual.real() - expected.real()).abs(), expected.real().abs());
            match distance / (atol + rtol * magnitude) {
                _ if agrees(actual, expected, (0.0, 0.0)) => Deviation::default(),
                excess if excess.is_finite() => Deviation {
                    excess,
                    relative: excess * rtol,
                    is_larger: actual.real().abs() > magnitude,
                    mean_excess: excess,
                },
                _ => Deviation::GROSS,
            }
        });
        let (mut total, mut count) = (0.0, 0.0);
        let counted = deviations.inspect(|each| (total, count) = (total + each.excess, count + 1.0));
        let worst = counted.fold(Deviation::default(), Deviation::worse);
        Deviation { mean_excess: total / count, ..worst }
    }

    /// Describes how `actual` differs, if it does by more than the tolerance.
    pub fn difference(&self, name: &str, actual: &[u8]) -> Option<String> {
        if actual.len() != self.bytes.len() {
            return Some(format!("`{name}` has {} bytes, not {}", actual.len(), self.bytes.len()));
        }
        if actual == self.bytes || self.floats_agree(actual) {
            return None;
        }
        let fields = self.layout.scalars(actual.len()).zip(self.bounds.iter().cycle());
        let pairs = fields.map(|((at, scalar), bound)| {
            (at, scalar.read(&actual[at..]), scalar.read(&self.bytes[at..]), bound)
        });
        let mut wrong = pairs.filter(|&(_, actual, expected, bound)| !agrees(actual, expected, *bound));
        let (offset, actual_value, expected, (rtol, atol)) = wrong.next()?;
        let (count, total) = (1 + wrong.count(), actual.len() / self.layout.bytes * self.layout.fields.len());
        let (index, tolerance) = (offset / self.layout.bytes, format!("rtol {rtol:.0e}, atol {atol:.1e}"));
        let (actual, expected) = (show(actual_value), show(expected));
        Some(format!(
            "{name}[{index}] is {actual}, not {expected}; {count} of {total} values differ ({tolerance})"
        ))
    }

    /// The usual case, without branches. `false` only means that the slow way must decide.
    fn floats_agree(&self, actual: &[u8]) -> bool {
        if self.layout.uniform() != Some(Scalar::Float) {
            return false;
        }
        let tightest = |(rtol, atol): (f32, f32), field: &(f64, f64)| {
            (rtol.min(field.0 as f32), atol.min(field.1 as f32))
        };
        let (rtol, atol) = self.bounds.iter().fold((f32::MAX, f32::MAX), tightest);
        let pairs = actual.as_chunks().0.iter().zip(self.bytes.as_chunks().0);
        pairs.fold(true, |all, (actual, expected)| {
            let (ours, theirs) = (f32::from_le_bytes(*actual), f32::from_le_bytes(*expected));
            let is_near = theirs.is_finite() & ((ours - theirs).abs() < atol + rtol * theirs.abs());
            all & (is_near | (ours.to_bits() == theirs.to_bits()))
        })
    }
}

fn default_rtol(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::BFloat16 => 4e-2,
        Scalar::Half => 1e-2,
        Scalar::Float => 1e-4,
        Scalar::Double => 1e-10,
        _ => 0.0,
    }
}

/// The median of a sample of the values that are finite and not zero. Unlike a mean, it lets no
/// outlier loosen the check of all the rest. Nor does a marker that many values share, such as `FLT_MAX` for a miss.
fn typical_magnitude(bytes: &[u8], stride: usize, scalar: Scalar) -> f64 {
    let magnitudes = |step: usize| {
        let all = bytes.chunks(stride).step_by(step).map(|bytes| scalar.read(bytes).real().abs());
        all.filter(|value| value.is_finite() && *value > 0.0)
    };
    let mut sample: Vec<f64> = magnitudes((bytes.len() / stride / SAMPLE_SIZE) | 1).collect();
    let Some(typical) = median(&mut sample) else { return 0.0 };
    let runs = sample.chunk_by(|a, b| a == b).filter(|run| run.len() > (sample.len() / 16).max(1));
    let markers: Vec<f64> = runs.map(|run| run[0]).collect();
    sample.retain(|value| !markers.contains(value));
    if sample.is_empty() {
        sample = magnitudes(1).filter(|value| !markers.contains(value)).take(SAMPLE_SIZE).collect();
    }
    median(&mut sample).or(markers.first().copied()).map_or(typical, |others| others.min(typical))
}

/// The lower one. It leaves the values sorted.
fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied()
}

fn agrees(actual: Number, expected: Number, (rtol, atol): (f64, f64)) -> bool {
    let distance = match (actual, expected) {
        (Number::Integer(actual), Number::Integer(expected)) => actual.abs_diff(expected) as f64,
        _ if expected.real().is_nan() => return actual.real().is_nan(),
        _ if expected.real().is_infinite() => return actual == expected,
        _ => (actual.real() - expected.real()).abs(),
    };
    distance <= atol + rtol * expected.real().abs()
}

fn show(number: Number) -> String {
    match number {
        Number::Integer(integer) => integer.to_string(),
        Number::Real(real) if f64::from(real as f32) == real => format!("{:?}", real as f32),
        Number::Real(real) => format!("{real:?}"),
    }
}
