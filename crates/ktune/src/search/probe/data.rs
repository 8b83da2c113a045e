//! Checks a variant on other data, in the buffers whose fill the spec left to ktune, and in a captured launch's floats.

use super::sizes::Range;
use super::{Probe, Prober, Result};
use crate::worker::protocol::Stop;
use kport_translate::indexing::Indexing;
use ktune_core::Project;
use ktune_core::data::{Expected, Fill, Number, Scalar, Tolerance};
use ktune_core::spec::Role;
use ktune_core::variant::{Buffer, Plan};
use ktune_model::Size;
use std::cell::Cell;
use std::time::Duration;

/// A kernel with this many times more input than output is a reduction, whose result can hide a missing element.
const REDUCTION: usize = 16;
/// If the reference does not take new data in all buffers at once, so many are tried one at a time.
const MAX_TRIED_ALONE: usize = 4;

/// A captured launch gets other data only if its reference took less than this, since all kernels share one budget.
const QUICK_CAPTURE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pattern {
    BothSigns,
    Negative,
    LargeEnds(i8),
}

/// The kinds of data whose sign cannot send the reference outside an array.
#[derive(Clone, Copy)]
pub struct MayBeNegative {
    reals: bool,
    integers: bool,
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
    pub fn apply(&self, plan: &mut Plan, project: &Project) {
        for (index, _) in &self.buffers {
            let Some(buffer) = &mut plan.buffers[*index] else { continue };
            if let Some(layout) = project.options.captured_reals.get(&buffer.name) {
                buffer.element = layout.clone();
                buffer.tolerance = Tolerance { rtol: Some(0.0), atol: Some(0.0), covers_integers: true };
            }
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

    /// Gives the reference's output the tolerance that suits this data.
    pub fn loosen(&self, expected: Expected) -> Expected {
        if matches!(self.pattern, Pattern::LargeEnds(_)) { expected.coarse() } else { expected.forgiving() }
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
        let outputs =
            self.session.instance.buffers().iter().flatten().filter(|buffer| buffer.role == Role::Output);
        let is_reduction =
            outputs.map(Buffer::values).any(|values| REDUCTION * values <= self.tuned_volume());
        let is_captured = !self.session.instance.project.options.captured_reals.is_empty();
        if !is_reduction || self.is_derived() || is_captured || buffers.is_empty() {
            return Ok(());
        }
        for pattern in [Pattern::LargeEnds(1), Pattern::LargeEnds(-1)] {
            // Only the tuned size can convict. It is slow to fill, so a small one that raises no doubt spares it.
            let refill = Some(Refill { pattern, buffers: buffers.clone(), seed: 0 });
            let is_cleared = size.is_some()
                && range.failure.is_none()
                && self
                    .run(&Probe { size: size.clone(), refill })?
                    .is_none_or(|outcome| outcome.failure.is_none());
            if !is_cleared {
                self.check_pattern(pattern, &buffers, &None)?;
            }
        }
        Ok(())
    }

    /// The buffers that may hold negative values. Those that index or count may not.
    fn free_buffers(&mut self) -> Vec<(usize, String)> {
        let instance = self.session.instance;
        let buffers = instance.buffers().iter().enumerate();
        let buffers = buffers.filter_map(|(index, buffer)| Some((index, buffer.as_ref()?)));
        let free = buffers.filter(|(_, buffer)| {
            let all = |test: fn(Scalar) -> bool| buffer.element.fields.iter().all(|field| test(field.1));
            match instance.project.options.captured_reals.get(&buffer.name) {
                Some(layout) => {
                    self.baseline.took < QUICK_CAPTURE
                        && buffer.bytes.is_multiple_of(layout.bytes)
                        && self.may_be_negative().reals
                }
                None if buffer.fill != Fill::Random => false,
                None if all(Scalar::is_real) => self.may_be_negative().reals,
                None => all(|scalar| matches!(scalar, Scalar::Signed(_))) && self.may_be_negative().integers,
            }
        });
        free.map(|(index, buffer)| (index, buffer.name.clone())).collect()
    }

    /// A negative index into local memory would do harm that no guard shows, so the source is asked.
    fn may_be_negative(&mut self) -> MayBeNegative {
        let (instance, known) = (self.session.instance, self.known().may_be_negative);
        let ask = || {
            let reals = Cell::new(true);
            let integers = Cell::new(true);
            let is_read = instance.all_reference_kernels(|request| {
                let found = crate::translate::indexing(request);
                reals.set(reals.get() && !found.as_ref().is_some_and(Indexing::indexes_arrays_by_reals));
                integers.set(integers.get() && found.is_some_and(|found| !found.follows_data()));
                true
            });
            MayBeNegative { reals: reals.get(), integers: is_read && integers.get() }
        };
        let found = known.unwrap_or_else(|| self.off_the_device(ask));
        *self.known().may_be_negative.insert(found)
    }

    fn check_pattern(
        &mut self,
        pattern: Pattern,
        buffers: &[(usize, String)],
        size: &Option<Size>,
    ) -> Result<()> {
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
                    if !matches!(pattern, Pattern::LargeEnds(1)) {
                        first.reason += "; if the kernel never gets such data, say so with `fill = [0, 1]`";
                    }
                    return Err(Stop::Failed(first.clone()));
                }
                _ => {}
            }
        }
        Ok(true)
    }
}
