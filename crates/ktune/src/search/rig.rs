//! One device's workers, and what can be asked of them.
//!
//! A GPU has many workers that compile and one that runs. On a CPU each worker runs what it has
//! compiled, because PoCL does half of its compiling at the first launch.

use super::pool::{Lease, Pool};
use super::{Settings, limits};
use crate::devices::Found;
use crate::unix;
use crate::worker::Limits;
use crate::worker::machine::{self, Turn};
use crate::worker::protocol::{Captured, Reply, Request, Setup, Stop};
use ktune_core::Variant;
use ktune_core::variant::Plan;
use ktune_device::{Built, ProgramId, Source};
use ktune_model::Api;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const LONG_RUN_MS: f64 = 1000.0;

pub struct Rig<'a> {
    settings: &'a Settings,
    /// `None` on a CPU.
    builders: Option<Pool>,
    runners: Pool,
    pub has_watchdog: bool,
    next_program: AtomicU64,
    /// The bits of a positive `f64`, which order as it does.
    best_ms: AtomicU64,
    cancelled: AtomicBool,
}

#[derive(Clone)]
pub struct Program {
    id: ProgramId,
    source: Source,
    pub built: Built,
}

/// A worker that runs kernels.
pub struct Runner<'a> {
    rig: &'a Rig<'a>,
    // Dropped first: other workers resume before this one is lent again.
    turn: Option<Turn>,
    lease: Lease<'a>,
}

impl<'a> Rig<'a> {
    pub fn new(device: &Found, settings: &'a Settings, directory: &Path) -> Self {
        let pool = |only_builds, capacity, max_starting| {
            let (info, cold_cache) = (device.info.clone(), settings.cold_cache);
            let setup = Setup { device: info, only_builds, directory: directory.into(), cold_cache };
            Pool::new(device.environment.clone(), setup, capacity, max_starting)
        };
        // OpenCL needs a context to compile, and a GPU's driver creates those one at a time. Starting
        // workers in turn puts the first to work sooner: 5.6 s against 6.1 s for 288 variants.
        let max_starting = if device.info.identity.api == Api::OpenCl { 1 } else { usize::MAX };
        let is_cpu = device.info.is_cpu();
        Self {
            settings,
            builders: (!is_cpu).then(|| pool(true, settings.jobs, max_starting)),
            runners: pool(false, if is_cpu { usize::MAX } else { 1 }, usize::MAX),
            has_watchdog: device.info.watchdog == Some(true),
            next_program: 0.into(),
            best_ms: f64::INFINITY.to_bits().into(),
            cancelled: false.into(),
        }
    }

    pub fn is_cpu(&self) -> bool {
        self.builders.is_none()
    }

    pub fn best_ms(&self) -> Option<f64> {
        Some(f64::from_bits(self.best_ms.load(Relaxed))).filter(|best| best.is_finite())
    }

    pub fn saw_time(&self, time_ms: f64) {
        self.best_ms.fetch_min(time_ms.to_bits(), Relaxed);
    }

    /// While set, all work ends at once with [`Stop::Cancelled`].
    pub fn set_cancelled(&self, cancelled: bool) {
        self.cancelled.store(cancelled, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed) || unix::is_interrupted()
    }

    fn limited<T>(&self, work: impl FnOnce(Limits) -> T) -> T {
        work(Limits {
            compile: self.settings.compile_timeout,
            run: limits::run_limit(self.settings.timeout, self.best_ms(), self.has_watchdog),
            is_cancelled: &|| self.is_cancelled(),
        })
    }

    /// A program that an earlier [`Rig::compile`] built.
    pub fn program(&self, variant: &Variant, built: Built) -> Program {
        let (text, options) = (variant.source.clone(), variant.details.options.clone());
        let source = Source { text, options, kernels: variant.kernels.clone() };
        Program { id: self.next_program.fetch_add(1, Relaxed), source, built }
    }

    /// On a CPU this also gives the runner that holds the program.
    pub fn compile(&'a self, variant: &Variant) -> Result<(Program, Option<Runner<'a>>), Stop> {
        let mut program = self.program(variant, Built::default());
        let mut lease =
            self.limited(|limits| self.builders.as_ref().unwrap_or(&self.runners).lease(limits))?;
        let request = Request::Build(program.id, program.source.clone());
        let reply = self.limited(|limits| match lease.ask(&request, limits, &mut |_| {}) {
            Err(stop) if stop.was_killed() => {
                lease.renew(limits).and_then(|()| lease.ask(&request, limits, &mut |_| {}))
            }
            reply => reply,
        });
        let Reply::Built(built) = reply? else {
            return Err(Stop::out_of_turn());
        };
        program.built = built;
        lease.programs.extend(self.is_cpu().then_some(program.id));
        Ok((program, self.is_cpu().then(|| Runner { rig: self, turn: None, lease })))
    }

    /// A program for a runner that the caller already holds. On a CPU that runner will compile it.
    pub fn prepare(&'a self, variant: &Variant) -> Result<Program, Stop> {
        if self.is_cpu() { Ok(self.program(variant, Built::default())) } else { Ok(self.compile(variant)?.0) }
    }

