//! The largest value of a polynomial under some facts, for one launch.
//!
//! With numbers for the arguments and the launch's sizes, an index is linear in what varies. Quotients, remainders and
//! the thread's indices add inequalities of their own, and each alternative of a choice is a case of its own. The
//! variables are then removed one by one, by Fourier-Motzkin elimination: each lower bound on a variable is combined
//! with each upper bound. Rounding the inequalities to whole numbers keeps the result tight where a loop has a stride.

use std::collections::BTreeSet;

use super::{Facts, Indexing, Polynomial, Variable, VariableId};

/// Past these limits inequalities and cases are left out, which can only loosen a bound.
const MAX_INEQUALITIES: usize = 200;
const MAX_CASES: usize = 64;
/// Stands for the polynomial whose bound is wanted.
const GOAL: VariableId = VariableId::MAX;

#[derive(Clone)]
pub struct Launch {
    /// By parameter: an integer's value, or the number that a buffer's integers are below. They are not negative.
    pub arguments: Vec<Option<i128>>,
    pub block: [i128; 3],
    pub grid: [i128; 3],
}

impl Launch {
    fn argument(&self, index: usize) -> Option<i128> {
        *self.arguments.get(index)?
    }
}

/// In rising order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    /// The facts never hold.
    Unreached,
    AtMost(i128),
    Unbounded,
}

impl Indexing {
    pub fn maximum(&self, polynomial: &Polynomial, facts: &[Polynomial], launch: &Launch) -> Bound {
        let goal = polynomial.clone() - Polynomial::variable(GOAL);
        let problem =
            Problem { indexing: self, launch, inequalities: Vec::new(), described: BTreeSet::from([GOAL]) };
        problem.solve([goal].into_iter().chain(facts.iter().cloned()).collect(), MAX_CASES)
    }
}

#[derive(Clone)]
struct Problem<'a> {
    indexing: &'a Indexing,
    launch: &'a Launch,
    /// Linear, and not negative.
    inequalities: Vec<Polynomial>,
    /// The variables whose own inequalities are among them.
    described: BTreeSet<VariableId>,
}

impl Problem<'_> {
    fn solve(mut self, mut pending: Facts, cases: usize) -> Bound {
        loop {
            let linear: Vec<_> = pending.drain(..).filter_map(|fact| self.linear(&fact)).collect();
            self.inequalities.extend(linear);
            let next = self
                .inequalities
                .iter()
                .flat_map(Polynomial::variables)
                .find(|id| !self.described.contains(id));
            let Some(id) = next else { return eliminate(self.inequalities) };
            self.described.insert(id);
            let own = Polynomial::variable(id);
            let within = |high: Polynomial| vec![own.clone(), high - own.clone()];
            let below = |limit: i128| within(Polynomial::constant(limit - 1));
            pending = match self.indexing.variables.get(id) {
                Some(Variable::Thread(axis)) => below(self.launch.block[*axis]),
                Some(Variable::Block(axis)) => below(self.launch.grid[*axis]),
                Some(Variable::Loaded(buffer)) => self.launch.argument(*buffer).map_or(Vec::new(), below),
                Some(Variable::Iteration) => vec![own],
                Some(Variable::AtMost(limit)) => within(limit.clone()),
                Some(Variable::Quotient(of, by)) if self.number(by) > Some(0) => {
                    let remainder = of.clone() - own * by.clone();
                    vec![by.clone() + -1 - remainder.clone(), remainder]
                }
                Some(Variable::Remainder(of, by)) if self.number(by) > Some(0) => {
                    // Its quotient is the kernel's, if that has one.
                    let same = Variable::Quotient(of.clone(), by.clone());
                    let quotient = self.indexing.variables.iter().position(|other| *other == same);
                    let quotient =
                        Polynomial::variable(quotient.unwrap_or(self.indexing.variables.len() + id));
                    let gap = of.clone() - quotient * by.clone() - own.clone();
                    [within(by.clone() + -1), vec![-gap.clone(), gap]].concat()
                }
                Some(Variable::Choice(alternatives)) if alternatives.len() <= cases => {
                    let bounds = alternatives.iter().map(|(value, facts)| {
                        let gap = value.clone() - own.clone();
                        self.clone()
                            .solve([&facts[..], &[-gap.clone(), gap]].concat(), cases / alternatives.len())
                    });
                    return bounds.max().unwrap_or(Bound::Unreached);
                }
                _ => Vec::new(),
            };
        }
    }

    fn number(&self, polynomial: &Polynomial) -> Option<i128> {
        self.linear(polynomial)?.as_constant()
    }

    /// With the launch's numbers put in. `None` if two things that vary are multiplied.
    fn linear(&self, polynomial: &Polynomial) -> Option<Polynomial> {
        let value = |id: VariableId| match self.indexing.variables.get(id)? {
            Variable::Argument(index) => self.launch.argument(*index),
            Variable::BlockSize(axis) => Some(self.launch.block[*axis]),
            Variable::GridSize(axis) => Some(self.launch.grid[*axis]),
            Variable::Quotient(of, by) => self.number(of)?.checked_div(self.number(by)?),
            Variable::Remainder(of, by) => self.number(of)?.checked_rem(self.number(by)?),
            _ => None,
        };
        let terms = polynomial.terms().map(|(factors, coefficient)| {
            let varying: Vec<_> = factors.iter().copied().filter(|&id| value(id).is_none()).collect();
            let product =
                factors.iter().filter_map(|&id| value(id)).try_fold(coefficient, i128::checked_mul)?;
            (varying.len() <= 1).then_some((varying, product))
        });
        terms.collect()
    }
}

