use crate::{exchange::recorded::Recording, text};
use anyhow::{Context, Result};
use ktune_core::strategy::{Kind, Prior};
use serde_json::json;
use std::{
    num::NonZero,
    path::PathBuf,
    time::{Duration, Instant},
};

/// Run a strategy over a recorded space, with no device
#[derive(clap::Args)]
#[command(after_help = "Example:
  ktune replay gemm.csv.gz --budget 50 --seeds 20 --prior other-gpu.csv.gz")]
pub struct Args {
    /// CSV with the parameters and then time_ms, or a Kernel Tuner cache; either may be gzipped
    space: PathBuf,
    /// Variants to try in each search
    #[arg(long, value_name = "N")]
    budget: NonZero<usize>,
    /// How many searches to run, with the seeds 0 to K-1
    #[arg(long, value_name = "K", default_value = "20")]
    seeds: NonZero<u64>,
    /// The same kernel's space on another device, to start from
    #[arg(long, value_name = "SPACE")]
    prior: Vec<PathBuf>,
    /// exhaustive, random, annealing, swarm or model
    #[arg(long, default_value_t)]
    strategy: Kind,
    /// Variants to ask for before any of them is measured, as parallel compilation does
    #[arg(long, value_name = "N", default_value = "1")]
    batch: NonZero<usize>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

struct Run {
    seed: u64,
    rows: Vec<usize>,
    decisions: Vec<Duration>,
}

pub fn run(args: Args) -> Result<()> {
    let space = Recording::read(&args.space)?;
    let prior = |path: &PathBuf| {
        let prior = space.prior_from(&Recording::read(path)?);
        prior.with_context(|| {
            format!(
                "{} shares no parameter with {}; a prior must be of the same kernel",
                path.display(),
                args.space.display()
            )
        })
    };
    let priors = args.prior.iter().map(prior).collect::<Result<Vec<_>>>()?;
    let runs: Vec<Run> = (0..args.seeds.get()).map(|seed| search(&args, &space, &priors, seed)).collect();
    if args.json {
        let runs: Vec<_> = runs.iter().map(|run| json!({ "seed": run.seed, "rows": run.rows })).collect();
        return Ok(text::print(&json!({ "runs": runs }).to_string())?);
    }
    Ok(text::print(&summary(&space, &runs))?)
}

fn search(args: &Args, space: &Recording, priors: &[Prior], seed: u64) -> Run {
    let mut strategy = args.strategy.start(space, seed, priors);
    let mut run = Run { seed, rows: Vec::new(), decisions: Vec::new() };
    while run.rows.len() < args.budget.get() && !strategy.is_exhausted() {
        let start = Instant::now();
        let points = strategy.ask(args.batch.get().min(args.budget.get() - run.rows.len()));
        run.decisions.push(start.elapsed());
        for point in points {
            let row = space.row(&point);
            strategy.tell(&point, space.times[row]);
            run.rows.push(row);
        }
    }
    run
}

fn summary(space: &Recording, runs: &[Run]) -> String {
    let Some(optimum) = space.times.iter().flatten().copied().reduce(f64::min) else {
        return "every variant of this space failed".into();
    };
    let score = |run: &Run| {
        let found = run.rows.iter().filter_map(|&row| space.times[row]).reduce(f64::min);
        found.map_or(0.0, |found| if found > optimum { optimum / found } else { 1.0 })
    };
    let mut scores: Vec<f64> = runs.iter().map(score).collect();
    scores.sort_by(f64::total_cmp);
    let mut decisions: Vec<Duration> = runs.iter().flat_map(|run| run.decisions.clone()).collect();
    decisions.sort();
    format!(
        "optimum: {} among {} variants\n\
         optimum / best found: median {:.3}, worst {:.3}\n\
         time per decision: median {:.1?}, longest {:.1?}",
        text::milliseconds(optimum),
        space.times.len(),
        scores[scores.len() / 2].midpoint(scores[(scores.len() - 1) / 2]),
        scores[0],
        decisions[decisions.len() / 2],
        decisions[decisions.len() - 1],
    )
}
