//! Checks a variant at smaller sizes.
//!
//! A failure there has one of two causes, and they are told apart by how the error changes as the size grows:
//!
//! - The variant is wrong at the tuned size too, by less than the tolerance. If it drops three terms of a sum, its error
//!   is 800 times the tolerance at n = 35, 20 times at 1699 and 1.5 times at 18083. The error *fades*, and the variant
//!   is wrong.
//! - The variant needs something of the size, such as a whole tile of 256. It is far off at 32, 64 and 128, and right
//!   from 256 on. The error *vanishes*, and the variant is right; if it wins, programs use it only at sizes that it serves.

use super::{Outcome, Probe, Prober, Result};
use crate::worker::protocol::{Failure, Stop};
use ktune_core::variant::{Buffer, Groups};
use ktune_model::{Size, Status};

/// While a variant passes, sizes are tried until a buffer has this many values.
const ENOUGH_VALUES: usize = 1024;
/// And each has this many times the values of the one before.
const STRIDE: usize = 6;
/// How much faster than the problem grows an error may shrink, and still have faded.
const FADING_SLACK: f64 = 4.0;
/// An error of this share of the value has not faded, whatever the tolerance.
const GROSS: f64 = 0.2;
/// In the arithmetic that the library evaluates, a power of two is a size that divides 2^40.
const POWER_OF_TWO: &str = "1099511627776 % ";

/// Where a variant passed.
#[derive(Clone, Default)]
pub struct Range {
    /// The size from which it passed all that were tried. `None` if that is the tuned one.
    pub least: Option<Size>,
    /// The largest of those, short of the tuned one.
    pub most: Option<Size>,
    /// Its last failure below them.
    pub failure: Option<Failure>,
}

/// What other sizes must meet for a winner to be right.
#[derive(Default)]
pub struct ValidSizes {
    pub conditions: Vec<String>,
    pub warning: Option<String>,
    /// Whether the kernel that the variants were derived from handles work-groups that are not full.
    pub original_takes_any: bool,
}

impl Prober<'_, '_> {
    pub(super) fn run_at(&mut self, size: &Size) -> Result<Option<Outcome>> {
        self.run(&Probe { size: Some(size.clone()), refill: None })
    }

    pub(super) fn tuned_volume(&self) -> usize {
        self.session.instance.buffers().iter().flatten().map(Buffer::values).max().unwrap_or(0)
    }

    pub(super) fn check_smaller_sizes(&mut self) -> Result<Range> {
        let (mut range, mut failed) = (Range::default(), Vec::<Outcome>::new());
        let span =
            |size: &Size| size.values().fold(1usize, |span, &n| span.saturating_mul(n.max(1) as usize));
        for size in self.session.instance.smaller_sizes() {
            if range.most.as_ref().is_some_and(|most| span(&size) / STRIDE < span(most)) {
                continue;
            }
            let Some(outcome) = self.run_at(&size)? else { continue };
            match &outcome.failure {
                // The translator promises the original's results at every size.
                Some(failure) if self.is_derived() => return Err(Stop::Failed(failure.clone())),
                Some(failure) => {
                    range = Range { failure: Some(failure.clone()), ..Range::default() };
                    if failure.status == Status::Timeout {
                        return Ok(range);
                    }
                    failed.push(outcome);
                }
                None => {
                    refuse_if_faded(&std::mem::take(&mut failed), outcome.volume)?;
                    range.least.get_or_insert_with(|| size.clone());
                    range.most = Some(size);
                    if outcome.volume >= ENOUGH_VALUES {
                        return Ok(range);
                    }
                }
            }
        }
        refuse_if_faded(&failed, self.tuned_volume()).map(|()| range)
    }

    /// Tries sizes that are more awkward than the tuned one, as far as a program could ask for them.
    pub(super) fn valid_sizes(&mut self, Range { least, mut failure, .. }: Range) -> Result<ValidSizes> {
        let (tuned, mut conditions) = (self.session.instance.free_sizes(), Vec::new());
        for (name, &n) in &tuned {
            match &least {
                None if failure.is_some() => conditions.push(format!("{name} == {n}")),
                Some(least) if least[name] < n && !self.is_derived() => {
                    match self.awkward_condition(least, name, n)? {
                        Some((condition, awkward)) => {
                            conditions.push(condition);
                            failure.get_or_insert(awkward);
                        }
                        None if failure.is_some() && conditions.is_empty() => {
                            conditions.push(format!("{name} >= {}", least[name]))
                        }
                        None => {}
                    }
                }
                _ => {}
            }
        }
        let warning = failure.filter(|_| !conditions.is_empty()).map(|Failure { reason, .. }| {
            let conditions = in_words(&conditions);
            format!("the winner is right at the tuned size, but programs will use it only where {conditions}: {reason}")
        });
        Ok(ValidSizes { conditions, warning, ..ValidSizes::default() })
    }

