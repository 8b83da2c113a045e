//! Excuses a variant that differs from a reference whose rounding errors have added up.
//!
//! A plain sum of four million floats is off by 0.2%, so a variant with eight partial sums fails the check by being more
//! accurate. Smaller sizes decide: the two must agree there, and must part gradually as the size grows. A fault that only
//! large sizes meet, such as an index that overflows, sets in at once instead.

use super::{Findings, Prober, Result};
use crate::worker::protocol::{Failure, Stop};
use ktune_core::data::{Deviation, Scalar, Tolerance};
use ktune_core::spec::Role;

/// At the last size that passes, the error must already be this share of the tolerance.
const LEAST_ONSET: f64 = 1.0 / 64.0;
/// From there on it may grow by this factor, times the square of the problem's growth.
const GROWTH_SLACK: f64 = 8.0;
/// Beyond this relative error it matters which of the two is right. A sum that absorbs its terms is the smaller.
const LARGE: f64 = 0.01;
/// Drift moves most values, so their mean error is at least this share of the worst. A poor approximation has outliers.
const LEAST_SPREAD: f64 = 1.0 / 16.0;
const HELP: &str = "if that is rounding, set `rtol`, or give the right output with `expect`";

impl Prober<'_, '_> {
    /// `failure` is that of the timed problem, and is given back unless it is drift.
    pub(super) fn excuse_drift(&mut self, mut failure: Failure) -> Result<()> {
        let Some(deviation) = failure.deviation.filter(|deviation| deviation.excess.is_finite()) else {
            return Err(Stop::Failed(failure));
        };
        let known = self.known().drifts.get(self.subject.code).copied();
        if known.is_some_and(|known| deviation.relative <= 2.0 * known) {
            return Ok(());
        }
        if known.is_none() && self.could_be_drift(deviation) && self.sets_in_gradually(deviation)? {
            self.known().drifts.insert(self.subject.code.into(), deviation.relative);
            return Ok(());
        }
        if deviation.relative < 10.0 * LARGE {
            failure.reason += &format!("; {HELP}");
        }
        Err(Stop::Failed(failure))
    }

    /// A tolerance that the spec sets is kept to, and a derived variant rounds as the original does.
    fn could_be_drift(&self, deviation: Deviation) -> bool {
        let buffers = || self.session.instance.buffers().iter().flatten();
        let is_default = buffers()
            .filter(|buffer| buffer.role == Role::Output)
            .all(|buffer| buffer.tolerance == Tolerance::default());
        let rounding = |scalar: Scalar| match scalar {
            Scalar::Double => f64::EPSILON,
            Scalar::Float => f32::EPSILON.into(),
            Scalar::Half | Scalar::BFloat16 => 1.0 / 256.0,
            _ => 0.0,
        };
        let scalars = buffers().flat_map(|buffer| &buffer.element.fields);
        let worst = scalars.map(|field| rounding(field.1)).fold(0.0, f64::max) * self.tuned_volume() as f64;
        is_default
            && self.has_standard()
            && !self.is_derived()
            && deviation.relative <= worst
            && deviation.mean_excess >= LEAST_SPREAD * deviation.excess
            && (deviation.relative < LARGE || deviation.is_larger)
    }

    fn sets_in_gradually(&mut self, timed: Deviation) -> Result<bool> {
        // The largest error so far, and the volume of the latest size.
        let (mut before, mut has_agreed) = (None::<(f64, usize)>, false);
        let follows = |before: Option<(f64, usize)>, excess: f64, volume: usize| {
            before.is_some_and(|(earlier, smaller)| {
                let growth = (volume as f64 / smaller.max(1) as f64).max(2.0);
                earlier >= LEAST_ONSET && excess <= earlier * GROWTH_SLACK * growth * growth
            })
        };
        for size in self.session.instance.smaller_sizes() {
            let Some(outcome) = self.run_at(&size)? else { continue };
            let excess = outcome.deviation.excess;
            match outcome.failure {
                // An error that is there from the start has not added up.
                None if !has_agreed && GROWTH_SLACK * outcome.deviation.mean_excess > timed.mean_excess => {
                    return Ok(false);
                }
                None => has_agreed = true,
                // The size is too small for its tiles.
                Some(_) if !has_agreed => continue,
                Some(_) if !follows(before, excess, outcome.volume) => return Ok(false),
                Some(_) => {}
            }
            before = Some((before.map_or(excess, |(earlier, _)| earlier.max(excess)), outcome.volume));
        }
        Ok(follows(before, timed.excess, self.tuned_volume()))
    }
}

impl Findings {
    pub fn drift_warning(&self) -> Option<String> {
        let percent = 100.0 * self.known().drifts.values().copied().reduce(f64::max)?;
        Some(format!(
            "some variants differ from the reference by up to {percent:.2}%, and passed because they agree at smaller \
             sizes, so that rounding errors must have added up; to decide for yourself, set `rtol`, or give the right \
             output with `expect`"
        ))
    }
}