fn eliminate(mut inequalities: Vec<Polynomial>) -> Bound {
    loop {
        inequalities = tightest(inequalities);
        if inequalities.iter().any(|inequality| inequality.as_constant().is_some_and(|value| value < 0)) {
            return Bound::Unreached;
        }
        let count = |id: VariableId, sign: i128| {
            inequalities.iter().filter(|each| each.coefficient(&[id]).signum() == sign).count()
        };
        // A variable whose coefficients are all 1 goes without loss, so those come first.
        let is_exact = |id: VariableId| {
            [1, -1].iter().any(|sign| inequalities.iter().all(|each| each.coefficient(&[id]) * sign <= 1))
        };
        let others: BTreeSet<_> =
            inequalities.iter().flat_map(Polynomial::variables).filter(|&id| id != GOAL).collect();
        let Some(id) = others.into_iter().min_by_key(|&id| (!is_exact(id), count(id, 1) * count(id, -1)))
        else {
            let upper = inequalities.iter().filter(|each| each.coefficient(&[GOAL]) == -1);
            return upper.map(|each| Bound::AtMost(each.coefficient(&[]))).min().unwrap_or(Bound::Unbounded);
        };
        let (with, mut rest): (Vec<_>, Vec<_>) =
            inequalities.into_iter().partition(|each| each.coefficient(&[id]) != 0);
        for lower in with.iter().filter(|each| each.coefficient(&[id]) > 0) {
            for upper in with.iter().filter(|each| each.coefficient(&[id]) < 0) {
                let (up, down) = (lower.coefficient(&[id]), -upper.coefficient(&[id]));
                let common = gcd(up, down);
                let parts = [lower.clone() * (down / common), upper.clone() * (up / common)];
                if parts.iter().flat_map(Polynomial::terms).all(|(_, by)| by.unsigned_abs() < 1 << 120) {
                    rest.extend(parts.into_iter().reduce(|left, right| left + right));
                }
            }
        }
        inequalities = rest;
    }
}

/// Divides each by its coefficients' common factor, and keeps the strongest of those that then differ only in their constant.
fn tightest(inequalities: Vec<Polynomial>) -> Vec<Polynomial> {
    let mut kept: Vec<(Polynomial, i128)> = Vec::new();
    for inequality in inequalities {
        let varying = inequality.filter(|factors| !factors.is_empty());
        let common = varying.terms().fold(0, |common, (_, by)| gcd(common, by.abs())).max(1);
        let varying: Polynomial =
            varying.terms().map(|(factors, by)| (factors.into(), by / common)).collect();
        let (constant, has_room) =
            (inequality.coefficient(&[]).div_euclid(common), kept.len() < MAX_INEQUALITIES);
        match kept.iter_mut().find(|(known, _)| *known == varying) {
            Some((_, known)) => *known = constant.min(*known),
            None => kept.extend(has_room.then_some((varying, constant))),
        }
    }
    kept.into_iter().map(|(varying, constant)| varying + constant).collect()
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
