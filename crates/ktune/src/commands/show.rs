use super::DatabaseArg;
use super::values::{SizeValues, combinations, parse_size};
use crate::kernel::{self, KernelArgs};
use crate::search::{problem_of, trial_key};
use crate::{devices, scratch::Scratch, text};
use anyhow::Result;
use ktune_core::{Shard, Space};
use ktune_db::{Database, Filter};
use ktune_model::{Details, Launch, Trial};

/// Print a variant's final source, with its result and build log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune show gemm.cu --device cuda > winner.cu
  ktune show gemm.cl TM=8 PAD=0")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelArgs,
    /// The variant; other parameters have their first value [default: the winner, or else the reference]
    #[arg(value_name = "NAME=VALUE")]
    params: Vec<String>,
    /// As for `search`; the first device that matches is shown
    #[arg(long, value_name = "SEL", default_value = "all")]
    device: Vec<String>,
    #[command(flatten)]
    database: DatabaseArg,
    /// Override one of the spec's sizes
    #[arg(long, value_name = "NAME=V", value_parser = parse_size)]
    size: Vec<SizeValues>,
    /// Show the result of a search with --cold-cache
    #[arg(long)]
    cold_cache: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = args.kernel.load_for(&args.database.db)?;
    let device = devices::select(&args.device, &Scratch::new()?)?.remove(0);
    let instance = kernel::instance(&project, &combinations(&args.size)[0], &device.info)?;
    let (problem, identity) = (problem_of(&instance, args.cold_cache), &device.info.identity);
    let (mut trials, mut winner, mut other_sizes) = (Vec::new(), None, Vec::new());
    if args.database.db.exists() {
        let database = Database::open_read_only(&args.database.db)?;
        trials = database.trials(Filter { kernel: None, problem: Some(&problem), device: Some(identity) })?;
        winner = database.winner(&problem, identity)?.filter(|winner| winner.problem == problem);
        let filter = Filter { kernel: Some(&problem.kernel), problem: None, device: Some(identity) };
        let tuned = database.winners(filter)?.into_iter().map(|winner| winner.problem);
        let elsewhere =
            tuned.filter(|other| other.revision == problem.revision && other.size != problem.size);
        other_sizes = elsewhere.map(|other| other.size_text().replace(' ', " --size ")).collect();
    }
    let space = Space::new(&instance, Shard::WHOLE)?;
    let winner = winner.and_then(|winner| space.point_of(&winner.params)).filter(|point| space.allows(point));
    if winner.is_none() && args.params.is_empty() {
        let way_out = match &other_sizes[..] {
            [] => "`ktune search` finds one".into(),
            sizes => format!("there is one for `--size {}`", sizes.join("` and `--size ")),
        };
        text::note(&format!(
            "warning: no winner on {} at this size, so this is the reference; {way_out}",
            device.label()
        ));
    }
    let point = winner
        .clone()
        .filter(|_| args.params.is_empty())
        .map_or_else(|| kernel::point_of(&args.params, &project), Ok)?;
    let (params, variant) =
        (instance.params(&point), instance.variant(&point).map_err(ktune_core::Error::from)?);
    let key = trial_key(&problem, identity, &params, Some(&variant));
    let role = if winner == Some(point) { "The winner" } else { "A variant" };
    let title = format!("{role} on {}: {}", device.label(), text::params(&params));
    let outcome = trials.iter().find(|trial| trial.key == key).map_or("Not tried yet".into(), outcome);
    Ok(text::print(&annotated(&title, &variant.details, &outcome, &variant.source))?)
}

/// What is said of a variant goes in comments, so that the whole compiles.
pub fn annotated(title: &str, details: &Details, outcome: &str, source: &str) -> String {
    let mut head = format!("{title}\n");
    for Launch { kernel, global, local, .. } in &details.launches {
        let local = if local.is_empty() { "of the driver's choice".into() } else { format!("{local:?}") };
        head += &format!("Launch {kernel} with global {global:?} and local {local}\n");
    }
    if details.size_specific {
        head += "The tuned size is written into this source, so it is right for no other\n";
    }
    if let Some(conditions) = details.valid_sizes.as_ref().filter(|conditions| !conditions.is_empty()) {
        head += &format!("It is right only where {}\n", crate::search::in_words(conditions));
    }
    if !details.options.is_empty() {
        head += &format!("Options: {}\n", details.options.join(" "));
    }
    let comments = (head + outcome)
        .lines()
        .map(|line| format!("// {}\n", line.trim_end_matches(['\\', ' '])))
        .collect::<String>();
    format!("{comments}\n{source}")
}

fn outcome(trial: &Trial) -> String {
    let result = trial.time_ms.map_or(trial.reason.clone(), |time| {
        format!("{} over {} runs", text::milliseconds(time), trial.runs)
    });
    let log = if trial.build_log.is_empty() { "empty".into() } else { format!("\n{}", trial.build_log) };
    format!("Result: {}, {result}\nBuild log: {log}", trial.status)
}