    pub(super) fn original_takes_any_size(&mut self) -> Result<bool> {
        let instance = self.session.instance;
        if !instance.project.is_derived() || !self.session.trusts_first_configuration() {
            return Ok(false);
        }
        let Some(mut size) = instance.smaller_sizes().into_iter().next() else { return Ok(false) };
        // A prime that is larger than the usual tiles.
        size.values_mut().filter(|n| **n >= 16).for_each(|n| *n = 67);
        let original = vec![0; self.subject.point.len()];
        let resized = self.off_the_device(|| instance.resized(&size, &original, Groups::MayBePartial));
        let probe = Probe { size: Some(size), refill: None };
        resized.map_or(Ok(false), |resized| Ok(self.standard(&probe, Some(&resized))?.is_some()))
    }

    /// What one size must have in common with the tuned `n`, and the failure that shows it. The variant passed at `base`.
    fn awkward_condition(&mut self, base: &Size, name: &str, n: i64) -> Result<Option<(String, Failure)>> {
        let small = base[name];
        let odd = (1..=small).step_by(2).filter(|odd| small % odd == 0 && n % odd == 0).last().unwrap_or(1);
        let multiples = |factor: i64| {
            (0..40)
                .map(move |power| factor << power)
                .take_while(|&step| step <= small && (n - small) % step == 0)
        };
        let mut first_failure = None;
        // Most tiles are powers of two.
        for modulus in multiples(1).chain(multiples(odd).filter(|_| odd > 1)) {
            // It has the remainder of `n` by this modulus and not by the next, and is no power of two.
            let awkward = small + if modulus == small { 2 * modulus } else { modulus };
            match self.run_with(base, name, awkward)?.map(|outcome| outcome.failure) {
                Some(None) => {
                    return Ok(first_failure
                        .map(|failure| (format!("{name} % {modulus} == {}", n % modulus), failure)));
                }
                failure => first_failure = first_failure.or(failure.flatten()),
            }
        }
        let Some(failure) = first_failure else { return Ok(None) };
        // A variant that needs a square fails at the next power of two as well.
        let takes_powers = n.count_ones() == 1
            && self.run_with(base, name, 2 * small)?.is_some_and(|outcome| outcome.failure.is_none());
        let condition = match takes_powers {
            true => format!("{POWER_OF_TWO}{name} == 0 and {name} >= {small}"),
            false => format!("{name} == {n}"),
        };
        Ok(Some((condition, failure)))
    }

    /// Changes one size. The reference's work-groups need not be full, since the winner's may be where those are not.
    fn run_with(&mut self, base: &Size, name: &str, n: i64) -> Result<Option<Outcome>> {
        let mut size = base.clone();
        size.insert(name.into(), n);
        self.run_in(Groups::MayBePartial, &Probe { size: Some(size), refill: None })
    }
}

/// A winner's conditions on its sizes, for a person to read.
pub fn in_words(conditions: &[String]) -> String {
    let reword = |condition: &String| match condition.strip_prefix(POWER_OF_TWO) {
        Some(rest) => rest.replacen("== 0", "is a power of two", 1),
        None => condition.clone(),
    };
    conditions.iter().map(reword).collect::<Vec<_>>().join(" and ")
}

/// `failed` are the outcomes at successive sizes, up to one that passed with `volume` values.
fn refuse_if_faded(failed: &[Outcome], volume: usize) -> Result<()> {
    let [.., _, last] = failed else { return Ok(()) };
    let growth = volume as f64 / last.volume.max(1) as f64;
    let has_faded =
        last.deviation.excess <= FADING_SLACK * growth.max(2.0) && last.deviation.relative < GROSS;
    // Rounding alone can put values slightly past the tolerance.
    let clear = failed.iter().find(|outcome| outcome.deviation.excess > 2.0 * FADING_SLACK);
    match clear.and_then(|outcome| outcome.failure.clone()) {
        Some(mut failure) if has_faded => {
            failure.reason += "; at the tuned size the tolerance hides this error";
            Err(Stop::Failed(failure))
        }
        _ => Ok(()),
    }
}
