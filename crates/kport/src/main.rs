//! The `kport` command line.

mod cc;
mod check;
mod cl2cuda;
mod cuda2cl;
mod output;
mod translate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use kport_text::note;

// Translation is mostly small allocations, which this serves faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Ports GPU kernels between CUDA and OpenCL.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  kport cc -O2 saxpy.cu -o saxpy && ./saxpy
  kport cuda2cl blur.cu -o blur.cl
  kport check kernels/ --std 1.2"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Cuda2cl(cuda2cl::Args),
    Cl2cuda(cl2cuda::Args),
    Check(check::Args),
    Cc(cc::Args),
    Run(cc::RunArgs),
    #[command(flatten)]
    Manual(kport_cli::Manual),
}

fn main() -> ExitCode {
    let result = match kport_cli::parse::<Cli>().command {
        Command::Cuda2cl(args) => cuda2cl::run(args),
        Command::Cl2cuda(args) => cl2cuda::run(args),
        Command::Check(args) => check::run(args),
        Command::Cc(args) => return cc::build(args),
        Command::Run(args) => return cc::run(args),
        Command::Manual(manual) => manual.run(Cli::command()).map_err(Into::into),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    match error.downcast_ref::<kport_translate::Error>() {
        Some(rendered) => note(rendered),
        None => note(format_args!("error: {error:#}")),
    }
    ExitCode::FAILURE
}

#[test]
fn every_command_has_an_example_that_parses() {
    assert_eq!(kport_cli::bad_examples(Cli::command()), [""; 0]);
}
