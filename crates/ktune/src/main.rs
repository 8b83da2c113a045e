//! The `ktune` command line.

mod app;
mod commands;
mod devices;
mod embed;
mod exchange;
mod guess;
mod kernel;
mod peak;
mod report;
mod scratch;
mod search;
mod split;
mod templates;
mod text;
mod translate;
mod unix;
mod worker;

use clap::Parser;
use std::{io, process::ExitCode};

/// Finds the fastest correct variant of a CUDA or OpenCL kernel on each device.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  ktune devices
  ktune search blur.cu --device all && ktune best
  ktune app -- ./solver input.dat"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    unix::share_heaps_if_limited();
    match kport_cli::parse::<Cli>().command.run() {
        Ok(()) if unix::is_interrupted() => unix::INTERRUPTED_STATUS.into(),
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            text::note(&format!("error: {error:#}"));
            if unix::is_interrupted() { unix::INTERRUPTED_STATUS.into() } else { ExitCode::FAILURE }
        }
    }
}

/// `ktune best | head` is not a failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<io::Error>();
    error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

#[test]
fn every_command_has_an_example_that_parses() {
    assert_eq!(kport_cli::bad_examples(<Cli as clap::CommandFactory>::command()), [""; 0]);
}
