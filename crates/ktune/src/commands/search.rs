use super::DatabaseArg;
use super::values::{SizeValues, combinations, parse_seconds, parse_size, seconds};
use crate::devices::{self, Found};
use crate::kernel::{self, KernelArgs};
use crate::peak::{self, Peak};
use crate::scratch::Scratch;
use crate::search::{self, Report, Settings, summary};
use crate::{text, unix};
use anyhow::{Context, Result, bail};
use ktune_core::{Project, Shard, strategy};
use ktune_db::Database;
use std::{collections::HashMap, num::NonZero, thread, time::Duration};

/// Try a kernel's variants on each device, and keep the fastest that is right
///
/// A variant must give the reference's output, and one that could win must also do so at smaller sizes and on data of
/// both signs. In the spec, `rtol` sets how far it may differ, and `expect` names a file with the right output.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune search blur.cu
  ktune search gemm.cl --device gpu --size n=1024,4096 --budget 100
  ktune search gemm.cu --device cuda --budget 10m --json")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelArgs,
    /// all, cpu, gpu, cuda, opencl, an id from `ktune devices`, or part of a name; SEL/N for N sub-devices; may be repeated
    #[arg(long, value_name = "SEL", default_value = "all")]
    device: Vec<String>,
    #[command(flatten)]
    database: DatabaseArg,
    /// Override one of the spec's sizes; each of several values is tuned
    #[arg(long, value_name = "NAME=V[,V...]", value_parser = parse_size)]
    size: Vec<SizeValues>,
    /// exhaustive, random, annealing, swarm or model [default: exhaustive for a small space with no budget, else model]
    #[arg(long, value_name = "NAME")]
    strategy: Option<strategy::Kind>,
    /// Per device: a number of variants, or a time such as 90s, 10m or 8h; may be repeated
    #[arg(long, value_name = "N|TIME", value_parser = parse_budget)]
    budget: Vec<Budget>,
    /// Try this variant first; parameters that are left out have their first value; may be repeated
    #[arg(long = "try", value_name = "NAME=V[,NAME=V...]")]
    openings: Vec<String>,
    /// The limit on one run of a variant [default: 20 times the best so far, and at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// The limit on compiling a variant
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "60")]
    compile_timeout: Duration,
    /// Seeds the strategy
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Search only part K of N, counted from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    /// Compile this many variants at once [default: one per core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Empty the device's caches before each timed run
    #[arg(long)]
    cold_cache: bool,
    /// Try again the variants that failed in earlier runs
    #[arg(long)]
    retry_failed: bool,
    /// Print one JSON document, with every trial
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy)]
pub enum Budget {
    Variants(usize),
    Time(Duration),
}

pub fn run(args: Args) -> Result<()> {
    let project = args.kernel.load_for(&args.database.db)?;
    if let Some(guess) = &project.guess {
        let file = args.kernel.file.display();
        let spec = guess.text.trim_end().replace('\n', "\n    ");
        text::note(&format!(
            "{file} has no spec, so ktune assumed this one (`ktune init` writes it out):\n\n    {spec}\n"
        ));
        guess.check(&args.kernel.file)?;
    }
    let settings = args.settings(&project)?;
    unix::catch_signals()?;
    let scratch = Scratch::new()?;
    let devices = usable(devices::select(&args.device, &scratch)?);
    // Refuses a bad database once, and not once for each device.
    drop(Database::open(&args.database.db)?);
    let reports = search::run(&project, &combinations(&args.size), &devices, &settings, &scratch);
    if args.json {
        text::print(&summary::document(&reports).to_string())?;
    } else if reports.iter().any(|report| !report.search.entries.is_empty()) {
        text::print(&summary::table(&reports, &peaks(&reports)))?;
    }
    verdict(&reports, args.shard)
}

