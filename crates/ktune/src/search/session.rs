//! Turns one point into one trial. Many threads do this at once.

use super::probe::{Findings, Prober, Subject};
use super::rig::{Program, Rig, Runner};
use super::{Settings, limits};
use crate::worker::protocol::{Captured, Failure, Stop};
use crate::worker::{is_captured, machine, with_zeros};
use ktune_core::statistics::{Effort, Samples, batch};
use ktune_core::variant::Unfit;
use ktune_core::{Instance, Variant};
use ktune_device::Built;
use ktune_model::{Device, Params, Problem, Status, Trial, key_of};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Enough to rank a variant; the rematch settles the top.
const EFFORT: Effort = Effort { precision: 0.02, max_runs: 23, max_ms: 40.0 };
/// Before the first time is taken, so that clocks have risen.
const WARM_UP: Duration = Duration::from_millis(30);
/// A plain reference kernel may be far slower than any variant.
pub const REFERENCE_KERNEL_PATIENCE: Duration = Duration::from_secs(300);
const MAX_LOG_CHARACTERS: usize = 16_000;

pub struct Session<'a> {
    pub instance: &'a Instance<'a>,
    pub rig: &'a Rig<'a>,
    pub problem: Problem,
    pub device: &'a Device,
    pub settings: &'a Settings,
    /// This problem's and device's trials from earlier runs, by key.
    earlier: HashMap<String, Trial>,
    reference_kernel: Option<Variant>,
    baseline: OnceLock<Result<Baseline, Stop>>,
    /// Variants with the same code are measured once.
    by_code: Mutex<HashMap<String, SharedResult>>,
    pub findings: Findings,
}

type SharedResult = Arc<OnceLock<Result<Measured, Stop>>>;

/// What variants are checked against.
pub struct Baseline {
    pub captured: Captured,
    /// What gave those outputs, unless files did.
    pub standard: Option<(Variant, Program)>,
    /// How long that took.
    pub took: Duration,
    /// The reference configuration's own result, if it is what was captured.
    measured: Option<Measured>,
}

#[derive(Clone)]
struct Measured {
    samples: Samples,
    code: String,
    log: String,
    /// Only for the variant that was really measured, and not for its twins.
    built: Option<Arc<Built>>,
}

pub struct Attempt {
    pub trial: Trial,
    pub cached: bool,
    pub built: Option<Arc<Built>>,
}

/// Cold and warm times must never be compared, so they belong to different revisions.
pub fn problem_of(instance: &Instance, cold_cache: bool) -> Problem {
    let mut problem = instance.problem.clone();
    if cold_cache {
        problem.revision = problem.cold_revision();
    }
    problem
}

pub fn trial_key(problem: &Problem, device: &Device, params: &Params, variant: Option<&Variant>) -> String {
    let mut params: Vec<_> = params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    params.sort();
    let code = variant.map_or(String::new(), |variant| code_of(variant.essence.as_bytes(), variant));
    key_of([problem.id(), device.id(), code].into_iter().chain(params))
}

/// The hash of some code, and of how the variant compiles and launches it.
fn code_of(code: &[u8], variant: &Variant) -> String {
    let sizes: Vec<_> = variant.plan.buffers.iter().flatten().map(|buffer| buffer.bytes).collect();
    let launch = serde_json::json!([variant.details.options, variant.kernels, variant.plan.steps, sizes]);
    key_of([code, launch.to_string().as_bytes()])
}

impl<'a> Session<'a> {
    pub fn new(
        instance: &'a Instance<'a>,
        rig: &'a Rig<'a>,
        device: &'a Device,
        settings: &'a Settings,
        earlier: &[Trial],
    ) -> ktune_core::Result<Self> {
        Ok(Self {
            instance,
            rig,
            problem: problem_of(instance, settings.cold_cache),
            device,
            settings,
            earlier: earlier.iter().map(|trial| (trial.key.clone(), trial.clone())).collect(),
            reference_kernel: instance.reference_kernel()?,
            baseline: OnceLock::new(),
            by_code: Mutex::default(),
            findings: Findings::default(),
        })
    }

    /// Whether the reference configuration's output is what counts as right.
    pub fn trusts_first_configuration(&self) -> bool {
        self.reference_kernel.is_none() && self.instance.buffers().iter().flatten().any(is_captured)
    }

