use super::DatabaseArg;
use crate::{embed, exchange};
use anyhow::Result;
use ktune_build::{Builder, internal::collect};
use std::path::{self, PathBuf};

/// Write a C and C++ header that holds the winners, and picks and launches them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune embed gemm.cu -o kernels.h
  ktune embed --cmake -o ktune.cmake")]
pub struct Args {
    /// Kernel files [default: every kernel in the database]
    files: Vec<PathBuf>,
    #[command(flatten)]
    database: DatabaseArg,
    /// `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Also write a Makefile rule that lists what the header depends on
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Fail, rather than warn, if a kernel has changed since it was tuned
    #[arg(long)]
    deny_stale: bool,
    /// Declare that the kernels handle sizes that their work-groups and tiles do not divide
    #[arg(long)]
    any_size: bool,
    /// Write the CMake module that defines ktune_embed() instead
    #[arg(long, conflicts_with_all = ["files", "depfile", "deny_stale", "any_size"])]
    cmake: bool,
}

pub fn run(args: Args) -> Result<()> {
    if args.cmake {
        return exchange::write_output(
            &args.output,
            embed::CMAKE_MODULE,
            "Written by `ktune embed --cmake`",
            [],
        );
    }
    let builder = Builder::new(&args.database.db).deny_stale(args.deny_stale).any_size(args.any_size);
    let collection = collect(&args.files.iter().fold(builder, Builder::kernel))?;
    for warning in &collection.warnings {
        kport_text::note(format_args!("warning: {warning}"));
    }
    let header = embed::header(&collection.kernels)?;
    exchange::write_output(&args.output, &header, "Written by `ktune embed`", &collection.inputs)?;
    let Some(depfile) = &args.depfile else { return Ok(()) };
    let word = |path: &PathBuf| {
        let text = path.to_string_lossy().replace('$', "$$");
        text.replace('#', "\\#").replace(' ', "\\ ")
    };
    let inputs = collection.inputs.iter().map(|input| Ok(format!(" {}", word(&path::absolute(input)?))));
    let rule = format!("{}:{}\n", word(&args.output), inputs.collect::<Result<String>>()?);
    // Ninja allows no comment there, so the rule is known by its target.
    let mark = format!("{}: /", word(&args.output.file_name().unwrap_or_default().into()));
    exchange::write_output(depfile, &rule, &mark, &collection.inputs)
}
