use crate::exchange::{self, t1::Problem};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

/// Turn a T1 problem file into a spec beside its kernel
#[derive(clap::Args)]
#[command(after_help = "Example:
  ktune convert problem.json && ktune search gemm.cu")]
pub struct Args {
    /// The T1 file, in JSON
    problem: PathBuf,
    /// Write the spec here instead; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let name = args.problem.display();
    let text = exchange::read_text(&args.problem)?;
    let problem: Problem =
        serde_json::from_str(&text).with_context(|| format!("{name} is not a T1 problem"))?;
    let places = ["", ".."].map(|up| args.problem.with_file_name(up).join(problem.kernel_file()));
    let kernel = places.iter().find(|path| path.is_file());
    let source = kernel.map(|path| exchange::read_text(path)).transpose()?;
    let spec = problem.to_spec(source.as_deref()).with_context(|| format!("cannot convert {name}"))?;
    if problem.has_references() {
        kport_text::note(
            "warning: `ReferenceArguments` is not used; variants are checked against the reference \
             configuration, unless the spec names a .npy file as `expect`",
        );
    }
    if let Some(output) = &args.output {
        return exchange::write_output(output, &spec, &spec, kernel.into_iter().chain([&args.problem]));
    }
    let kernel = kernel.with_context(|| {
        format!("{name}: its kernel is not at {}; name a file for the spec with -o", places[0].display())
    })?;
    let output = kernel.with_extension("toml");
    ensure!(!output.exists(), "{} exists and was left untouched; name a file with -o", output.display());
    exchange::write_output(&output, &spec, &spec, [&args.problem, kernel])?;
    kport_text::note(format_args!("wrote {}; now run `ktune search {}`", output.display(), kernel.display()));
    Ok(())
}
