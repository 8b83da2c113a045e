use super::{DatabaseArg, selection::Selection};
use crate::{
    exchange::{self, tables},
    text,
};
use anyhow::{Result, ensure};
use ktune_db::{Changes, Contents, Database, Filter, Results};
use ktune_model::Problem;
use std::io;
use std::path::{Path, PathBuf};

/// Merge, export, import and prune databases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune db merge ktune.db laptop.db
  ktune db export -o tuning.json")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add the results of FROM to INTO, in any order and any number of times
    #[command(after_help = "Example:
  ktune db merge ktune.db ktune-shards/shard-*.db laptop.json")]
    Merge {
        /// Made if it does not exist
        into: PathBuf,
        /// Databases, text exports or Kernel Tuner caches
        #[arg(required = true)]
        from: Vec<PathBuf>,
    },
    /// Add text exports or Kernel Tuner caches to the database
    #[command(after_help = "Example:
  ktune db import tuning.json --db ktune.db")]
    Import {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        database: DatabaseArg,
    },
    /// Write the results as text for version control, as CSV or as T4
    #[command(after_help = "Examples:
  ktune db export -o tuning.json
  ktune db export --kernel gemm --device gpu -o gemm.csv")]
    Export(Export),
    /// Remove the results of each kernel's earlier revisions
    #[command(after_help = "Example:
  ktune db prune --dry-run")]
    Prune {
        #[command(flatten)]
        database: DatabaseArg,
        /// Only count them
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(clap::Args)]
struct Export {
    #[command(flatten)]
    database: DatabaseArg,
    /// `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// [default: csv for a FILE that ends in .csv, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Only this kernel, by its name or its file
    #[arg(long)]
    kernel: Option<String>,
    /// Only this size
    #[arg(long, value_name = "NAME=V")]
    size: Vec<String>,
    /// Only devices with this in their name, platform, vendor, kind or API
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
    /// Leave out the winners' binaries; programs then compile the source when they start
    #[arg(long)]
    no_binaries: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Csv,
    T4,
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::Merge { into, from } => merge(&into, &from),
        Action::Import { files, database } => merge(&database.db, &files),
        Action::Export(export) => export.run(),
        Action::Prune { database, dry_run } => {
            // Opening for writing would make a database that is not there.
            drop(Database::open_read_only(&database.db)?);
            let removed = summarize(Database::open(&database.db)?.prune(dry_run)?);
            Ok(text::print(&format!("{} {removed}", if dry_run { "would remove" } else { "removed" }))?)
        }
    }
}

/// Reads every source first, so that one bad file changes nothing.
pub fn merge(into: &Path, sources: &[PathBuf]) -> Result<()> {
    let mut all = Contents::default();
    let stored = Database::open_read_only(into).and_then(|database| database.winners(Filter::default()));
    let mut known = stored.unwrap_or_default();
    for source in sources {
        let mut contents = exchange::read_results(source)?;
        exchange::rebase(&mut contents.winners, source, into);
        contents.keep_files_apart(into, &known);
        known.extend(contents.winners.iter().cloned());
        all.winners.extend(contents.winners);
        all.trials.extend(contents.trials);
    }
    let changes = Database::open(into)?.merge(&all)?;
    Ok(text::print(&format!("{}: added or updated {}", into.display(), summarize(changes)))?)
}

/// Prints the warnings, and gives the counts.
fn summarize(changes: Changes) -> String {
    changes.warnings.iter().for_each(|warning| text::note(&format!("warning: {warning}")));
    let counted = |n: usize, noun: &str| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
    format!("{} and {}", counted(changes.trials, "trial"), counted(changes.winners, "winner"))
}

impl Export {
    fn run(self) -> Result<()> {
        let path = &self.database.db;
        let mut results = exchange::open_results(path)?;
        let inputs = results.winners.iter().flat_map(|winner| &winner.details.inputs);
        let inputs: Vec<_> = inputs.map(|input| path.with_file_name("").join(&input.path)).collect();
        let selection = Selection::new(self.kernel.as_deref(), self.device.as_deref(), results.problems());
        let hint = selection.hint(results.searches().iter().map(|(problem, device)| (problem, device)));
        results.retain(|problem, device| selection.has(problem, device) && self.has_size(problem));
        ensure!(
            results.problems().next().is_some(),
            "{} holds no such results;{hint} `ktune best` lists its kernels, sizes and devices",
            path.display()
        );
        if self.no_binaries {
            results.winners.iter_mut().for_each(|winner| winner.binary.clear());
        }
        exchange::rebase(&mut results.winners, path, &self.output);
        let is_csv = self.output.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("csv"));
        type Writer = fn(&Results, &mut dyn io::Write) -> io::Result<()>;
        let (write, mark): (Writer, _) =
            match self.format.unwrap_or(if is_csv { Format::Csv } else { Format::Text }) {
                Format::Text => (Results::write_text, "\"ktune_export\":"),
                Format::Csv => (tables::csv, "time_ms,error_ms,runs,status"),
                Format::T4 => {
                    tables::narrow_for_t4(&mut results)?;
                    (tables::t4, "\"timeunit\":")
                }
            };
        exchange::stream_output(&self.output, mark, inputs.iter().chain([path]), |output| {
            write(&results, output)
        })
    }

    fn has_size(&self, problem: &Problem) -> bool {
        let size = problem.size_text();
        self.size.iter().all(|wanted| size.split(' ').any(|pair| pair == wanted))
    }
}
