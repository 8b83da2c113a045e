//! The default strategy: a Gaussian process predicts every candidate's merit, and those with
//! the highest expected improvement go next.

mod features;
mod process;
mod results;
mod transfer;

use super::{Domain, Point, Prior, Strategy, sampler::Sampler};
use features::Features;
use nalgebra::{DMatrix, DVector};
use process::{Fit, Forecast, Inputs, Weights};
use rand::{Rng, seq::index};
use results::{Outcome, Results};
use transfer::Transfer;

/// The most points that one forecast picks, and the most pending ones that it allows for.
const LARGEST_BATCH: usize = 32;
/// Results before the model takes over, where there are no priors.
const OPENING: usize = 5;
const OPENING_CANDIDATES: usize = 10;

// The merits expected before any result, in standard deviations of the results.
/// Hardware comes in powers of two, so such values are tried somewhat sooner.
const MERIT_OF_ROUNDNESS: f64 = 0.6;
/// From the worst point of the priors to their best.
const MERIT_OF_PRIORS: f64 = 3.0;
/// How far results may move the trust in each prior.
const DOUBT_OF_PRIORS: f64 = 4.0;

// The candidates of one forecast.
const LEADERS: usize = 4;
const RUNNERS_UP: usize = 2;
const MOST_NEIGHBOURS: usize = 500;
const FAVOURITES: usize = 250;
const RANDOM_CANDIDATES: usize = 200;
/// Of a dimension with more values than this, a leader's neighbours are a sample.
const NEIGHBOURS_PER_DIMENSION: usize = 16;

pub struct Model<'a> {
    sampler: Sampler<'a>,
    features: Features,
    weights: Weights,
    transfer: Transfer,
    results: Results,
    pending: Vec<Point>,
    /// Candidates that came close last time. Their neighbours let the search climb the forecast.
    runners_up: Vec<Point>,
}

impl<'a> Model<'a> {
    pub fn new(domain: &'a dyn Domain, seed: u64, priors: &[Prior]) -> Self {
        let features = Features::new(domain.dimensions());
        Model {
            sampler: Sampler::new(domain, seed),
            weights: Weights::new(&features),
            transfer: Transfer::new(priors, domain.dimensions(), &features),
            features,
            results: Results::default(),
            pending: Vec::new(),
            runners_up: Vec::new(),
        }
    }

    fn is_opening(&self) -> bool {
        let started = self.results.len() + self.pending.len();
        self.results.len() < 2 || (self.transfer.is_empty() && started < OPENING)
    }

