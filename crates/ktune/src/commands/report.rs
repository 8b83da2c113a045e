use super::DatabaseArg;
use crate::{exchange, report};
use anyhow::{Result, ensure};
use ktune_db::Problem;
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
    let mut contents = exchange::read_results(path)?;
    if let Some(wanted) = &args.kernel {
        let selects =
            |problem: &Problem| problem.kernel == *wanted || Path::new(wanted).ends_with(&problem.file);
        contents.trials.retain(|trial| selects(&trial.problem));
    }
    let subject = args.kernel.map_or(String::new(), |kernel| format!(" of `{kernel}`"));
    ensure!(
        !contents.trials.is_empty(),
        "{} holds no trials{subject}; `ktune search FILE` makes some",
        path.display()
    );
    exchange::write_output(&args.output, &report::page(&contents)?, [path])?;
    if args.output != Path::new("-") {
        kport_text::note(format_args!("wrote {}", args.output.display()));
    }
    Ok(())
}
