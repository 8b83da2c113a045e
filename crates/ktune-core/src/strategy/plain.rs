//! The two strategies that learn nothing from results.

use super::{Domain, Point, Strategy, sampler::Sampler, walk::Walk};
use std::collections::HashSet;

const STEPS_PER_ASK: usize = 50_000;

pub struct Exhaustive<'a> {
    walk: Walk<'a>,
    told: HashSet<Point>,
}

impl<'a> Exhaustive<'a> {
    pub fn new(domain: &'a dyn Domain) -> Self {
        Exhaustive { walk: Walk::new(domain), told: HashSet::new() }
    }
}

impl Strategy for Exhaustive<'_> {
    fn ask(&mut self, count: usize) -> Vec<Point> {
        let mut steps = STEPS_PER_ASK;
        std::iter::from_fn(|| self.walk.next_valid(&mut steps))
            .filter(|point| !self.told.contains(point))
            .take(count)
            .collect()
    }

    fn tell(&mut self, point: &[usize], _time_ms: Option<f64>) {
        self.told.insert(point.to_vec());
    }

    fn is_exhausted(&self) -> bool {
        self.walk.is_finished()
    }
}

pub struct Random<'a>(Sampler<'a>);

impl<'a> Random<'a> {
    pub fn new(domain: &'a dyn Domain, seed: u64) -> Self {
        Random(Sampler::new(domain, seed))
    }
}

impl Strategy for Random<'_> {
    fn ask(&mut self, count: usize) -> Vec<Point> {
        std::iter::from_fn(|| self.0.take()).take(count).collect()
    }

    fn tell(&mut self, point: &[usize], _time_ms: Option<f64>) {
        self.0.mark_seen(point);
    }

    fn is_exhausted(&self) -> bool {
        self.0.is_exhausted()
    }
}
