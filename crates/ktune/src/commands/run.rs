use super::values::{SizeValues, combinations, parse_seconds, parse_size};
use crate::devices::{self, Found};
use crate::kernel::KernelArgs;
use crate::split::{Job, Outcome};
use crate::{scratch::Scratch, text, unix};
use anyhow::{Result, bail, ensure};
use serde_json::json;
use std::{num::NonZero, path::PathBuf, time::Duration};

/// Run one kernel on several devices at once, each with its own winner, and check the result
#[derive(clap::Args)]
#[command(after_help = "Examples:
  ktune run gemm.cu --device all
  ktune run nbody.cl.j2 --device pocl/2 --size n=20000 --save results")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelArgs,
    /// As for `search`. Hardware that several drivers reach is used once, unless you give ids
    #[arg(long, value_name = "SEL", default_value = "all")]
    device: Vec<String>,
    /// The tuning database [default: ktune.db, if it exists]
    #[arg(long, value_name = "PATH", env = "KTUNE_DB")]
    db: Option<PathBuf>,
    /// Override one of the spec's sizes
    #[arg(long, value_name = "NAME=V", value_parser = parse_size)]
    size: Vec<SizeValues>,
    /// Timed runs, after one that learns the devices' speeds
    #[arg(long, value_name = "N", default_value = "3")]
    repeat: NonZero<usize>,
    /// How long one launch should take at most, to stay under a watchdog
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "0.25")]
    longest_launch: Duration,
    /// A device that takes longer over one launch is given up
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "60")]
    timeout: Duration,
    /// Do not compare with the reference, which runs whole on one device
    #[arg(long)]
    no_check: bool,
    /// Write each output to NAME.npy in this directory
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let database = args.db.as_deref().unwrap_or("ktune.db".as_ref());
    let project = args.kernel.load_for(database)?;
    ensure!(
        project.spec.can_split(),
        "the spec of {} does not say how to share its launch among devices\n  = help: add a table such as\n    \
         [split]\n    rows = \"n\"               # along the launch's last axis\n    \
         buffers = {{ out = \"n\" }}  # each output's elements in a row",
        args.kernel.file.display()
    );
    let [size] = &combinations(&args.size)[..] else { bail!("`ktune run` takes one value for each --size") };
    if let Some(named) = args.db.as_ref().filter(|named| !named.exists()) {
        bail!(ktune_db::Error::Missing(named.clone()));
    }
    unix::catch_signals()?;
    let scratch = Scratch::new()?;
    let devices = devices::select(&args.device, &scratch)?;
    let is_named = |device: &Found| args.device.iter().any(|selector| is_id_of(selector, &device.id));
    let job = Job {
        project: &project,
        size: project.size(size)?,
        database,
        scratch: &scratch,
        timeout: args.timeout,
        longest_launch: args.longest_launch,
        repeat: args.repeat.get(),
        is_checked: !args.no_check,
    };
    let outcome = job.run(devices, is_named)?;
    if let Some(directory) = &args.save {
        outcome.data.save(directory)?;
    }
    Ok(text::print(&if args.json { document(&outcome, &job) } else { table(&outcome, &job) })?)
}

/// `opencl:1/2` is the id of both `opencl:1/2.0` and `opencl:1/2.1`.
fn is_id_of(selector: &str, id: &str) -> bool {
    let selector = selector.trim().to_lowercase();
    id.strip_prefix(&selector).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn document(outcome: &Outcome, job: &Job) -> String {
    let devices = outcome.parts.iter().map(|(part, share)| {
        json!({
            "name": part.device.info.identity.name,
            "id": part.device.id,
            "params": part.params,
            "tuned": part.is_tuned,
            "rows": share.rows,
            "chunks": share.chunks,
            "error": share.failure,
        })
    });
    let devices: Vec<_> = devices.collect();
    json!({ "size": job.size, "time_ms": outcome.time_ms, "checked": job.is_checked, "devices": devices })
        .to_string()
}

fn table(outcome: &Outcome, job: &Job) -> String {
    let rows = outcome.parts.iter().map(|(part, share)| {
        let note = match &share.failure {
            Some(failure) => format!("failed: {}", failure.lines().next().unwrap_or_default()),
            None if part.is_tuned => String::new(),
            None => "not tuned here; see `ktune search`".into(),
        };
        vec![
            part.device.label(),
            text::params(&part.params),
            share.rows.to_string(),
            share.chunks.to_string(),
            note,
        ]
    });
    let table = text::table(&["device", "variant", "rows", "chunks", "note"], &rows.collect::<Vec<_>>());
    let verdict =
        if job.is_checked { "the result matches the reference" } else { "the result was not checked" };
    format!("{table}\n\n{} with transfers; {verdict}", text::milliseconds(outcome.time_ms))
}

#[cfg(test)]
mod tests {
    use super::is_id_of;

    #[test]
    fn a_divided_id_names_each_of_its_parts() {
        for selector in ["opencl:1/2", "opencl:1/2.1", " OpenCL:1/2"] {
            assert!(is_id_of(selector, "opencl:1/2.1"), "{selector}");
        }
        for selector in ["opencl", "opencl:1", "opencl:1/2", "pocl/24"] {
            assert!(!is_id_of(selector, "opencl:1/24.1"), "{selector}");
        }
    }
}
