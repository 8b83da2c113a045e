//! Which points a search tries, and how many.

use super::{Settings, store::Store};
use crate::{templates, text};
use anyhow::Result;
use ktune_core::derived::choices;
use ktune_core::strategy::{Domain, Kind, Point, Prior, Strategy};
use ktune_core::{Instance, Space};
use ktune_model::{DeviceKind, Trial};
use std::collections::{HashSet, VecDeque};

/// With no strategy and no budget, a space up to this size is searched whole.
const SMALL_SPACE: usize = 2048;
/// The budget for a larger one.
const DEFAULT_BUDGET: usize = 512;
/// The budget for derived parameters, which start from good guesses.
const DERIVED_BUDGET: usize = 64;

/// The points to try: the reference, those asked for, an earlier run's, shipped winners, then the strategy's.
pub struct Feed<'a> {
    pub space: &'a Space<'a>,
    strategy: Box<dyn Strategy + 'a>,
    pub is_adaptive: bool,
    /// The parameters are derived, and the first points are good guesses.
    pub has_guesses: bool,
    queue: VecDeque<Point>,
    /// How many of an earlier run's points have yet to come back.
    pub resuming: usize,
    issued: HashSet<Point>,
    budget: usize,
    /// How many will be tried, if that is known.
    pub expected: Option<usize>,
}

impl<'a> Feed<'a> {
    pub fn new(
        space: &'a Space,
        instance: &Instance,
        settings: &Settings,
        store: &Store,
        earlier: &[Trial],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let count = count_if_small(space);
        let has_budget = settings.max_variants.is_some() || settings.max_time.is_some();
        let mut budget = settings.max_variants.unwrap_or(usize::MAX);
        let kind = match (settings.strategy, has_budget, count) {
            (Some(kind), ..) => kind,
            (None, false, _)
                if instance.project.is_derived() && count.is_none_or(|count| count > DERIVED_BUDGET) =>
            {
                budget = DERIVED_BUDGET;
                warnings.push(format!(
                    "the parameters are derived, so the search was limited to {budget} variants; see --budget"
                ));
                Kind::default()
            }
            (None, false, Some(_)) => Kind::Exhaustive,
            (None, true, _) => Kind::default(),
            (None, false, None) => {
                budget = DEFAULT_BUDGET;
                warnings.push(format!(
                    "the space is large, so the search was limited to {budget} variants; see --budget"
                ));
                Kind::default()
            }
        };
        let device = store.device();
        if instance.project.rounds_by_width()
            && device.kind == DeviceKind::Cpu
            && device.platform.contains("Intel")
        {
            warnings.push(choices::SAME_WIDTH_WARNING.into());
        }
        let is_adaptive = !matches!(kind, Kind::Exhaustive | Kind::Random);
        let mut queue = VecDeque::from([space.reference()]);
        for point in &settings.openings {
            if space.allows(point) {
                queue.extend(space.owns(point).then(|| point.clone()));
            } else {
                let params = text::params(&instance.params(point));
                warnings
                    .push(format!("{params} was not tried: it breaks a constraint or this device's limits"));
            }
        }
        let usual = choices::openings(&instance.project.spec.params, store.device());
        let has_guesses = !usual.is_empty();
        queue.extend(usual.into_iter().filter(|point| space.is_valid(point)));
        let mut priors = Vec::new();
        if is_adaptive {
            // Its path depends on times and on the order of results, so it would not retrace its steps.
            let points = earlier.iter().filter_map(|trial| space.point_of(&trial.params));
            queue.extend(points.filter(|point| space.is_valid(point)));
            priors = store.priors(space)?;
            let names: Vec<_> = space.dimensions().iter().map(|dimension| dimension.name.as_str()).collect();
            for search in templates::measured(&instance.problem.kernel, &names, store.device()) {
                let results = search.results.iter();
                let results =
                    results.filter_map(|(params, time_ms)| Some((space.point_of(params)?, Some(*time_ms))));
                let prior = Prior { results: results.collect() };
                if search.is_of_kind(store.device().kind) {
                    let mut points = prior.results.iter().map(|(point, _)| point);
                    queue.extend(points.find(|point| space.is_valid(point)).cloned());
                }
                priors.push(prior);
            }
        }
        let expected = count.map(|count| count.min(budget)).or((budget < usize::MAX).then_some(budget));
        let strategy = kind.start(space, settings.seed, &priors);
        Ok(Self {
            space,
            strategy,
            is_adaptive,
            has_guesses,
            queue,
            resuming: 0,
            issued: HashSet::new(),
            budget,
            expected,
        })
    }

    /// May give fewer than `room`, or none, without being done.
    pub fn take(&mut self, room: usize) -> Vec<Point> {
        let mut points = Vec::new();
        while points.len() < room.min(self.budget)
            && let Some(point) = self.queue.pop_front()
        {
            if self.issued.insert(point.clone()) {
                self.resuming += usize::from(self.issued.len() > 1);
                points.push(point);
            }
        }
        if points.is_empty() && self.resuming == 0 && room.min(self.budget) > 0 {
            points = self.strategy.ask(room.min(self.budget));
            points.retain(|point| self.issued.insert(point.clone()));
        }
        self.budget -= points.iter().filter(|point| self.space.owns(point)).count();
        points
    }

    pub fn tell(&mut self, point: &[usize], trial: &Trial) {
        self.resuming -= usize::from(self.resuming > 0 && !trial.is_reference);
        if self.space.owns(point) {
            self.strategy.tell(point, trial.time_ms);
        }
    }

    pub fn is_done(&self) -> bool {
        self.budget == 0 || self.queue.is_empty() && self.strategy.is_exhausted()
    }
}

/// The number of valid points, if they are few and quick to find.
fn count_if_small(space: &Space) -> Option<usize> {
    if space.upper_bound() > 1 << 20 {
        return None;
    }
    let (mut walk, mut count) = (Kind::Exhaustive.start(space, 0, &[]), 0);
    while !walk.is_exhausted() && count <= SMALL_SPACE {
        count += walk.ask(SMALL_SPACE + 1).len();
    }
    (count <= SMALL_SPACE).then_some(count)
}