    /// Never [`Stop::Failed`]: a variant's failure is a trial like any other.
    pub fn attempt(&self, point: &[usize], tried_at: i64) -> Result<Attempt, Stop> {
        let variant = self.variant(point);
        let mut trial = self.blank_trial(point, variant.as_ref().ok(), tried_at);
        let is_standard = trial.is_reference && self.trusts_first_configuration();
        if let Some(earlier) =
            self.earlier.get(&trial.key).filter(|earlier| self.is_reusable(earlier, is_standard))
        {
            earlier.time_ms.into_iter().for_each(|time| self.rig.saw_time(time));
            return Ok(Attempt {
                trial: Trial { params: trial.params, ..earlier.clone() },
                cached: true,
                built: None,
            });
        }
        let measured = match is_standard {
            true => match self.settled_baseline() {
                Ok(baseline) => baseline.measured.clone().ok_or_else(Stop::out_of_turn),
                Err(stop) => Err(stop.clone()),
            },
            false => variant.and_then(|variant| self.measure(point, &variant)),
        };
        let built = match measured {
            Ok(measured) => {
                set_time(&mut trial, &measured.samples);
                (trial.code, trial.build_log) = (measured.code, shortened(&measured.log));
                measured.built
            }
            Err(Stop::Failed(failure)) => {
                set_failure(&mut trial, &failure);
                None
            }
            Err(stop) => return Err(stop),
        };
        Ok(Attempt { trial, cached: false, built })
    }

    pub fn variant(&self, point: &[usize]) -> Result<Variant, Stop> {
        let _turn = machine::share();
        self.instance.variant(point).map_err(|unfit| {
            let (status, error) = match unfit {
                Unfit::Source(error) => (Status::BuildError, error),
                Unfit::Launch(error) => (Status::LaunchError, error),
            };
            let reason = error.message.lines().next().unwrap_or_default();
            Stop::Failed(Failure { log: error.to_string(), ..Failure::new(status, reason) })
        })
    }

    fn blank_trial(&self, point: &[usize], variant: Option<&Variant>, tried_at: i64) -> Trial {
        let params = self.instance.params(point);
        Trial {
            key: trial_key(&self.problem, self.device, &params, variant),
            problem: self.problem.clone(),
            device: self.device.clone(),
            params,
            is_reference: point.iter().all(|&index| index == 0),
            status: Status::Ok,
            reason: String::new(),
            time_ms: None,
            error_ms: None,
            runs: 0,
            rematched: false,
            limit_s: None,
            code: String::new(),
            build_log: String::new(),
            tried_at,
            measured_at: tried_at,
        }
    }

    fn is_reusable(&self, earlier: &Trial, is_standard: bool) -> bool {
        let is_retried = is_standard
            || self.settings.retry_failed
            || limits::deserves_more_time(earlier, self.settings, self.rig.has_watchdog);
        earlier.status == Status::Ok || !is_retried
    }

    fn measure(&self, point: &[usize], variant: &Variant) -> Result<Measured, Stop> {
        let essence = code_of(variant.essence.as_bytes(), variant);
        if let Some(twin) = self.reference_twin(&essence) {
            return Ok(twin);
        }
        self.once(essence, || {
            let (program, runner) = self.rig.compile(variant)?;
            let (baseline, code) = (self.baseline()?, self.code(variant, &program));
            if let Some(twin) = self.reference_twin(&code) {
                return Ok(twin);
            }
            let run = || {
                let mut runner = runner.map_or_else(|| self.rig.runner(), Ok)?;
                let subject = Subject { point, variant, program: &program, code: &code };
                self.check_and_time(&mut runner, &subject, baseline)
            };
            if program.built.binary.is_empty() { run() } else { self.once(code.clone(), run) }
        })
    }

    /// The reference's measurement, if it has been made and is of this code.
    fn reference_twin(&self, code: &str) -> Option<Measured> {
        let baseline = self.baseline.get()?.as_ref().ok()?;
        baseline.measured.as_ref().filter(|reference| reference.code == code).cloned()
    }

    /// A CPU's driver is not asked for each binary: PoCL would compile it a second time.
    fn code(&self, variant: &Variant, program: &Program) -> String {
        let binary = &program.built.binary;
        code_of(if binary.is_empty() { variant.essence.as_bytes() } else { binary }, variant)
    }

    fn once(&self, code: String, measure: impl FnOnce() -> Result<Measured, Stop>) -> Result<Measured, Stop> {
        let cell =
            self.by_code.lock().unwrap_or_else(PoisonError::into_inner).entry(code).or_default().clone();
        let mut built = None;
        let shared = cell.get_or_init(|| {
            let mut measured = measure()?;
            // This map lives for the whole night, so binaries stay out of it.
            built = measured.built.take();
            Ok(measured)
        });
        shared.clone().map(|measured| Measured { built, ..measured })
    }