impl Args {
    fn settings(&self, project: &Project) -> Result<Settings> {
        let (mut max_variants, mut max_time) = (None, None);
        for budget in &self.budget {
            match *budget {
                Budget::Variants(count) => max_variants = Some(count),
                Budget::Time(time) => max_time = Some(time),
            }
        }
        let openings = self.openings.iter().map(|text| {
            let assignments: Vec<_> = text.split([',', ' ']).filter(|part| !part.is_empty()).collect();
            kernel::point_of(&assignments, project).with_context(|| format!("cannot --try {text}"))
        });
        Ok(Settings {
            openings: openings.collect::<Result<_>>()?,
            database: self.database.db.clone(),
            strategy: self.strategy,
            max_variants,
            max_time,
            timeout: self.timeout,
            compile_timeout: self.compile_timeout,
            seed: self.seed,
            shard: self.shard,
            jobs: self
                .jobs
                .map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from),
            cold_cache: self.cold_cache,
            retry_failed: self.retry_failed,
            least_gain: None,
        })
    }
}

/// By device id, for the devices whose winner has a rate to compare.
fn peaks(reports: &[Report]) -> HashMap<String, Peak> {
    let mut rated: Vec<_> = reports.iter().filter(|report| report.search.work != (None, None)).collect();
    rated.dedup_by_key(|report| &report.device.id);
    let rated = rated.into_iter().take_while(|_| !unix::is_interrupted());
    rated.filter_map(|Report { device, .. }| Some((device.id.clone(), peak::measure(device)?))).collect()
}

/// Leaves out the devices whose results would be another's.
fn usable(devices: Vec<Found>) -> Vec<Found> {
    let mut usable: Vec<Found> = Vec::new();
    for device in devices {
        if let Some(twin) = usable.iter().find(|other| other.info.identity == device.info.identity) {
            text::note(&format!(
                "note: skipping {}: the results for {} hold for it too",
                device.label(),
                twin.id
            ));
        } else {
            usable.push(device);
        }
    }
    usable
}

/// Says what went wrong. A search with a winner has not failed, unless it could not finish.
fn verdict(reports: &[Report], shard: Shard) -> Result<()> {
    let mut errors: Vec<(String, &str)> = Vec::new();
    for Report { device, search, .. } in reports {
        search.warnings.iter().for_each(|warning| text::note(&format!("warning: {}: {warning}", device.id)));
        let is_empty_handed = search.best.is_none() && shard == Shard::WHOLE && !unix::is_interrupted();
        let Some(error) = search.error.as_deref().or(is_empty_handed.then_some("every variant failed"))
        else {
            continue;
        };
        match errors.iter_mut().find(|(_, known)| *known == error) {
            Some((devices, _)) => *devices += &format!(", {}", device.id),
            None => errors.push((device.id.clone(), error)),
        }
    }
    let has_winner = |report: &Report| report.search.best.is_some();
    let is_cut_short =
        reports.iter().any(|report| report.search.error.is_some() && !report.search.has_bad_reference);
    let errors: Vec<_> = errors.iter().map(|(devices, error)| format!("{devices}: {error}")).collect();
    if !errors.is_empty() && (is_cut_short || !reports.iter().any(has_winner)) {
        bail!("{}", errors.join("\nerror: "));
    }
    errors.iter().for_each(|error| text::note(&format!("warning: no winner on {error}")));
    if unix::is_interrupted() {
        let state = if reports.iter().any(has_winner) {
            "this is the best so far"
        } else {
            "no variant has passed yet"
        };
        text::note(&format!("interrupted: {state}; run the same command to resume"));
    }
    Ok(())
}

pub fn parse_budget(text: &str) -> Result<Budget, &'static str> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0)];
    let time = units.into_iter().find_map(|(unit, scale)| seconds(text.strip_suffix(unit)?, scale));
    let variants = text.parse().ok().filter(|&count| count > 0);
    let budget = variants.map(Budget::Variants).or(time.map(Budget::Time));
    budget.ok_or("write a number of variants from 1, or a time such as 90s, 10m or 8h")
}
