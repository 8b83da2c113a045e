use super::DatabaseArg;
use super::search::{Budget, parse_budget};
use crate::app::{Capture, Written, layer};
use crate::devices::{self, Found};
use crate::scratch::{self, Scratch};
use crate::search::{self, LeastGain, Report, Settings, summary};
use crate::{text, unix};
use anyhow::{Context, Result, bail, ensure};
use ktune_core::derived::choices::SAME_WIDTH_WARNING;
use ktune_core::{Project, Shard};
use ktune_db::Database;
use ktune_model::{Api, Size};
use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const DEFAULT_TIME: Duration = Duration::from_secs(45);
/// A kernel with less of the time than this is not worth a search.
const LEAST_SHARE: f64 = 0.03;
/// The rest of a kernel's time is for the rematch.
const SEARCHING: f64 = 0.75;
/// The original runs twice, before a variant runs once.
const LEAST_LAUNCHES: u32 = 3;
/// A smaller share may be noise, and a winner's checks and extra arguments cost half a microsecond at each launch.
const LEAST_GAIN: LeastGain = LeastGain { speed_up: 1.05, saved_ms: 0.001 };
/// A CPU's times are noisier, and lack the page faults of a program's first launch.
const LEAST_GAIN_ON_CPU: LeastGain = LeastGain { speed_up: 1.10, ..LEAST_GAIN };
const CHANGES_NOTHING: &str = "its saved launch changes nothing, so any variant would pass";

/// Run an OpenCL program, or one that `kport cc` built, and tune its slowest kernels on its own data
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kport cc -O2 solver.cu -o solver
  ktune app --db solver.db -- ./solver input.dat
  KTUNE_DB=solver.db ./solver input.dat

  ktune app -- python3 uses_opencl.py
  ktune best blur --source")]
pub struct Args {
    #[command(flatten)]
    database: DatabaseArg,
    /// A number of variants for each kernel, or a time such as 90s for them all [default: 45s]
    #[arg(long, value_name = "N|TIME", value_parser = parse_budget)]
    budget: Option<Budget>,
    /// Print one JSON document, as `search` does; the program's own output goes to standard error
    #[arg(long)]
    json: bool,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<()> {
    // The program may run for long, so a database that cannot be written is refused first.
    Database::open(&args.database.db)?.atomically(|| anyhow::Ok(()))?;
    unix::catch_signals()?;
    let scratch = Scratch::new()?;
    let captures = args.capture(&scratch)?;
    let time_of =
        |captures: &[Capture]| captures.iter().map(|capture| capture.facts.seconds).sum::<f64>().max(1e-6);
    let mut total = time_of(&captures);
    let observed_total = total;
    let is_used = |api: &Api| captures.iter().any(|capture| capture.facts.kernel.api == *api);
    let apis = Vec::from_iter([Api::Cuda, Api::OpenCl].into_iter().filter(is_used));
    let (devices, start) = (devices::discover(&apis, &scratch)?, Instant::now());
    let (mut reports, mut rows, mut outcome) = (Vec::new(), Vec::new(), Ok(()));
    for (index, capture) in captures.iter().enumerate().take_while(|_| !unix::is_interrupted()) {
        let name = &capture.facts.kernel.source_name;
        let (launches, own) = (capture.facts.launches, capture.facts.seconds);
        let is_worth = |capture: &Capture| capture.facts.seconds >= LEAST_SHARE * total;
        let worth = &captures[index..][..captures[index..].partition_point(is_worth)];
        if worth.is_empty() {
            break;
        }
        text::note(&format!(
            "{name}: {launches} {}, {:.0}% of the kernel time",
            if launches == 1 { "launch" } else { "launches" },
            100.0 * own / total
        ));
        let part = own / time_of(worth);
        // A search can overrun, and must not leave the later ones nothing.
        let time = args.time().map(|time| {
            time.saturating_sub(start.elapsed())
                .mul_f64(part * SEARCHING)
                .max(time.mul_f64(own / observed_total / 2.0))
        });
        match args.tune(capture, &devices, time, &scratch) {
            Ok(report) => {
                // A lone launch may have paid for starting the driver's threads, and must not dwarf the other kernels.
                let replayed_ms = report.search.reference().and_then(|original| original.trial.time_ms);
                total -=
                    replayed_ms.filter(|_| launches == 1).map_or(0.0, |time| (own - time / 1e3).max(0.0));
                rows.extend(row(name, &report));
                reports.push(report);
            }
            Err(error) if error.is::<CutShort>() || error.is::<io::Error>() => {
                outcome =
                    outcome.and(scratch.check_room()).and(Err(error.context(format!("cannot tune {name}"))));
            }
            Err(error) => text::note(&format!("warning: {name} stays as it is: {error:#}")),
        }
    }
    if args.json {
        text::print(&summary::document(&reports).to_string())?;
    } else if !reports.is_empty() {
        text::print(&text::table(&["kernel", "time", "speed-up", "variants", "winner"], &rows))?;
        let database = text::shell_word(&args.database.db.to_string_lossy());
        text::note(&match captures.iter().any(Capture::is_opencl) {
            true => format!(
                "`ktune best KERNEL --source --db {database}` prints a winner's source, and how to launch it"
            ),
            false => format!("run the program with KTUNE_DB={database} to launch the winners"),
        });
    }
    outcome
}

/// A failure that is not the kernel's, and makes the command fail.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct CutShort(String);

/// The search's own reasons are worded for those who wrote a spec.
fn fault_of_original(report: &Report) -> Option<&str> {
    let original = &report.search.reference()?.trial;
    (original.status == ktune_model::Status::Wrong).then(|| match original.reason.as_str() {
        why if why.contains("are unchanged") => CHANGES_NOTHING,
        why if why.contains("values differ") => {
            "its result varies from run to run, as after a race or atomics on floats"
        }
        why => why,
    })
}

/// The winner is shown by how it differs from the original.
fn row(kernel: &str, Report { search, .. }: &Report) -> Option<Vec<String>> {
    let (best, original) = (&search.entries[search.best?].trial, &search.reference()?.trial);
    let mut changes = best.params.clone();
    changes.retain(|name, value| original.params.get(name) != Some(value) && (name != "KP_DERIVED"));
    let winner =
        if best.is_reference { "the original".into() } else { text::params(&changes).replace("KP_", "") };
    Some(vec![
        kernel.into(),
        text::milliseconds(best.time_ms?),
        text::speed_up(original.time_ms, best.time_ms?),
        search.entries.len().to_string(),
        winner,
    ])
}

impl Args {
    fn time(&self) -> Option<Duration> {
        match self.budget {
            Some(Budget::Variants(_)) => None,
            Some(Budget::Time(time)) => Some(time),
            None => Some(DEFAULT_TIME),
        }
    }

