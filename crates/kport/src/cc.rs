//! `kport cc` and `kport run`

use std::process::{ExitCode, ExitStatus};

use kport_cc::Error;

/// Builds a CUDA program for any GPU and for the CPU, in place of nvcc
#[derive(clap::Args)]
#[command(
    after_help = "Flags are nvcc's: -c, -o, -I, -D, -O, -g, -std, -l, -L, -Xcompiler, -arch, --keep and so on.
--toolkit prints a folder with bin/nvcc, include and lib64, for builds that want CUDA_HOME.

--sanitize builds kernels that check their accesses and barriers on the CPU; -G lets gdb into them.

When the program runs, KPORT_DEVICE picks its devices and KPORT_PROFILE names a file for a trace.

Examples:
  kport cc -O2 saxpy.cu -o saxpy && KPORT_DEVICE=cpu ./saxpy
  make NVCC=\"kport cc\""
)]
pub struct Args {
    /// Sources, objects and nvcc's flags
    #[arg(value_name = "FILE or FLAG", allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

/// Builds a CUDA program as `kport cc` does, and runs it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  kport run -O2 saxpy.cu -- 1000000")]
pub struct RunArgs {
    /// Sources and nvcc's flags, then `--` and the program's arguments
    #[arg(value_name = "FILE or FLAG", allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

pub fn build(args: Args) -> ExitCode {
    exit_code(kport_cc::build(&args.arguments))
}

pub fn run(args: RunArgs) -> ExitCode {
    let mut parts = args.arguments.splitn(2, |argument| argument == "--");
    exit_code(kport_cc::build_and_run(parts.next().unwrap_or_default(), parts.next().unwrap_or_default()))
}

fn exit_code(outcome: Result<Option<ExitStatus>, Error>) -> ExitCode {
    match outcome.map(|status| status.map(|status| (status.code(), status))) {
        Ok(None) => ExitCode::SUCCESS,
        Ok(Some((Some(code), _))) => ExitCode::from(code as u8),
        Ok(Some((None, status))) => {
            kport_text::note(format_args!("error: the program ended with {status}"));
            ExitCode::FAILURE
        }
        Err(error) => {
            kport_text::note(&error);
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