    pub fn runner(&'a self) -> Result<Runner<'a>, Stop> {
        Ok(Runner { rig: self, turn: None, lease: self.limited(|limits| self.runners.lease(limits))? })
    }
}

impl Program {
    pub fn is_of(&self, variant: &Variant) -> bool {
        self.source.text == variant.source && self.source.kernels == variant.kernels
    }
}

impl Drop for Rig<'_> {
    fn drop(&mut self) {
        self.builders.iter().chain([&self.runners]).for_each(Pool::dismiss);
    }
}

impl Runner<'_> {
    /// `patience` is the least limit on its run, where no watchdog forbids it.
    pub fn capture(&mut self, program: &Program, plan: &Plan, patience: Duration) -> Result<Captured, Stop> {
        match self.ask(program, Request::Capture(program.id, plan.clone()), patience)? {
            Reply::Captured(captured) => Ok(captured),
            _ => Err(Stop::out_of_turn()),
        }
    }

    /// Runs once on fresh buffers and checks them, which also warms the variant up. Gives the time if the run was so
    /// long that warming up makes no difference.
    pub fn check(&mut self, program: &Program, plan: &Plan, patience: Duration) -> Result<Option<f64>, Stop> {
        let was_fresh = self.lease.is_fresh() || !self.lease.is_sound();
        let request = || Request::Check(program.id, plan.clone());
        let reply = match self.ask(program, request(), patience) {
            // An earlier variant's wild write may be what brought the process down.
            Err(Stop::Failed(failure)) if failure.status == ktune_model::Status::Crash && !was_fresh => {
                self.ask(program, request(), patience)
            }
            checked => checked,
        };
        let Reply::Times(times) = reply? else { return Err(Stop::out_of_turn()) };
        Ok(times.first().copied().filter(|time| *time >= LONG_RUN_MS))
    }

    /// Runs once on fresh buffers, and gives the outputs by the spec's argument.
    pub fn sample(
        &mut self,
        program: &Program,
        plan: &Plan,
        patience: Duration,
    ) -> Result<Vec<Vec<u8>>, Stop> {
        let reply = self.ask(program, Request::Sample(program.id, plan.clone()), patience);
        self.share_machine();
        let Reply::Outputs(outputs) = reply? else { return Err(Stop::out_of_turn()) };
        Ok(outputs.into_iter().map(serde_bytes::ByteBuf::into_vec).collect())
    }

    /// Lets other workers go on until this one next runs a kernel.
    pub fn share_machine(&mut self) {
        self.turn = None;
    }

    pub fn time(&mut self, program: &Program, plan: &Plan, count: usize) -> Result<Vec<f64>, Stop> {
        match self.ask(program, Request::Time(program.id, plan.clone(), count), Duration::ZERO)? {
            Reply::Times(times) => Ok(times),
            _ => Err(Stop::out_of_turn()),
        }
    }

    pub fn binary(&mut self, program: &Program) -> Result<Vec<u8>, Stop> {
        self.turn = None;
        match self.ask(program, Request::Binary(program.id), Duration::ZERO)? {
            Reply::Binary(binary) => Ok(binary),
            _ => Err(Stop::out_of_turn()),
        }
    }

    /// A worker that was killed from outside counts against the variant only the second time.
    fn ask(&mut self, program: &Program, request: Request, patience: Duration) -> Result<Reply, Stop> {
        match self.ask_once(program, &request, patience) {
            Err(stop) if stop.was_killed() => self.ask_once(program, &request, patience),
            reply => reply,
        }
    }

    fn ask_once(&mut self, program: &Program, request: &Request, patience: Duration) -> Result<Reply, Stop> {
        let rig = self.rig;
        rig.limited(|limits| {
            self.load(program, limits)?;
            let run = if rig.has_watchdog { limits.run } else { limits.run.max(patience) };
            // A GPU's worker spins on a core, and must not be paused while it times.
            let _shared = (!rig.is_cpu()).then(machine::share);
            // A CPU's has the machine from its first launch until it is given back.
            let mut on_start = |worker| {
                if rig.is_cpu() && self.turn.is_none() {
                    self.turn = Some(machine::reserve_for(worker));
                }
            };
            self.lease
                .ask(request, Limits { run, ..limits }, &mut on_start)
                .map_err(|stop| self.explain(stop))
        })
    }

    fn load(&mut self, program: &Program, limits: Limits) -> Result<(), Stop> {
        if !self.lease.is_sound() {
            self.turn = None;
            self.lease.renew(limits)?;
        }
        if !self.lease.programs.contains(&program.id) {
            self.turn = None;
            let request = Request::Load(program.id, program.source.clone(), program.built.clone());
            self.lease.ask(&request, limits, &mut |_| {})?;
            self.lease.programs.push(program.id);
        }
        Ok(())
    }

    fn explain(&self, mut stop: Stop) -> Stop {
        if let Stop::Failed(failure) = &mut stop
            && self.rig.has_watchdog
            && failure.status == ktune_model::Status::Timeout
        {
            failure.reason += "; this GPU has a watchdog, so tune at a smaller --size";
        }
        stop
    }
}
