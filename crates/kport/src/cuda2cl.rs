//! `kport cuda2cl`

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kport_translate::{Options, SIGNATURE, Target, cuda_to_opencl};

use crate::translate::{self, Direction};

/// Translates the kernels of a CUDA file to OpenCL C 1.2, and skips its host code
#[derive(clap::Args)]
#[command(after_help = "Examples:
  kport cuda2cl blur.cu
  kport cuda2cl blur.cu --target nvidia
  kport cuda2cl reduce.cu --instantiate 'reduce<float, 256>' -o - --manifest reduce.json")]
pub struct Args {
    #[command(flatten)]
    common: translate::Args,
    /// The architecture that __CUDA_ARCH__ names: sm_80, 80 or 800
    #[arg(long, default_value = "sm_80", value_parser = parse_arch)]
    arch: u32,
    /// The one driver that the output is for; `any` serves them all
    #[arg(long, default_value = "any", value_parser = target_parser())]
    target: Target,
    /// Translate this instance of a kernel template too
    #[arg(long, value_name = "KERNEL<ARGS>")]
    instantiate: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let options =
        Options { arch: args.arch, target: args.target, instantiate: args.instantiate, ..Options::default() };
    let direction = Direction {
        command: "kport cuda2cl",
        opposite: "kport cl2cuda",
        extension: "cl",
        signature: SIGNATURE,
        translate: cuda_to_opencl,
    };
    translate::run(args.common, options, &direction)
}

fn target_parser() -> impl TypedValueParser<Value = Target> {
    let names = PossibleValuesParser::new(Target::OPENCL.map(|target| target.name));
    names.try_map(|name| Target::named(&name).ok_or("no such target"))
}

fn parse_arch(text: &str) -> Result<u32, String> {
    let digits = text.trim_start_matches("sm_").trim_start_matches("compute_").trim_end_matches(['a', 'f']);
    match digits.parse() {
        Ok(short @ 10..200) => Ok(short * 10),
        Ok(long @ 200..2000) => Ok(long),
        _ => Err("expected an architecture such as sm_80".into()),
    }
}
