//! The configurations that a device can run. Points are tested one by one, and never listed.

use crate::error::{Error, Result};
use crate::expression::{Expression, Scope};
use crate::spec::Step;
use crate::strategy::{Dimension, Domain, Level, Point};
use crate::variant::Instance;
use ktune_model::Params;
use serde_json::Value;
use std::{str::FromStr, sync::Arc};

/// Part `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, count: 1 };
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let parts =
            text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(number, count)| Shard { number, count });
        shard.filter(|shard| (1..=shard.count).contains(&shard.number)).ok_or("write K/N, with K from 1 to N")
    }
}

enum Rule<'a> {
    Constraint(&'a Expression),
    WorkGroupFits(&'a Step),
}

pub struct Space<'a> {
    instance: &'a Instance<'a>,
    dimensions: Vec<Dimension>,
    /// Each with the number of leading dimensions that it needs.
    rules: Vec<(usize, Rule<'a>)>,
    shard: Shard,
}

impl<'a> Space<'a> {
    /// Fails if the reference configuration is not in the space.
    pub fn new(instance: &'a Instance<'a>, shard: Shard) -> Result<Self> {
        let spec = &instance.project.spec;
        let depth = |expression: &Expression| {
            spec.params
                .iter()
                .rposition(|param| expression.names.contains(&param.name))
                .map_or(0, |last| last + 1)
        };
        let constraints = spec.constraints.iter().map(|rule| (depth(rule), Rule::Constraint(rule)));
        let derived = instance.project.derivation.iter().flat_map(|derivation| &derivation.steps);
        let steps = spec.steps.iter().chain(derived).map(|step| {
            (step.local.iter().chain(&step.when).map(depth).max().unwrap_or(0), Rule::WorkGroupFits(step))
        });
        let dimensions = spec.params.iter().map(|param| Dimension {
            name: param.name.clone(),
            values: param.values.iter().map(level).collect(),
        });
        let space = Self {
            instance,
            dimensions: dimensions.collect(),
            rules: constraints.chain(steps).collect(),
            shard,
        };
        let scope = instance.scope(&space.reference());
        // The reference may never reach a misspelt field, and the points that do would be left out.
        spec.constraints.iter().try_for_each(|constraint| constraint.check_device_fields(&scope))?;
        for (_, rule) in &space.rules {
            if !space.holds(rule, &scope)? {
                return Err(space.refusal(rule));
            }
        }
        Ok(space)
    }

    /// Every parameter's first value.
    pub fn reference(&self) -> Point {
        vec![0; self.dimensions.len()]
    }

    /// The number of points before constraints, limits and shards.
    pub fn upper_bound(&self) -> u64 {
        self.dimensions.iter().fold(1, |count, dimension| count.saturating_mul(dimension.values.len() as u64))
    }

    /// `None` unless `params` gives each of this space's parameters one of its values.
    pub fn point_of(&self, params: &Params) -> Option<Point> {
        let ours = &self.instance.project.spec.params;
        let indices = ours
            .iter()
            .map(|param| param.values.iter().position(|value| Some(value) == params.get(&param.name)));
        indices.collect::<Option<_>>()
    }

    /// Whether a point is valid, whichever shard owns it.
    pub fn allows(&self, point: &[usize]) -> bool {
        let scope = self.instance.scope(point);
        self.rules.iter().all(|(_, rule)| self.holds(rule, &scope).unwrap_or(false))
    }

    /// Each run of `count` points is dealt out to all shards, from a start that varies by run so that
    /// no shard is tied to one value of the last parameter.
    pub fn owns(&self, point: &[usize]) -> bool {
        let place = |index: u128, (&value, dimension): (&usize, &Dimension)| {
            index.wrapping_mul(dimension.values.len() as u128).wrapping_add(value as u128)
        };
        let (index, count) =
            (point.iter().zip(&self.dimensions).fold(0, place), u128::from(self.shard.count));
        let start = ((index / count) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        (index % count + u128::from(start)) % count + 1 == self.shard.number.into()
    }

    fn holds(&self, rule: &Rule, scope: &Arc<Scope>) -> Result<bool> {
        let step = match rule {
            Rule::Constraint(constraint) => return constraint.is_true(scope),
            Rule::WorkGroupFits(step) => step,
        };
        if !step.when.as_ref().map_or(Ok(true), |when| when.is_true(scope))? {
            return Ok(true);
        }
        let target = &self.instance.target;
        let mut items = 1u64;
        for (axis, limit) in step.local.iter().zip(target.max_work_item_sizes) {
            // A size that cannot be evaluated is a failed trial, with its reason, and not a silent gap.
            let size = axis.count(scope, 1).unwrap_or(1);
            items = if size > limit { u64::MAX } else { items.saturating_mul(size) };
        }
        Ok(items <= target.max_work_group_size)
    }

    fn refusal(&self, rule: &Rule) -> Error {
        let target = &self.instance.target;
        let error = match rule {
            Rule::Constraint(rule) => rule.place.error(format!("the reference configuration breaks `{}`", rule.text)),
            Rule::WorkGroupFits(step) => step.place.place.error(format!(
                "the reference configuration's work-group is too large for this device, which allows {} items and {:?}",
                target.max_work_group_size, target.max_work_item_sizes
            )),
        };
        error.help(
            "the first value of each parameter is the reference; put values first that are valid together",
        )
    }
}

impl Domain for Space<'_> {
    fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    fn is_valid(&self, point: &[usize]) -> bool {
        self.owns(point) && self.allows(point)
    }

    fn allows_prefix(&self, prefix: &[usize]) -> bool {
        let mut rules = self.rules.iter().filter(|(depth, _)| *depth == prefix.len()).peekable();
        let Some(scope) = rules.peek().map(|_| self.instance.scope(prefix)) else { return true };
        rules.all(|(_, rule)| self.holds(rule, &scope).unwrap_or(false))
    }
}

fn level(value: &Value) -> Level {
    match value {
        Value::Bool(flag) => Level::Bool(*flag),
        Value::String(text) => Level::Text(text.clone()),
        number => Level::Number(number.as_f64().unwrap_or_default()),
    }
}
