use super::{DatabaseArg, selection::Selection};
use crate::{exchange, report};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// Write the results as one self-contained HTML page
#[derive(clap::Args)]
#[command(after_help = "Example:
  ktune report gemm -o gemm.html")]
pub struct Args {
    /// Only this kernel, by its name or its file
    kernel: Option<String>,
    #[command(flatten)]
    database: DatabaseArg,
    /// `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "ktune-report.html")]
    output: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let path = &args.database.db;
    let mut results = exchange::open_results(path)?;
    let selection = Selection::new(args.kernel.as_deref(), None, results.problems());
    let hint = selection.hint(results.searches().iter().map(|(problem, device)| (problem, device)));
    results.retain(|problem, device| selection.has(problem, device));
    let subject = args.kernel.map_or(String::new(), |kernel| format!(" of `{kernel}`"));
    ensure!(
        !results.searches().is_empty(),
        "{} holds no trials{subject};{hint} `ktune search FILE` makes some",
        path.display()
    );
    exchange::write_output(&args.output, &report::page(&results)?, "<title>ktune report", [path])?;
    if args.output != Path::new("-") {
        kport_text::note(format_args!("wrote {}", args.output.display()));
    }
    Ok(())
}
