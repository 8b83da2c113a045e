//! Checks a variant on other data, in the buffers whose fill the spec left to ktune.

use super::sizes::Range;
use super::{Probe, Prober, Result};
use crate::worker::protocol::Stop;
use ktune_core::data::{Fill, Number, Scalar};
use ktune_core::spec::Role;
use ktune_core::variant::{Buffer, Plan};
use ktune_db::Size;

/// A kernel with this many times more input than output is a reduction, whose result can hide a missing element.
const REDUCTION: usize = 16;
/// If the reference does not take new data in all buffers at once, so many are tried one at a time.
const MAX_TRIED_ALONE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pattern {
    BothSigns,
    Negative,
    LargeEnds(i8),
}

/// Other contents for some buffers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Refill {
    pattern: Pattern,
    /// The spec's arguments, each with its name.
    buffers: Vec<(usize, String)>,
    seed: u64,
}

impl Refill {
    pub fn apply(&self, plan: &mut Plan) {
        for (index, _) in &self.buffers {
            let Some(buffer) = &mut plan.buffers[*index] else { continue };
            let is_real = buffer.element.fields.iter().all(|(_, scalar)| scalar.is_real());
            let most = if is_real { 1 } else { 128 };
            buffer.seed = self.seed;
            buffer.fill = match self.pattern {
                Pattern::BothSigns => Fill::Between(Number::Integer(-most), Number::Integer(most)),
                Pattern::Negative => Fill::Between(Number::Integer(-most), Number::Integer(0)),
                Pattern::LargeEnds(sign) => Fill::LargeEnds(sign),
            };
        }
    }

    pub fn describe(&self) -> String {
        let names: Vec<_> = self.buffers.iter().map(|(_, name)| format!("`{name}`")).collect();
        let values = match self.pattern {
            Pattern::BothSigns => "values of both signs in",
            Pattern::Negative => "negative values in",
            Pattern::LargeEnds(_) => "the largest values at the ends of",
        };
        format!("with {values} {}", names.join(" and "))
    }
}

impl Prober<'_, '_> {
    pub(super) fn check_other_data(&mut self, range: &Range) -> Result<()> {
        let buffers = self.free_buffers();
        // At another size a derived variant takes another path.
        let size = range.most.clone().filter(|_| !self.is_derived());
        for pattern in [Pattern::BothSigns, Pattern::Negative] {
            self.check_pattern(pattern, &buffers, &size)?;
        }
        let outputs = self.session.instance.buffers().iter().flatten().filter(|buffer| buffer.role == Role::Output);
        let is_reduction = outputs.map(Buffer::values).any(|values| REDUCTION * values <= self.tuned_volume());
        // Smaller sizes have left it open whether every element counts.
        if is_reduction && !self.is_derived() && (range.failure.is_some() || range.most.is_none() || !range.rounds) {
            for sign in [1, -1] {
                self.check_pattern(Pattern::LargeEnds(sign), &buffers, &None)?;
            }
        }
        Ok(())
    }

    /// The buffers with the default fill that may hold negative values. Integers that index or count may not.
    fn free_buffers(&mut self) -> Vec<(usize, String)> {
        let instance = self.session.instance;
        let buffers = instance.buffers().iter().enumerate();
        let buffers = buffers.filter_map(|(index, buffer)| Some((index, buffer.as_ref()?)));
        let free = buffers.filter(|(index, buffer)| {
            let all = |test: fn(Scalar) -> bool| buffer.element.fields.iter().all(|field| test(field.1));
            buffer.fill == Fill::Random
                && (all(Scalar::is_real)
                    || all(|scalar| matches!(scalar, Scalar::Signed(_))) && self.holds_plain_data(*index))
        });
        free.map(|(index, buffer)| (index, buffer.name.clone())).collect()
    }

    fn holds_plain_data(&mut self, _index: usize) -> bool {
        false
    }

    fn check_pattern(&mut self, pattern: Pattern, buffers: &[(usize, String)], size: &Option<Size>) -> Result<()> {
        if !buffers.is_empty() && !self.passes(pattern, buffers, size)? && buffers.len() > 1 {
            for alone in buffers.chunks(1).take(MAX_TRIED_ALONE) {
                self.passes(pattern, alone, size)?;
            }
        }
        Ok(())
    }

    /// `false` if the reference does not take the data. A variant must fail on two draws of it, since a sum that happens
    /// to cancel can put a right one past any tolerance.
    fn passes(&mut self, pattern: Pattern, buffers: &[(usize, String)], size: &Option<Size>) -> Result<bool> {
        let mut failures = Vec::new();
        for seed in 0..3 {
            let refill = Some(Refill { pattern, buffers: buffers.into(), seed });
            let Some(outcome) = self.run(&Probe { size: size.clone(), refill })? else { return Ok(seed > 0) };
            failures.extend(outcome.failure);
            match &mut failures[..] {
                [] => break,
                [first, _] => {
                    first.reason += "; if the kernel never gets such data, say so with `fill = [0, 1]`";
                    return Err(Stop::Failed(first.clone()));
                }
                _ => {}
            }
        }
        Ok(true)
    }
}
