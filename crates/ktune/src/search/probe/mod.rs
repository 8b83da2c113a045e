//! The checks beyond the timed problem, for variants that could win.
//!
//! A probe runs the reference and the variant on another problem, and compares their outputs. The reference comes
//! first, and a problem that it does not take proves nothing: one on which it fails, gives new NaNs, or reads outside a
//! buffer.
//!
//! | File | Other problems | Finds |
//! |---|---|---|
//! | `sizes` | Smaller sizes | An error that the tolerance hides at the tuned size, and sizes that a winner cannot serve |
//! | `data` | Negative values, and large ones at a buffer's ends | A branch or an element that the timed data leaves out |
//! | `drift` | Smaller sizes | That a difference on the timed problem is only accumulated rounding |
//! | `guess` | Other guards and fills | That a guessed spec does not fit its kernel |

mod data;
mod drift;
mod guess;
mod sizes;

pub use sizes::{ValidSizes, in_words};

use super::rig::{Program, Runner};
use super::session::{Baseline, REFERENCE_KERNEL_PATIENCE, Session};
use crate::worker::protocol::{Failure, Stop};
use crate::worker::{machine, with_zeros};
use data::Refill;
use ktune_core::data::{Deviation, Expected};
use ktune_core::spec::Role;
use ktune_core::variant::{Buffer, Groups, Plan};
use ktune_core::{Instance, Variant};
use ktune_model::{Size, Status};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The first so many variants are probed however slow they are, so that a small space is judged in full.
const ALWAYS_PROBED: usize = 12;

type Result<T> = std::result::Result<T, Stop>;

/// A compiled variant of the timed problem.
pub struct Subject<'a> {
    pub point: &'a [usize],
    pub variant: &'a Variant,
    pub program: &'a Program,
    /// Equal for variants that run the same code in the same way.
    pub code: &'a str,
}

/// What a search's probes have found so far.
#[derive(Default)]
pub struct Findings(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// `None` for a problem that the reference does not take.
    standards: HashMap<Probe, Option<Arc<Standard>>>,
    /// The reference is given no further problem of a kind on which it did not end. `true` stands for other data.
    endless: HashSet<bool>,
    /// By the code of the variants that passed.
    passed: HashMap<String, sizes::Range>,
    /// The codes whose difference from the reference is accumulated rounding, with its relative size.
    drifts: HashMap<String, f64>,
    may_be_negative: Option<data::MayBeNegative>,
}

impl Findings {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Another problem. The default is the timed one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Probe {
    /// The free sizes.
    size: Option<Size>,
    refill: Option<Refill>,
}

/// The reference's outputs on a probe, by the spec's argument.
struct Standard {
    outputs: Vec<(usize, String, Expected)>,
    non_finite: usize,
    /// The number of values in its largest buffer.
    volume: usize,
}

/// How a variant did on a probe.
struct Outcome {
    deviation: Deviation,
    failure: Option<Failure>,
    volume: usize,
}

/// Checks one variant.
pub struct Prober<'a, 's> {
    session: &'a Session<'s>,
    baseline: &'a Baseline,
    subject: &'a Subject<'a>,
    runner: &'a mut Runner<'s>,
}

impl<'a, 's> Prober<'a, 's> {
    pub fn new(
        session: &'a Session<'s>,
        baseline: &'a Baseline,
        subject: &'a Subject<'a>,
        runner: &'a mut Runner<'s>,
    ) -> Self {
        Self { session, baseline, subject, runner }
    }

    /// As [`Runner::check`], but a difference that smaller sizes show to be rounding is no failure.
    pub fn check_timed_problem(&mut self) -> Result<Option<f64>> {
        let plan = self.plan(self.subject.variant, &Probe::default());
        match self.runner.check(self.subject.program, &plan, Duration::ZERO) {
            Err(Stop::Failed(failure)) if !self.is_standard() => self.excuse_drift(failure).map(|()| None),
            checked => checked,
        }
    }

    /// For a variant that has just been timed. The leader is stored, and is the result of a search that is cut short.
    pub fn check_newcomer(&mut self, leads: bool) -> Result<()> {
        let is_early =
            self.known().passed.len() < ALWAYS_PROBED && !self.session.instance.project.is_derived();
        if leads || is_early { self.check_other_problems().map(drop) } else { Ok(()) }
    }

