//! Draws valid points that are new to a search, and knows when none is left.

use super::{Domain, Point, walk::Walk};
use rand::{
    Rng, SeedableRng,
    seq::{IndexedRandom, SliceRandom},
};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::collections::HashSet;

/// Uniform guesses per draw. They find a point unless under 1% of the grid is valid and new.
const GUESSES: usize = 400;
const DESCENTS: usize = 16;
const WALK_STEPS: usize = 8192;
/// The walk pauses while this many of its points wait, which bounds memory.
const POOL_LIMIT: usize = 4096;

pub struct Sampler<'a> {
    pub domain: &'a dyn Domain,
    pub rng: Xoshiro256PlusPlus,
    seen: HashSet<Point>,
    walk: Walk<'a>,
    /// Points that the walk has found. Some may have been seen since.
    pool: Vec<Point>,
}

impl<'a> Sampler<'a> {
    pub fn new(domain: &'a dyn Domain, seed: u64) -> Self {
        Sampler {
            domain,
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            seen: HashSet::new(),
            walk: Walk::new(domain),
            pool: Vec::new(),
        }
    }

    pub fn mark_seen(&mut self, point: &[usize]) {
        self.seen.insert(point.to_vec());
    }

    pub fn is_open(&self, point: &[usize]) -> bool {
        !self.seen.contains(point) && self.domain.is_valid(point)
    }

    pub fn is_exhausted(&self) -> bool {
        self.walk.is_finished() && self.pool.iter().all(|point| self.seen.contains(point))
    }

    /// A random open point, now marked as seen. `None` if bounded effort found none.
    pub fn take(&mut self) -> Option<Point> {
        let mut found = None;
        if !self.walk.is_finished() {
            found = (0..GUESSES).find_map(|_| self.guess());
            if found.is_none() {
                self.fill_pool();
            }
        }
        if found.is_none() && !self.walk.is_finished() {
            found = (0..DESCENTS).find_map(|_| self.descend());
        }
        let point = found.or_else(|| self.take_from_pool())?;
        self.mark_seen(&point);
        Some(point)
    }

    /// Up to about `count` random open points, which stay open. Some may repeat.
    pub fn browse(&mut self, count: usize) -> Vec<Point> {
        let guesses = (0..4 * count).filter_map(|_| self.guess());
        let mut points: Vec<Point> = guesses.take(count).collect();
        if points.len() < count / 4 {
            points.extend((0..count / 4).filter_map(|_| self.descend()));
            let pooled = self.pool.choose_multiple(&mut self.rng, count / 2);
            points.extend(pooled.filter(|point| !self.seen.contains(*point)).cloned());
        }
        points
    }

    /// A uniform point of the grid, if it happens to be open.
    fn guess(&mut self) -> Option<Point> {
        let sizes = self.domain.dimensions().iter().map(|d| d.values.len());
        let indices = sizes.map(|size| (size > 0).then(|| self.rng.random_range(0..size)));
        indices.collect::<Option<Point>>().filter(|p| self.is_open(p))
    }

    /// Picks each value among those that the constraints still allow. It is not uniform, but
    /// finds points that guessing never would.
    fn descend(&mut self) -> Option<Point> {
        let mut point = Point::new();
        for dimension in self.domain.dimensions() {
            let mut order: Vec<usize> = (0..dimension.values.len()).collect();
            order.shuffle(&mut self.rng);
            let depth = point.len();
            point.push(0);
            order.into_iter().find(|&index| {
                point[depth] = index;
                self.domain.allows_prefix(&point)
            })?;
        }
        self.is_open(&point).then_some(point)
    }

    fn fill_pool(&mut self) {
        let mut steps = WALK_STEPS;
        while self.pool.len() < POOL_LIMIT
            && let Some(point) = self.walk.next_valid(&mut steps)
        {
            if !self.seen.contains(&point) {
                self.pool.push(point);
            }
        }
    }

    fn take_from_pool(&mut self) -> Option<Point> {
        while !self.pool.is_empty() {
            let index = self.rng.random_range(0..self.pool.len());
            let point = self.pool.swap_remove(index);
            if !self.seen.contains(&point) {
                return Some(point);
            }
        }
        None
    }
}