    fn capture(&self, scratch: &Scratch) -> Result<Vec<Capture>> {
        let (folder, program) = (scratch.new_directory()?, self.command[0].display());
        let output = if self.json { std::io::stderr().into() } else { Stdio::inherit() };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env(ktune_capture::RUNTIME_VARIABLE, &folder).stdout(output);
        layer::watch(&mut command, &folder).with_context(scratch::no_room)?;
        let status = command.status().with_context(|| match program.to_string().contains('/') {
            true => format!("cannot run {program}; name an executable file"),
            false => format!("cannot run {program}; for one in this folder, write ./{program}"),
        })?;
        ensure!(
            status.success(),
            "{program} ended with {status}, so nothing was tuned; give it a run that succeeds"
        );
        scratch.check_room()?;
        let captures = Capture::all_in(&folder)?;
        let is_unsaved = |capture: &Capture| {
            capture.facts.saved.as_ref().is_err_and(|why| why == ktune_capture::UNWRITTEN)
        };
        ensure!(!captures.iter().any(is_unsaved), scratch::no_room());
        ensure!(
            !captures.is_empty(),
            "{program} launched no kernel through OpenCL or kport's runtime; if it is a CUDA program, build it with `kport cc`"
        );
        Ok(captures)
    }

    fn tune(
        &self,
        capture: &Capture,
        devices: &[Found],
        max_time: Option<Duration>,
        scratch: &Scratch,
    ) -> Result<Report> {
        capture.saved()?;
        let launch = Duration::from_secs_f64(capture.facts.seconds / capture.facts.launches.max(1) as f64);
        ensure!(
            self.time().is_none_or(|time| LEAST_LAUNCHES * launch <= time),
            "a launch takes {:.1} s, which leaves no time for a variant; try --budget {}s",
            launch.as_secs_f64(),
            (4 * LEAST_LAUNCHES * launch).as_secs() + 1
        );

        let is_it = |found: &&Found| {
            let identity = &found.info.identity;
            identity.name == capture.facts.kernel.device.trim()
                && identity.platform == capture.facts.kernel.platform.trim()
        };
        let device = devices
            .iter()
            .find(is_it)
            .with_context(|| format!("ktune does not see {}", capture.facts.kernel.device))?;
        let written = Written::new(capture)?;
        let project = written.project()?;
        let name = &capture.facts.kernel.source_name;
        project
            .warnings
            .iter()
            .filter(|_| project.is_derived())
            .for_each(|warning| text::note(&format!("warning: {name}: {warning}")));
        let mut settings = Settings {
            database: self.database.db.clone(),
            strategy: None,
            openings: Vec::new(),
            least_gain: Some(if device.info.is_cpu() { LEAST_GAIN_ON_CPU } else { LEAST_GAIN }),
            max_variants: if let Some(Budget::Variants(count)) = self.budget { Some(count) } else { None },
            max_time,
            timeout: None,
            compile_timeout: Duration::from_secs(60),
            seed: 0,
            shard: Shard::WHOLE,
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
            cold_cache: false,
            retry_failed: false,
        };
        let search = |project: &Project, settings: &Settings| {
            let mut reports =
                search::run(project, &[Size::new()], std::slice::from_ref(device), settings, scratch);
            let report = reports.pop().context("interrupted")?;
            match &report.search.error {
                Some(error) if report.search.was_cut_short => bail!(CutShort(error.clone())),
                _ => Ok(report),
            }
        };
        let mut report = search(&project, &settings)?;
        if fault_of_original(&report) == Some(CHANGES_NOTHING) {
            let replaced = written.replace_zeros()?;
            if !replaced.is_empty() {
                let names = replaced.join(", ");
                text::note(&format!(
                    "{name}: its saved launch changes nothing, so random values replace the zeros in {names}"
                ));
                settings.timeout = Some((launch * 20).max(Duration::from_secs(5)));
                report = search(&written.project()?, &settings)?;
                ensure!(
                    fault_of_original(&report).is_some() || report.search.error.is_none(),
                    "it crashes or does not end on random values; give it a run on real data"
                );
            }
        }
        std::fs::remove_dir_all(&capture.folder)?;
        if let Some(warning) = report.search.warnings.iter().find(|warning| *warning == SAME_WIDTH_WARNING) {
            text::note(&format!("warning: {name}: {warning}"));
        }
        if let Some(fault) = fault_of_original(&report) {
            bail!("{fault}");
        }
        if let Some(error) = &report.search.error {
            bail!("{error}");
        }
        ensure!(report.search.best.is_some(), "no variant was timed");
        Ok(report)
    }
}
