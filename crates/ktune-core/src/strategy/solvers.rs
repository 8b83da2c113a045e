//! argmin's simulated annealing and particle swarm, as ask/tell strategies.
//!
//! A solver wants each cost at once. So it steps on a copy of itself, with unknown costs taken
//! as failures, and the points that it missed are the ones to ask for. A step that missed
//! nothing is kept; the others are repeated, with the same random numbers, once results are in.

use super::{Dimension, Domain, Level, Point, Strategy, sampler::Sampler};
use argmin::{
    core::{CostFunction, Error, IterState, PopulationState, Problem, Solver, State},
    solver::{
        particleswarm::{Particle, ParticleSwarm},
        simulatedannealing::{Anneal, SATempFunc, SimulatedAnnealing},
    },
};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Xoshiro;
use std::{cell::RefCell, collections::HashMap};

/// Costs are logarithms of milliseconds, so this is worse than any real one.
const FAILURE: f64 = 100.0;
/// A solver that wants nothing new for this many steps has converged, and starts afresh.
const STEPS_PER_ASK: usize = 100;
const PARTICLES: usize = 12;
/// In units of log time: at first, a variant that is 35% slower is accepted one time in four.
const FIRST_TEMPERATURE: f64 = 0.3;
const COOLING: f64 = 0.97;

/// A solver with its state.
pub trait Method: Clone {
    fn start(from: &Point, dimensions: &[Dimension], rng: Xoshiro) -> Result<Self, Error>;
    fn step(self, oracle: &Oracle) -> Result<Self, Error>;
}

/// Answers a solver from the results so far.
pub struct Oracle<'a> {
    domain: &'a dyn Domain,
    /// Each dimension's value indices, with numbers in ascending order.
    orders: Vec<Vec<usize>>,
    costs: HashMap<Point, f64>,
    missed: RefCell<Vec<Point>>,
}

impl Oracle<'_> {
    fn cost(&self, point: &Point) -> f64 {
        let known = self.costs.get(point).copied();
        if known.is_none() && self.domain.is_valid(point) {
            self.missed.borrow_mut().push(point.clone());
        }
        known.unwrap_or(FAILURE)
    }
}

pub struct Driver<'a, M> {
    sampler: Sampler<'a>,
    oracle: Oracle<'a>,
    method: Option<M>,
}

impl<'a, M: Method> Driver<'a, M> {
    pub fn new(domain: &'a dyn Domain, seed: u64) -> Self {
        let orders = domain.dimensions().iter().map(ascending).collect();
        Driver {
            sampler: Sampler::new(domain, seed),
            oracle: Oracle { domain, orders, costs: HashMap::new(), missed: RefCell::default() },
            method: None,
        }
    }

    /// Runs the solver ahead until `asked` is full. `None` if it has to start afresh.
    fn run_ahead(&mut self, asked: &mut Vec<Point>, count: usize) -> Option<()> {
        let mut ahead = self.method.clone()?;
        let mut is_guessing = false;
        for _ in 0..STEPS_PER_ASK {
            ahead = ahead.step(&self.oracle).ok()?;
            let missed = self.oracle.missed.take();
            is_guessing |= !missed.is_empty();
            if !is_guessing {
                self.method = Some(ahead.clone());
            }
            for point in missed {
                if asked.len() < count && self.sampler.is_open(&point) {
                    self.sampler.mark_seen(&point);
                    asked.push(point);
                }
            }
            if asked.len() == count {
                break;
            }
        }
        is_guessing.then_some(())
    }
}

impl<M: Method> Strategy for Driver<'_, M> {
    fn ask(&mut self, count: usize) -> Vec<Point> {
        let mut asked = Vec::new();
        while asked.len() < count {
            let is_alive = self.run_ahead(&mut asked, count).is_some();
            if asked.len() == count {
                break;
            }
            let Some(point) = self.sampler.take() else { break };
            if !is_alive {
                let rng = Xoshiro::from_rng(&mut self.sampler.rng);
                self.method = M::start(&point, self.oracle.domain.dimensions(), rng).ok();
            }
            asked.push(point);
        }
        asked
    }

    fn tell(&mut self, point: &[usize], time_ms: Option<f64>) {
        self.sampler.mark_seen(point);
        let cost = time_ms.map_or(FAILURE, |time| time.max(1e-9).ln().min(FAILURE));
        self.oracle.costs.insert(point.to_vec(), cost);
    }

    fn is_exhausted(&self) -> bool {
        self.sampler.is_exhausted()
    }
}