    /// For a variant that is about to win.
    pub fn check_winner(&mut self) -> Result<ValidSizes> {
        let range = self.check_other_problems()?;
        self.check_fallback()?;
        let valid = if self.has_standard() { self.valid_sizes(range)? } else { ValidSizes::default() };
        Ok(ValidSizes { original_takes_any: self.original_takes_any_size()?, ..valid })
    }

    fn check_other_problems(&mut self) -> Result<sizes::Range> {
        let known = self.known().passed.get(self.subject.code).cloned();
        if known.is_some() || !self.has_standard() {
            return Ok(known.unwrap_or_default());
        }
        let range = self.check_smaller_sizes()?;
        self.check_other_data(&range)?;
        self.known().passed.insert(self.subject.code.into(), range.clone());
        Ok(range)
    }

    /// Runs the path that a derived variant takes when its arguments are not the tuned ones.
    fn check_fallback(&mut self) -> Result<()> {
        let (session, Subject { point, variant, .. }) = (self.session, self.subject);
        let Some(forced) = self.off_the_device(|| session.instance.fallback(point, variant)) else {
            return Ok(());
        };
        let plan = self.plan(&forced, &Probe::default());
        let checked = session
            .rig
            .prepare(&forced)
            .and_then(|program| self.runner.check(&program, &plan, REFERENCE_KERNEL_PATIENCE));
        match checked {
            Err(Stop::Failed(failure)) => Err(Stop::Failed(within("on its fall-back path", failure))),
            checked => checked.map(drop),
        }
    }

    fn known(&self) -> MutexGuard<'a, Known> {
        self.session.findings.known()
    }

    fn is_standard(&self) -> bool {
        self.session.trusts_first_configuration() && self.subject.point.iter().all(|&index| index == 0)
    }

    fn is_derived(&self) -> bool {
        self.session.instance.is_derived_at(self.subject.point)
    }

    /// Whether something other than the variant can give the right outputs of another problem.
    fn has_standard(&self) -> bool {
        let has_files =
            self.session.instance.buffers().iter().flatten().any(|buffer| buffer.expect.is_some());
        self.baseline.standard.is_some() && !has_files && !self.is_standard()
    }

