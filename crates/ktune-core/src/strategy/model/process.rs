//! A Gaussian process with the covariance `exp(-Σ wᵢ dᵢ)`, a linear trend and noise.

use super::features::{Features, distance};
use nalgebra::{DMatrix, DVector};

/// The expected sum of the weights: opposite corners of a space correlate by `exp` of minus this.
const TOTAL_WEIGHT: f64 = 1.5;
/// The prior variance of a log weight, once for its dimension and once more for itself.
const WEIGHT_VARIANCE: f64 = 0.7;
/// The variance of a measurement, relative to the process's.
const NOISE: f64 = 0.003;
/// Widens the forecast. Kernels have cliffs, which make a Gaussian process overconfident.
const BOLDNESS: f64 = 1.7;

/// Points as the process sees them, a row each.
pub struct Inputs {
    pub features: DMatrix<f64>,
    /// Columns whose coefficients are unknown, with a standard normal prior.
    pub trend: DMatrix<f64>,
}

/// The features' weights. They are fitted a few steps at a time, as results arrive.
#[derive(Clone)]
pub struct Weights {
    dimensions: Vec<usize>,
    expected: Vec<f64>,
    /// Each feature's log weight, less the expected one.
    offsets: Vec<f64>,
    step_sizes: Vec<f64>,
    last_slopes: Vec<f64>,
}

impl Weights {
    pub fn new(features: &Features) -> Self {
        let total: f64 = features.0.iter().map(|f| f.aspect.share()).sum();
        let count = features.0.len();
        Weights {
            dimensions: features.0.iter().map(|f| f.dimension).collect(),
            expected: features.0.iter().map(|f| TOTAL_WEIGHT * f.aspect.share() / total).collect(),
            offsets: vec![0.0; count],
            step_sizes: vec![0.3; count],
            last_slopes: vec![0.0; count],
        }
    }

    fn get(&self, feature: usize) -> f64 {
        self.expected[feature] * self.offsets[feature].exp()
    }

    /// The covariance, without the trend, of each row of `a` with each row of `b`.
    pub fn similarity(&self, a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
        let weights: Vec<f64> = (0..a.ncols()).map(|i| self.get(i)).collect();
        let mut result = DMatrix::zeros(a.nrows(), b.nrows());
        let height = a.nrows().max(1);
        for (row, sums) in result.as_mut_slice().chunks_mut(height).enumerate() {
            for (feature, column) in a.as_slice().chunks(height).enumerate() {
                let (weight, other) = (weights[feature], b[(row, feature)]);
                for (sum, &x) in sums.iter_mut().zip(column) {
                    *sum += weight * distance(x, other);
                }
            }
            sums.iter_mut().for_each(|sum: &mut f64| *sum = (-*sum).exp());
        }
        result
    }

    pub fn covariance(&self, a: &Inputs, b: &Inputs) -> DMatrix<f64> {
        self.similarity(&a.features, &b.features) + &a.trend * b.trend.transpose()
    }

    /// One step of Rprop towards the weights that are most probable given the results.
    pub fn improve(&mut self, inputs: &Inputs, targets: &DVector<f64>) {
        let similarity = self.similarity(&inputs.features, &inputs.features);
        let Some(fit) = Fit::from_similarity(similarity.clone(), inputs, targets) else {
            return;
        };
        let inverse = fit.whitener.transpose() * &fit.whitener;
        let explained = &fit.coefficients * fit.coefficients.transpose() / fit.variance;
        let pull = (inverse - explained).component_mul(&similarity);
        let count = targets.len();
        let slopes: Vec<f64> = (inputs.features.as_slice().chunks(count).enumerate())
            .map(|(feature, xs)| {
                let below_diagonal = pull.as_slice().chunks(count).enumerate().map(|(j, pulls)| {
                    let pairs = pulls[..j].iter().zip(xs);
                    pairs.map(|(pull, &x)| pull * distance(x, xs[j])).sum::<f64>()
                });
                self.get(feature) * below_diagonal.sum::<f64>() + self.prior_slope(feature)
            })
            .collect();
        for (i, slope) in slopes.iter().enumerate() {
            let factor = if slope * self.last_slopes[i] < 0.0 { 0.5 } else { 1.3 };
            self.step_sizes[i] = (self.step_sizes[i] * factor).clamp(0.05, 0.6);
            self.offsets[i] = (self.offsets[i] + self.step_sizes[i] * slope.signum()).clamp(-6.0, 6.0);
        }
        self.last_slopes = slopes;
    }