    fn check_and_time(
        &self,
        runner: &mut Runner<'a>,
        subject: &Subject,
        baseline: &Baseline,
    ) -> Result<Measured, Stop> {
        let (program, plan) =
            (subject.program, &with_zeros(&subject.variant.plan, &baseline.captured.zeroed));
        let mut run = || {
            let mut samples = Samples::default();
            samples.extend(Prober::new(self, baseline, subject, runner).check_timed_problem()?);
            let (start, mut count) = (Instant::now(), 1);
            while samples.count() == 0 && self.rig.best_ms().is_none() && start.elapsed() < WARM_UP {
                count = batch(runner.time(program, plan, count)?[0], 16);
            }
            while let count @ 1.. = samples.wanted(EFFORT, self.rig.best_ms()) {
                samples.extend(runner.time(program, plan, count)?);
            }
            let leads = self.rig.best_ms().zip(samples.median()).is_none_or(|(best, time)| time < best);
            Prober::new(self, baseline, subject, runner).check_newcomer(leads)?;
            Ok(samples)
        };
        let log = program.built.log.clone();
        let samples = run().map_err(|stop| match stop {
            Stop::Failed(failure) => {
                Stop::Failed(Failure { log: format!("{log}\n{}", failure.log), ..failure })
            }
            other => other,
        })?;
        samples.median().into_iter().for_each(|time| self.rig.saw_time(time));
        Ok(Measured { samples, code: subject.code.into(), log, built: Some(Arc::new(program.built.clone())) })
    }

    /// Runs the reference, the first time. If it fails there is nothing to check against, and the
    /// caller's own variant is not to blame.
    pub fn baseline(&self) -> Result<&Baseline, Stop> {
        self.settled_baseline().as_ref().map_err(|stop| match stop {
            Stop::Failed(_) => Stop::Cancelled,
            other => other.clone(),
        })
    }

    /// The reference's outcome, if it has run.
    pub fn baseline_so_far(&self) -> Option<&Result<Baseline, Stop>> {
        self.baseline.get()
    }

    fn settled_baseline(&self) -> &Result<Baseline, Stop> {
        self.baseline.get_or_init(|| {
            if let Some(kernel) = &self.reference_kernel {
                return self.capture(kernel, false);
            }
            match self.trusts_first_configuration() {
                true => self.capture(&self.variant(&vec![0; self.instance.project.spec.params.len()])?, true),
                false => Ok(Baseline {
                    captured: Captured::default(),
                    standard: None,
                    took: Duration::ZERO,
                    measured: None,
                }),
            }
        })
    }

    fn capture(&self, variant: &Variant, is_variant: bool) -> Result<Baseline, Stop> {
        let (program, runner) = std::thread::scope(|scope| {
            // A GPU's runner takes about as long to start as the reference to compile.
            scope.spawn(|| (!self.rig.is_cpu()).then(|| self.rig.runner().map(drop)));
            self.rig.compile(variant)
        })?;
        let mut runner = runner.map_or_else(|| self.rig.runner(), Ok)?;
        let patience = if is_variant { Duration::ZERO } else { REFERENCE_KERNEL_PATIENCE };
        let start = Instant::now();
        let captured = runner.capture(&program, &variant.plan, patience)?;
        let plan = with_zeros(&variant.plan, &captured.zeroed);
        let mut baseline = Baseline {
            captured,
            standard: Some((variant.clone(), program.clone())),
            took: start.elapsed(),
            measured: None,
        };
        let (point, code) = (vec![0; self.instance.project.spec.params.len()], self.code(variant, &program));
        // Checking it against itself shows whether it repeats, and whether it leaves its inputs alone.
        if is_variant {
            let subject = Subject { point: &point, variant, program: &program, code: &code };
            Prober::new(self, &baseline, &subject, &mut runner).check_guess()?;
            baseline.measured = Some(self.check_and_time(&mut runner, &subject, &baseline)?);
        } else {
            runner.check(&program, &plan, patience)?;
        }
        Ok(baseline)
    }
}

pub fn set_time(trial: &mut Trial, samples: &Samples) {
    (trial.time_ms, trial.error_ms) = (samples.median(), samples.error());
    (trial.runs, trial.measured_at) = (samples.count() as u32, ktune_db::now());
}

pub fn set_failure(trial: &mut Trial, failure: &Failure) {
    set_time(trial, &Samples::default());
    (trial.status, trial.reason, trial.limit_s) = (failure.status, failure.reason.clone(), failure.limit_s);
    (trial.build_log, trial.rematched) = (shortened(&failure.log), false);
}

fn shortened(log: &str) -> String {
    log.trim().chars().take(MAX_LOG_CHARACTERS).collect()
}
