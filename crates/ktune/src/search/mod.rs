//! The search: `ask → render, compile (all cores) → check, time (one at a time) → tell → SQLite`.

mod agreement;
mod coordinator;
mod feed;
mod gain;
mod limits;
mod pool;
mod probe;
mod progress;
mod rematch;
mod rig;
mod session;
mod store;
pub mod summary;

pub use coordinator::{Entry, Search};
pub use gain::LeastGain;
pub use probe::in_words;
pub use session::{problem_of, trial_key};

use crate::devices::Found;
use crate::scratch::Scratch;
use crate::{kernel, unix};
use ktune_core::{Project, Shard, strategy};
use ktune_model::{Problem, Size};
use progress::Progress;
use std::{path::PathBuf, thread, time::Duration};

pub struct Settings {
    pub database: PathBuf,
    /// `None` leaves the choice to the size of the space.
    pub strategy: Option<strategy::Kind>,
    /// Variants to try before the strategy chooses any.
    pub openings: Vec<strategy::Point>,
    pub max_variants: Option<usize>,
    pub max_time: Option<Duration>,
    pub timeout: Option<Duration>,
    pub compile_timeout: Duration,
    pub seed: u64,
    pub shard: Shard,
    pub jobs: usize,
    pub cold_cache: bool,
    pub retry_failed: bool,
    /// With `None` the fastest wins, however narrowly.
    pub least_gain: Option<LeastGain>,
}

/// What one search, of one size on one device, found.
pub struct Report {
    pub device: Found,
    pub problem: Option<Problem>,
    pub search: Search,
    /// Where the reference's outputs are, if it ran.
    directory: PathBuf,
    buffers: Vec<Option<ktune_core::variant::Buffer>>,
}

/// What all of a command's searches share.
struct Context<'a> {
    project: &'a Project,
    settings: &'a Settings,
    scratch: &'a Scratch,
    progress: Progress,
}

/// Searches each size on each device. Devices go side by side unless they share hardware.
pub fn run(
    project: &Project,
    sizes: &[Size],
    devices: &[Found],
    settings: &Settings,
    scratch: &Scratch,
) -> Vec<Report> {
    let context = &Context { project, settings, scratch, progress: Progress::new() };
    let mut reports: Vec<Report> = thread::scope(|scope| {
        let queues = by_hardware(devices).into_iter().map(|queue| {
            let searches = queue.into_iter().flat_map(|device| sizes.iter().map(move |size| (device, size)));
            let searches = searches.take_while(|_| !unix::is_interrupted());
            scope.spawn(|| searches.map(|(device, size)| context.search(device, size)).collect::<Vec<_>>())
        });
        let threads: Vec<_> = queues.collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    reports.sort_by_key(|report| devices.iter().position(|device| device.id == report.device.id));
    context.capture_for_comparison(&mut reports);
    agreement::warn_of_disagreement(&mut reports);
    reports
}

impl Context<'_> {
    fn search(&self, device: &Found, size: &Size) -> Report {
        let (search, directory, buffers) = (Search::default(), PathBuf::new(), Vec::new());
        let mut report = Report { device: device.clone(), problem: None, search, directory, buffers };
        let mut run = || -> anyhow::Result<()> {
            let instance = kernel::instance(self.project, size, &device.info)?;
            report.problem = Some(problem_of(&instance, self.settings.cold_cache));
            report.buffers = instance.buffers().into();
            report.directory = self.scratch.new_directory()?;
            coordinator::run(self, &instance, device, &report.directory, &mut report.search)
        };
        if let Err(error) = run() {
            report.search.was_cut_short =
                !report.search.has_bad_reference && !error.is::<ktune_core::Error>();
            report.search.error = Some(format!("{error:#}"));
        }
        report
    }

    /// A device whose results were all cached has no outputs to compare with those of a new one.
    fn capture_for_comparison(&self, reports: &mut [Report]) {
        let fresh = reports.iter().filter(|report| report.search.has_outputs);
        let fresh: Vec<_> = fresh.filter_map(|report| report.problem.clone()).collect();
        for Report { device, problem, search, directory, .. } in reports {
            let is_lacking = !search.has_outputs && search.error.is_none() && !unix::is_interrupted();
            let Some(problem) = problem.as_ref().filter(|problem| is_lacking && fresh.contains(problem))
            else {
                continue;
            };
            let capture = || {
                let instance = kernel::instance(self.project, &problem.size, &device.info)?;
                coordinator::capture(self.settings, &instance, device, directory)
            };
            if let Err(error) = capture() {
                search.warnings.push(format!("it was not compared with other devices: {error}"));
            }
        }
    }
}

fn by_hardware(devices: &[Found]) -> Vec<Vec<&Found>> {
    let mut queues: Vec<Vec<&Found>> = Vec::new();
    for device in devices {
        let shares =
            |queue: &Vec<&Found>| queue.iter().any(|other| other.info.shares_hardware_with(&device.info));
        let (sharing, apart): (Vec<_>, Vec<_>) = queues.into_iter().partition(shares);
        queues = apart;
        queues.push(sharing.into_iter().flatten().chain([device]).collect());
    }
    queues
}
