//! What other devices and sizes suggest about each point.

use super::{
    features::Features,
    process::{Fit, Inputs, Weights},
    results::{self, Outcome},
};
use crate::strategy::{Dimension, Point, Prior};
use nalgebra::{DMatrix, DVector};
use std::collections::HashMap;

/// Only the fullest priors are used, which bounds the cost of a decision.
const MOST_PRIORS: usize = 8;
const FAVOURITES_PER_PRIOR: usize = 300;
const STAND_IN_POINTS: usize = 64;
/// Brings merits to about the unit variance that the process expects.
const STAND_IN_SCALE: f64 = 4.0;

#[derive(Default)]
pub struct Transfer {
    sources: Vec<Source>,
    /// The points that did well elsewhere, the best by common opinion first.
    pub favourites: Vec<Point>,
}

/// One prior: its merits from 0 to 1, and a model that stands in where it has none.
struct Source {
    merits: HashMap<Point, f64>,
    weights: Weights,
    known: Inputs,
    coefficients: DVector<f64>,
}

impl Transfer {
    pub fn new(priors: &[Prior], dimensions: &[Dimension], features: &Features) -> Self {
        let mut usable: Vec<Vec<Outcome>> = priors.iter().map(|p| ranked(p, dimensions)).collect();
        usable.retain(|outcomes| outcomes.first().is_some_and(|best| best.speed > 0.0));
        usable.sort_by_key(|outcomes| std::cmp::Reverse(outcomes.len()));
        usable.truncate(MOST_PRIORS);

        let leaders = usable.iter().flat_map(|o| o.iter().take(FAVOURITES_PER_PRIOR));
        let mut leaders: Vec<Point> = leaders.filter(|o| o.speed > 0.0).map(|o| o.point.clone()).collect();
        leaders.sort();
        leaders.dedup();
        let sources = usable.iter().filter_map(|o| Source::new(o, features)).collect();
        let mut transfer = Transfer { sources, favourites: Vec::new() };
        let opinions = transfer.opinions(&leaders, features).column_sum();
        let mut order: Vec<usize> = (0..leaders.len()).collect();
        order.sort_by(|&a, &b| opinions[b].total_cmp(&opinions[a]));
        transfer.favourites = order.into_iter().map(|i| leaders[i].clone()).collect();
        transfer
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Each point's merit (a row) according to each prior (a column).
    pub fn opinions(&self, points: &[Point], features: &Features) -> DMatrix<f64> {
        let columns = self.sources.iter().flat_map(|s| s.merits_of(points, features));
        DMatrix::from_vec(points.len(), self.sources.len(), columns.collect())
    }
}

impl Source {
    fn new(ranked: &[Outcome], features: &Features) -> Option<Self> {
        let count = ranked.len() as f64;
        let merit = |rank: usize| {
            let place = ranked.partition_point(|o| o.speed > ranked[rank].speed) as f64;
            let by_rank = 1.0 - place.ln_1p() / count.ln_1p();
            let by_speed = ranked[rank].speed / ranked[0].speed;
            if by_speed > 0.0 { by_rank.midpoint(by_speed) } else { 0.0 }
        };
        let ranks = results::spread_ranks(ranked.len(), STAND_IN_POINTS);
        let points: Vec<Point> = ranks.iter().map(|&rank| ranked[rank].point.clone()).collect();
        let targets = DVector::from_iterator(ranks.len(), ranks.iter().map(|&r| merit(r) * STAND_IN_SCALE));
        let known = plain_inputs(&points, features);
        let mut weights = Weights::new(features);
        (0..6).for_each(|_| weights.improve(&known, &targets));
        let coefficients = Fit::new(&weights, &known, &targets)?.coefficients / STAND_IN_SCALE;
        let merits = (ranked.iter().enumerate()).map(|(rank, o)| (o.point.clone(), merit(rank)));
        Some(Source { merits: merits.collect(), weights, known, coefficients })
    }

    fn merits_of(&self, points: &[Point], features: &Features) -> Vec<f64> {
        let unknown = points.iter().filter(|point| !self.merits.contains_key(*point));
        let unknown = plain_inputs(&unknown.cloned().collect::<Vec<_>>(), features);
        let guesses = self.weights.covariance(&self.known, &unknown).tr_mul(&self.coefficients);
        let mut guesses = guesses.iter();
        let merits = points.iter().filter_map(|p| self.merits.get(p).or_else(|| guesses.next()));
        merits.copied().collect()
    }
}

fn plain_inputs(points: &[Point], features: &Features) -> Inputs {
    Inputs { features: features.of(points), trend: DMatrix::repeat(points.len(), 1, 1.0) }
}

/// A prior's results that lie on the grid, fastest first.
fn ranked(prior: &Prior, dimensions: &[Dimension]) -> Vec<Outcome> {
    let on_grid = |point: &Point| {
        point.len() == dimensions.len() && point.iter().zip(dimensions).all(|(&i, d)| i < d.values.len())
    };
    let results = prior.results.iter().filter(|(point, _)| on_grid(point));
    let mut outcomes: Vec<_> = results.map(|(point, time)| Outcome::new(point, *time)).collect();
    outcomes.sort_by(|a, b| b.speed.total_cmp(&a.speed));
    outcomes
}
