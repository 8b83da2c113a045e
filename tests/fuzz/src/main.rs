//! Seeded mutation fuzzers. Any answer is right but a panic, a crash, a hang or a gigabyte.
//!
//! A case's number is its seed, so every finding can be made again.

mod mutate;
mod supervise;
mod targets;

use std::alloc::System;
use std::ops::Range;
use std::process::ExitCode;

use clap::Parser;

use targets::Target;

#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, 1 << 30);

#[derive(Parser)]
struct Args {
    target: Target,
    /// The number of the first case
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Stop after this many cases
    #[arg(long, default_value_t = u64::MAX)]
    cases: u64,
    /// Stop after this long
    #[arg(long, default_value_t = 20)]
    minutes: u64,
    /// Where the inputs of findings go
    #[arg(long, value_name = "DIR", default_value = "target/fuzz")]
    findings: std::path::PathBuf,
    /// Run the cases in this process, and stop at the first finding
    #[arg(long)]
    worker: bool,
}

impl Args {
    fn range(&self) -> Range<u64> {
        self.from..self.from.saturating_add(self.cases)
    }
}

fn main() -> std::io::Result<ExitCode> {
    let args = Args::parse();
    if args.worker {
        work(&args)?;
        return Ok(ExitCode::SUCCESS);
    }
    let supervise::Tally { executions, accepted, findings } = supervise::run(&args)?;
    println!("{executions} executions, {accepted} accepted, {findings} findings");
    Ok(if findings == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints a line for each case that ends: whether its input was accepted.
fn work(args: &Args) -> std::io::Result<()> {
    // The translator turns its own panics into errors, which would hide them.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(101);
    }));
    let samples = args.target.samples()?;
    for number in args.range() {
        println!("{}", args.target.run(&args.target.case(&samples, number)));
    }
    Ok(())
}
