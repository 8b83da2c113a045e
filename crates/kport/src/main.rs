//! The `kport` command line.

mod cc;
mod check;
mod cl2cuda;
mod cuda2cl;
mod output;
mod translate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

// Translation is mostly small allocations, which this serves faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Ports GPU kernels between CUDA and OpenCL.
#[derive(Parser)]
#[command(version)]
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
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Cuda2cl(args) => cuda2cl::run(args),
        Command::Cl2cuda(args) => cl2cuda::run(args),
        Command::Check(args) => check::run(args),
        Command::Cc(args) => return cc::build(args),
        Command::Run(args) => return cc::run(args),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    match error.downcast_ref::<kport_translate::Error>() {
        Some(rendered) => eprintln!("{rendered}"),
        None => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}