fn ascending(dimension: &Dimension) -> Vec<usize> {
    let key = |index: usize| match dimension.values[index] {
        Level::Number(number) => number,
        _ => f64::INFINITY,
    };
    let mut order: Vec<usize> = (0..dimension.values.len()).collect();
    order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    order
}

#[derive(Clone)]
pub struct Annealing {
    solver: SimulatedAnnealing<f64, Xoshiro>,
    state: IterState<Point, (), (), (), (), f64>,
    moves: Xoshiro,
}

struct Neighbourhood<'a>(&'a Oracle<'a>, RefCell<&'a mut Xoshiro>);

impl CostFunction for Neighbourhood<'_> {
    type Param = Point;
    type Output = f64;

    fn cost(&self, point: &Point) -> Result<f64, Error> {
        Ok(self.0.cost(point))
    }
}

impl Anneal for Neighbourhood<'_> {
    type Param = Point;
    type Output = Point;
    type Float = f64;

    /// Changes one value, and then more while the constraints object.
    fn anneal(&self, from: &Point, _temperature: f64) -> Result<Point, Error> {
        let mut rng = self.1.borrow_mut();
        let mut point = from.clone();
        for attempt in 0..8 * from.len() {
            if attempt % 3 == 0 {
                point.clone_from(from);
            }
            let axis = rng.random_range(0..from.len());
            point[axis] = rng.random_range(0..self.0.orders[axis].len());
            if point != *from && self.0.domain.is_valid(&point) {
                return Ok(point);
            }
        }
        Ok(from.clone())
    }
}

impl Method for Annealing {
    fn start(from: &Point, _: &[Dimension], mut rng: Xoshiro) -> Result<Self, Error> {
        let moves = Xoshiro::from_rng(&mut rng);
        let solver = SimulatedAnnealing::new_with_rng(FIRST_TEMPERATURE, rng)?
            .with_temp_func(SATempFunc::Exponential(COOLING));
        Ok(Annealing { solver, state: IterState::new().param(from.clone()), moves })
    }

    fn step(mut self, oracle: &Oracle) -> Result<Self, Error> {
        let mut problem = Problem::new(Neighbourhood(oracle, RefCell::new(&mut self.moves)));
        (self.state, _) = if self.state.get_cost().is_infinite() {
            self.solver.init(&mut problem, self.state)?
        } else {
            self.solver.next_iter(&mut problem, self.state)?
        };
        self.state.update();
        Ok(self)
    }
}

#[derive(Clone)]
pub struct Swarm {
    solver: ParticleSwarm<Vec<f64>, f64, Xoshiro>,
    state: PopulationState<Particle<Vec<f64>, f64>, f64>,
}

/// The unit cube, cut into one cell per point.
struct Cube<'a>(&'a Oracle<'a>);

impl CostFunction for Cube<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, position: &Vec<f64>) -> Result<f64, Error> {
        let cell =
            |(x, order): (&f64, &Vec<usize>)| order[((x * order.len() as f64) as usize).min(order.len() - 1)];
        Ok(self.0.cost(&position.iter().zip(&self.0.orders).map(cell).collect()))
    }
}

impl Method for Swarm {
    fn start(_: &Point, dimensions: &[Dimension], rng: Xoshiro) -> Result<Self, Error> {
        // argmin panics on empty vectors; `Cube` ignores a spare coordinate.
        let length = dimensions.len().max(1);
        let bounds = (vec![0.0; length], vec![1.0; length]);
        let solver = ParticleSwarm::new(bounds, PARTICLES).with_rng_generator(rng);
        Ok(Swarm { solver, state: PopulationState::new() })
    }

    fn step(mut self, oracle: &Oracle) -> Result<Self, Error> {
        let mut problem = Problem::new(Cube(oracle));
        (self.state, _) = match self.state.get_population() {
            None => self.solver.init(&mut problem, self.state)?,
            Some(_) => self.solver.next_iter(&mut problem, self.state)?,
        };
        Ok(self)
    }
}