    /// The slope of a normal prior under which one dimension's features tend to move together.
    fn prior_slope(&self, feature: usize) -> f64 {
        let siblings = (self.dimensions.iter().zip(&self.offsets))
            .filter(|(dimension, _)| **dimension == self.dimensions[feature]);
        let (count, sum) = siblings.fold((0.0, 0.0), |(n, sum), (_, x)| (n + 1.0, sum + x));
        (sum / (count + 1.0) - self.offsets[feature]) / WEIGHT_VARIANCE
    }
}

/// The process, conditioned on results.
pub struct Fit {
    /// The inverse of the covariance's Cholesky factor.
    pub whitener: DMatrix<f64>,
    pub coefficients: DVector<f64>,
    /// The estimated scale of the covariance.
    pub variance: f64,
}

impl Fit {
    pub fn new(weights: &Weights, inputs: &Inputs, targets: &DVector<f64>) -> Option<Self> {
        let similarity = weights.similarity(&inputs.features, &inputs.features);
        Self::from_similarity(similarity, inputs, targets)
    }

    fn from_similarity(similarity: DMatrix<f64>, inputs: &Inputs, targets: &DVector<f64>) -> Option<Self> {
        let count = targets.len();
        let mut whitener = DMatrix::identity(count, count);
        let covariance = similarity + &inputs.trend * inputs.trend.transpose() + &whitener * NOISE;
        let factor = covariance.cholesky()?;
        factor.l_dirty().solve_lower_triangular_mut(&mut whitener);
        let coefficients = factor.solve(targets);
        let variance = (targets.dot(&coefficients) + 1.0) / (count as f64 + 1.0);
        Some(Fit { whitener, coefficients, variance })
    }
}

/// What the process expects of a set of candidates.
pub struct Forecast<'a> {
    weights: &'a Weights,
    candidates: &'a Inputs,
    pub means: DVector<f64>,
    variances: Vec<f64>,
    scale: f64,
    /// A column per candidate; two columns' product is the covariance that results explain.
    explained: DMatrix<f64>,
    /// Further rows of `explained`, one for each pending candidate.
    pending: Vec<DVector<f64>>,
}

impl<'a> Forecast<'a> {
    pub fn new(weights: &'a Weights, fit: &Fit, known: &Inputs, candidates: &'a Inputs) -> Self {
        let cross = weights.covariance(known, candidates);
        let explained = &fit.whitener * &cross;
        let variances = (explained.column_iter().zip(candidates.trend.row_iter()))
            .map(|(explained, trend)| 1.0 + trend.norm_squared() - explained.norm_squared())
            .collect();
        Forecast {
            weights,
            candidates,
            means: cross.tr_mul(&fit.coefficients),
            variances,
            scale: fit.variance,
            explained,
            pending: Vec::new(),
        }
    }

    /// Assumes that a candidate will turn out as expected, so that a batch spreads out.
    pub fn assume_measured(&mut self, index: usize) {
        let one = Inputs {
            features: self.candidates.features.rows(index, 1).into(),
            trend: self.candidates.trend.rows(index, 1).into(),
        };
        let mut row = self.weights.covariance(self.candidates, &one).column(0)
            - self.explained.tr_mul(&self.explained.column(index));
        for earlier in &self.pending {
            row.axpy(-earlier[index], earlier, 1.0);
        }
        row /= (self.variances[index].max(0.0) + NOISE).sqrt();
        for (variance, x) in self.variances.iter_mut().zip(&row) {
            *variance -= x * x;
        }
        self.pending.push(row);
    }

    /// By how much a candidate is expected to exceed `best`, counting a shortfall as nothing.
    pub fn expected_improvement(&self, index: usize, best: f64) -> f64 {
        let spread = BOLDNESS * (self.variances[index].max(1e-9) * self.scale).sqrt();
        let z = (self.means[index] - best) / spread;
        let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
        spread * (density + z * 0.5 * libm::erfc(-z / std::f64::consts::SQRT_2))
    }
}