    /// The priors' favourite, or else a point that is unlike those tried so far.
    fn opening_move(&mut self) -> Option<Point> {
        if let Some(favourite) = self.transfer.favourites.iter().find(|p| self.sampler.is_open(p)) {
            return Some(favourite.clone());
        }
        let candidates = self.sampler.browse(OPENING_CANDIDATES);
        let pending = self.pending.iter().rev().take(LARGEST_BATCH);
        let tried: Vec<Point> = pending.chain(self.results.points()).cloned().collect();
        let similarity = self.weights.similarity(&self.features.of(&candidates), &self.features.of(&tried));
        let appeal = |(row, point): (usize, Point)| {
            let crowding = similarity.row(row).map(|x| x.powi(3)).sum() / tried.len().max(1) as f64;
            (0.15 * self.features.roundness(&point) - crowding, point)
        };
        let best = candidates.into_iter().enumerate().map(appeal).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, point)| point).or_else(|| self.sampler.take())
    }

    fn commit(&mut self, point: Point) -> Point {
        self.sampler.mark_seen(&point);
        self.pending.push(point.clone());
        point
    }

    /// Open points worth a forecast: the leaders' neighbours, the priors' favourites, random ones.
    fn candidates(&mut self) -> Vec<Point> {
        let leaders = self.results.leaders().take(LEADERS);
        let centres: Vec<Point> = leaders.chain(&self.runners_up).cloned().collect();
        let mut points = self.runners_up.clone();
        for centre in &centres {
            self.add_neighbours(centre, &mut points);
        }
        points.sort();
        points.dedup();
        points.retain(|point| self.sampler.is_open(point));
        while points.len() > MOST_NEIGHBOURS {
            points.swap_remove(self.sampler.rng.random_range(0..points.len()));
        }
        let favourites = self.transfer.favourites.iter().filter(|p| self.sampler.is_open(p));
        points.extend(favourites.take(FAVOURITES).cloned());
        points.extend(self.sampler.browse(RANDOM_CANDIDATES));
        points.sort();
        points.dedup();
        points
    }

    /// Adds the points that differ from `centre` in one value, and some that differ in two.
    fn add_neighbours(&mut self, centre: &Point, points: &mut Vec<Point>) {
        let dimensions = self.sampler.domain.dimensions();
        let rng = &mut self.sampler.rng;
        for (axis, dimension) in dimensions.iter().enumerate() {
            let size = dimension.values.len();
            let adjacent = [centre[axis].saturating_sub(1), (centre[axis] + 1).min(size - 1)];
            let sample = index::sample(rng, size, size.min(NEIGHBOURS_PER_DIMENSION));
            for value in sample.into_iter().chain(adjacent) {
                let mut point = centre.clone();
                point[axis] = value;
                points.push(point.clone());
                let other = rng.random_range(0..dimensions.len());
                point[other] = rng.random_range(0..dimensions[other].values.len());
                points.push(point);
            }
        }
    }

    /// The process's inputs, and each point's merit as expected before any result.
    fn describe(&self, points: &[Point]) -> (Inputs, DVector<f64>) {
        let opinions = self.transfer.opinions(points, &self.features).add_scalar(-0.5);
        let count = opinions.ncols();
        let common = opinions.column_sum() / count.max(1) as f64;
        let trend = DMatrix::from_fn(points.len(), count + 2, |row, column| match column {
            0 => 0.5,
            1 => common[row],
            _ => DOUBT_OF_PRIORS * opinions[(row, column - 2)] / (count as f64).sqrt(),
        });
        let roundness = DVector::from_fn(points.len(), |row, _| self.features.roundness(&points[row]));
        let features = self.features.of(points);
        (Inputs { features, trend }, common * MERIT_OF_PRIORS + roundness * MERIT_OF_ROUNDNESS)
    }

    fn most_promising(&mut self, count: usize) -> Option<Vec<Point>> {
        let (lessons, merits) = self.results.lessons();
        let (known, expected) = self.describe(&lessons);
        let level = expected.mean();
        let surprises = &merits - expected.add_scalar(-level);
        for _ in 0..2 {
            self.weights.improve(&known, &surprises);
        }
        let fit = Fit::new(&self.weights, &known, &surprises)?;

        let mut points = self.candidates();
        let mut open: Vec<usize> = (0..points.len()).collect();
        points.extend(self.pending.iter().rev().take(LARGEST_BATCH).cloned());
        let (candidates, expected) = self.describe(&points);
        let mut forecast = Forecast::new(&self.weights, &fit, &known, &candidates);
        forecast.means += expected.add_scalar(-level);
        (open.len()..points.len()).for_each(|index| forecast.assume_measured(index));

        let best = merits.max();
        let mut chosen = Vec::new();
        while chosen.len() < count.min(LARGEST_BATCH) {
            let promise = |&index: &usize| (forecast.expected_improvement(index, best), index);
            let mut ranked: Vec<_> = open.iter().map(promise).collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            open = ranked.into_iter().map(|(_, index)| index).collect();
            let Some(index) = open.pop() else { break };
            forecast.assume_measured(index);
            chosen.push(points[index].clone());
        }
        self.runners_up = open.iter().rev().take(RUNNERS_UP).map(|&i| points[i].clone()).collect();
        Some(chosen)
    }
}

impl Strategy for Model<'_> {
    fn ask(&mut self, count: usize) -> Vec<Point> {
        let mut asked = Vec::new();
        while asked.len() < count && self.is_opening() {
            let Some(point) = self.opening_move() else { return asked };
            asked.push(self.commit(point));
        }
        if asked.len() < count {
            let mut chosen = self.most_promising(count - asked.len()).unwrap_or_default();
            if chosen.is_empty() {
                chosen.extend(self.sampler.take());
            }
            asked.extend(chosen.into_iter().map(|point| self.commit(point)));
        }
        asked
    }

    fn tell(&mut self, point: &[usize], time_ms: Option<f64>) {
        self.sampler.mark_seen(point);
        self.pending.retain(|pending| pending != point);
        self.results.add(Outcome::new(point, time_ms));
    }

    fn is_exhausted(&self) -> bool {
        self.sampler.is_exhausted()
    }
}