    /// For work on the processor, which must not disturb a CPU's timing.
    fn off_the_device<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.runner.share_machine();
        let _turn = machine::share();
        work()
    }

    fn plan(&self, variant: &Variant, probe: &Probe) -> Plan {
        let mut plan = with_zeros(&variant.plan, &self.baseline.captured.zeroed);
        probe.refill.iter().for_each(|refill| refill.apply(&mut plan, self.session.instance.project));
        plan
    }

    /// `None` if the spec or the reference does not take the problem.
    fn run(&mut self, probe: &Probe) -> Result<Option<Outcome>> {
        self.run_in(Groups::AsTuned, probe)
    }

    fn run_in(&mut self, groups: Groups, probe: &Probe) -> Result<Option<Outcome>> {
        let (session, subject, is_derived) = (self.session, self.subject, self.is_derived());
        if self.known().standards.get(probe).is_some_and(Option::is_none) {
            return Ok(None);
        }
        let resize = |size| {
            let instance = session.instance.resized(size, subject.point, groups)?;
            let variant = instance.variant(subject.point).ok()?;
            // A derived variant is run as it will be shipped, so only at the sizes that its source serves.
            let is_served =
                !is_derived || !(variant.details.size_specific || subject.variant.details.size_specific);
            is_served.then_some((instance, variant))
        };
        let resized = match probe.size.as_ref().map(|size| self.off_the_device(|| resize(size))) {
            Some(None) => return Ok(None),
            resized => resized.flatten(),
        };
        let (instance, variant) = resized.as_ref().map_or((None, subject.variant), |(i, v)| (Some(i), v));
        let Some(standard) = self.standard(probe, instance)? else { return Ok(None) };
        let program = match is_derived || subject.program.is_of(variant) {
            true => Ok(subject.program.clone()),
            false => session.rig.prepare(variant),
        };
        let plan = self.plan(variant, probe);
        let (deviation, failure) =
            match program.and_then(|program| self.runner.sample(&program, &plan, Duration::ZERO)) {
                Ok(outputs) => self.off_the_device(|| standard.compare(&outputs)),
                Err(Stop::Failed(failure)) => (Deviation::GROSS, Some(failure)),
                Err(stop) => return Err(stop),
            };
        let size = instance.map(|instance| format!("at {}", instance.problem.size_text()));
        let setting: Vec<_> = size.into_iter().chain(probe.refill.as_ref().map(Refill::describe)).collect();
        let failure = failure.map(|failure| within(&setting.join(" "), failure));
        Ok(Some(Outcome { deviation, failure, volume: standard.volume }))
    }

    /// `resized` is the instance at the probe's size, if it has one.
    fn standard(&mut self, probe: &Probe, resized: Option<&Instance>) -> Result<Option<Arc<Standard>>> {
        if let Some(known) = self.known().standards.get(probe) {
            return Ok(known.clone());
        }
        if self.known().endless.contains(&probe.refill.is_some()) {
            return Ok(None);
        }
        let standard = match self.run_reference(probe, resized) {
            Err(Stop::Failed(failure)) => {
                self.known()
                    .endless
                    .extend((failure.status == Status::Timeout).then_some(probe.refill.is_some()));
                None
            }
            standard => standard?.map(Arc::new),
        };
        self.known().standards.insert(probe.clone(), standard.clone());
        Ok(standard)
    }

    fn run_reference(&mut self, probe: &Probe, resized: Option<&Instance>) -> Result<Option<Standard>> {
        let Some((tuned, program)) = &self.baseline.standard else { return Ok(None) };
        let variant =
            resized.map_or(Some(tuned.clone()), |resized| self.off_the_device(|| resized.standard()));
        let Some(variant) = variant else { return Ok(None) };
        let program =
            if program.is_of(&variant) { program.clone() } else { self.session.rig.prepare(&variant)? };
        let patience = if resized.is_some() { Duration::ZERO } else { 4 * self.baseline.took };
        let mut plan = self.plan(&variant, probe);
        let outputs = self.runner.sample(&program, &plan, patience)?;
        let standard = self.off_the_device(|| Standard::new(&plan, outputs, probe.refill.as_ref()));
        let allowed = match &probe.refill {
            _ if standard.non_finite == 0 => 0,
            Some(_) => {
                let usual = self.standard(&Probe { refill: None, ..probe.clone() }, resized)?;
                usual.map_or(0, |usual| usual.non_finite)
            }
            None if self.baseline.captured.has_nans || resized.is_none() => usize::MAX,
            None => 0,
        };
        if standard.non_finite > allowed {
            return Ok(None);
        }
        plan.buffers.iter_mut().flatten().for_each(|buffer| buffer.has_other_guards = true);
        let again = self.runner.sample(&program, &plan, patience)?;
        Ok(standard.compare(&again).1.is_none().then_some(standard))
    }
}

impl Standard {
    fn new(plan: &Plan, outputs: Vec<Vec<u8>>, refill: Option<&Refill>) -> Self {
        let volume = plan.buffers.iter().flatten().map(Buffer::values).max().unwrap_or(0);
        let mut standard = Self { outputs: Vec::new(), non_finite: 0, volume };
        for (index, (buffer, bytes)) in plan.buffers.iter().zip(outputs).enumerate() {
            let Some(buffer) = buffer.as_ref().filter(|buffer| buffer.role == Role::Output) else { continue };
            let expected = Expected::new(bytes, &buffer.element, buffer.tolerance);
            standard.non_finite += expected.non_finite();
            let expected = refill.iter().fold(expected, |expected, refill| refill.loosen(expected));
            standard.outputs.push((index, buffer.name.clone(), expected));
        }
        standard
    }

    fn compare(&self, outputs: &[Vec<u8>]) -> (Deviation, Option<Failure>) {
        let deviations = self.outputs.iter().map(|(index, _, expected)| expected.deviation(&outputs[*index]));
        let reason = self
            .outputs
            .iter()
            .find_map(|(index, name, expected)| expected.difference(name, &outputs[*index]));
        (
            deviations.fold(Deviation::default(), Deviation::worse),
            reason.map(|reason| Failure::new(Status::Wrong, reason)),
        )
    }
}

/// Says on which problem a variant failed.
fn within(setting: &str, failure: Failure) -> Failure {
    Failure { reason: format!("{setting}, {}", failure.reason), ..failure }
}
