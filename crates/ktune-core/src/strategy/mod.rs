//! Strategies decide which variants to try next. They are ask/tell, so that the caller can
//! compile a batch ahead while earlier trials are still running.

mod domain;
mod model;
mod plain;
mod sampler;
mod solvers;
#[cfg(test)]
mod tests;
mod walk;

pub use domain::{Dimension, Domain, Level, Point, Prior};

use solvers::{Annealing, Driver, Swarm};
use std::{fmt, str::FromStr};

/// A search in progress over one [`Domain`].
pub trait Strategy {
    /// Up to `count` valid points, none of them asked for or told before. Earlier ones may still
    /// be pending.
    ///
    /// One call does a bounded amount of work, so where valid points are very rare it can return
    /// fewer, or none. Ask again unless [`Strategy::is_exhausted`]; it never waits for a `tell`.
    fn ask(&mut self, count: usize) -> Vec<Point>;

    /// Reports a point's time, or `None` if it failed. The point need not have been asked for.
    fn tell(&mut self, point: &[usize], time_ms: Option<f64>);

    /// Whether every valid point is known to have been asked for or told.
    fn is_exhausted(&self) -> bool;
}

/// The strategies, by the names that `--strategy` takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Every point in a fixed order: the first values first, the last dimension varying fastest.
    Exhaustive,
    Random,
    Annealing,
    Swarm,
    /// Learns from the results so far and from the priors, which the others ignore.
    #[default]
    Model,
}

impl Kind {
    pub const ALL: &[Kind] = &[Kind::Exhaustive, Kind::Random, Kind::Annealing, Kind::Swarm, Kind::Model];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Exhaustive => "exhaustive",
            Kind::Random => "random",
            Kind::Annealing => "annealing",
            Kind::Swarm => "swarm",
            Kind::Model => "model",
        }
    }

    /// Starts a search. The same seed, priors and calls give the same points.
    pub fn start<'a>(self, domain: &'a dyn Domain, seed: u64, priors: &[Prior]) -> Box<dyn Strategy + 'a> {
        match self {
            Kind::Exhaustive => Box::new(plain::Exhaustive::new(domain)),
            Kind::Random => Box::new(plain::Random::new(domain, seed)),
            Kind::Annealing => Box::new(Driver::<Annealing>::new(domain, seed)),
            Kind::Swarm => Box::new(Driver::<Swarm>::new(domain, seed)),
            Kind::Model => Box::new(model::Model::new(domain, seed, priors)),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = UnknownStrategy;

    fn from_str(name: &str) -> Result<Self, UnknownStrategy> {
        let found = Kind::ALL.iter().find(|kind| kind.name() == name);
        found.copied().ok_or_else(|| UnknownStrategy(name.into()))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no strategy `{0}`; choose one of {names}", names = all_names())]
pub struct UnknownStrategy(String);

fn all_names() -> String {
    let names: Vec<_> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    names.join(", ")
}
