//! `kport cl2cuda`

use anyhow::Result;
use kport_translate::{CUDA_SIGNATURE, Options, opencl_to_cuda};

use crate::translate::{self, Direction};

/// Translates the kernels of an OpenCL C file to CUDA
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kport cl2cuda blur.cl
  kport cl2cuda gemm.cl -D TILE=32 -o - --manifest gemm.json")]
pub struct Args {
    #[command(flatten)]
    common: translate::Args,
    /// The version that __OPENCL_C_VERSION__ names; the features of every version are accepted
    #[arg(long, default_value = "1.2", value_name = "VERSION", value_parser = parse_version)]
    std: u32,
}

pub fn run(args: Args) -> Result<()> {
    let options = Options { opencl_version: args.std, ..Options::default() };
    let direction = Direction {
        command: "kport cl2cuda",
        opposite: "kport cuda2cl",
        extension: "cu",
        signature: CUDA_SIGNATURE,
        translate: opencl_to_cuda,
    };
    translate::run(args.common, options, &direction)
}

/// `1.2` or `CL1.2` as 120.
pub fn parse_version(text: &str) -> Result<u32, String> {
    match text.to_uppercase().trim_start_matches("CL") {
        version @ ("1.0" | "1.1" | "1.2" | "2.0" | "2.1" | "2.2" | "3.0") => {
            Ok(10 * version.replace('.', "").parse::<u32>().expect("these are digits"))
        }
        _ => Err("expected 1.0, 1.1, 1.2, 2.0, 2.1, 2.2 or 3.0".into()),
    }
}
