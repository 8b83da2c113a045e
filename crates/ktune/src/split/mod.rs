//! `ktune run`: ktune-runtime's scheduler, with each device's engine in a worker process.

mod data;
mod part;
mod remote;

use crate::devices::Found;
use crate::worker::protocol::{Reply, Request, Setup, Stop};
use crate::worker::{Limits, Worker};
use crate::{kernel, scratch::Scratch, text, unix};
use anyhow::{Context, Result, anyhow, bail};
use data::Data;
use ktune_core::statistics::Samples;
use ktune_core::{Project, Variant};
use ktune_device::{Built, Source};
use ktune_model::Size;
use ktune_runtime::Share;
use ktune_runtime::internal::SplitKernel;
use part::Part;
use std::time::{Duration, Instant};
use std::{path::Path, thread};

pub struct Job<'a> {
    pub project: &'a Project,
    pub size: Size,
    pub database: &'a Path,
    pub scratch: &'a Scratch,
    pub timeout: Duration,
    pub longest_launch: Duration,
    pub repeat: usize,
    pub is_checked: bool,
}

pub struct Outcome {
    /// With their shares of the last run.
    pub parts: Vec<(Part, Share)>,
    /// The median.
    pub time_ms: f64,
    pub data: Data,
}

impl Job<'_> {
    /// Of devices that share hardware only one is used, unless the user has named them.
    pub fn run(&self, devices: Vec<Found>, is_named: impl Fn(&Found) -> bool) -> Result<Outcome> {
        let parts = part::choose(self, devices, is_named)?;
        let mut data = Data::new(&parts[0].variant)?;
        if self.is_checked {
            self.run_reference(&parts, &mut data)?;
        } else {
            data.zero_unfilled_outputs();
        }
        let loaded = thread::scope(|scope| {
            let threads: Vec<_> = parts.iter().map(|part| scope.spawn(|| remote::load(self, part))).collect();
            let loaded =
                threads.into_iter().map(|thread| thread.join().unwrap_or(Err("ktune has a bug".into())));
            parts.iter().map(|part| part.device.label()).zip(loaded).collect()
        });
        let mut kernel = SplitKernel::new(parts[0].problem.kernel.clone(), loaded)?;
        kernel.longest_launch = self.longest_launch;
        let (mut times, mut shares) = (Samples::default(), Vec::new());
        for run in 0..=self.repeat {
            let (arguments, start) = (data.fresh_arguments(), Instant::now());
            // SAFETY: the kernel runs in other processes.
            let result = unsafe { kernel.run(&arguments) };
            times.extend((run > 0).then(|| start.elapsed().as_secs_f64() * 1e3));
            if unix::is_interrupted() {
                bail!("interrupted");
            }
            shares = result?;
            if let Some(difference) = data.difference() {
                bail!(
                    "the split result is not the reference's: {difference}\n  = help: check the rows and halos in \
                     [split]; a work-group must write its own rows only. `ktune search` checks variants at this size"
                );
            }
        }
        for share in &shares {
            share
                .failure
                .iter()
                .for_each(|why| text::note(&format!("warning: went on without {}: {why}", share.device)));
        }
        Ok(Outcome {
            parts: parts.into_iter().zip(shares).collect(),
            time_ms: times.median().unwrap_or(0.0),
            data,
        })
    }

    /// On the first device that manages it, GPUs first.
    fn run_reference(&self, parts: &[Part], data: &mut Data) -> Result<()> {
        let (mut devices, mut failures): (Vec<_>, String) =
            (parts.iter().map(|part| &part.device).collect(), String::new());
        devices.sort_by_key(|device| device.info.is_cpu());
        for device in devices {
            match self.capture(device, data) {
                Ok(()) => return Ok(()),
                Err(error) => failures += &format!("\n  {}: {error:#}", device.label()),
            }
        }
        bail!(
            "the reference did not run, so nothing can be checked{failures}\n  = help: see --timeout and --no-check"
        )
    }

    fn capture(&self, device: &Found, data: &mut Data) -> Result<()> {
        let instance = kernel::instance(self.project, &self.size, &device.info)?;
        let first =
            || instance.variant(&vec![0; self.project.spec.params.len()]).map_err(ktune_core::Error::from);
        let reference = instance.reference_kernel()?.map_or_else(first, Ok)?;
        let directory = self.scratch.new_directory()?;
        let captured = self
            .build(device, &reference, Some(&directory))
            .and_then(|(mut worker, _)| self.ask(&mut worker, &Request::Capture(0, reference.plan.clone())));
        let Reply::Captured(captured) = captured.map_err(|stop| anyhow!("{stop}"))? else {
            bail!("{}", Stop::out_of_turn())
        };
        captured.warnings.iter().for_each(|warning| text::note(&format!("warning: {warning}")));
        data.expect(&directory, &captured.zeroed).context("cannot read the reference's output")
    }

    /// Compiles in a new worker, which can also run the program if it has a directory for outputs.
    fn build(
        &self,
        device: &Found,
        variant: &Variant,
        directory: Option<&Path>,
    ) -> Result<(Worker, Built), Stop> {
        let mut worker = Worker::start(&device.environment)?;
        let (only_builds, directory) = (directory.is_none(), directory.unwrap_or(self.scratch.path()).into());
        let setup = Setup { device: device.info.clone(), only_builds, directory, cold_cache: false };
        self.ask(&mut worker, &Request::Attach(Box::new(setup)))?;
        let (text, options) = (variant.source.clone(), variant.details.options.clone());
        match self.ask(
            &mut worker,
            &Request::Build(0, Source { text, options, kernels: variant.kernels.clone() }),
        )? {
            Reply::Built(built) => Ok((worker, built)),
            _ => Err(Stop::out_of_turn()),
        }
    }

    fn ask(&self, worker: &mut Worker, request: &Request) -> Result<Reply, Stop> {
        worker.ask(request, limits(self.timeout), &mut |_| {})
    }
}

fn limits(run: Duration) -> Limits<'static> {
    Limits { compile: run.max(Duration::from_secs(60)), run, is_cancelled: &unix::is_interrupted }
}
