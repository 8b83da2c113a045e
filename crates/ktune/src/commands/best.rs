use super::{DatabaseArg, selection::Selection};
use crate::text;
use anyhow::{Result, bail};
use ktune_db::{Database, Filter};
use ktune_model::Winner;
use serde_json::{Value, json};
use std::{fs, path::Path};

/// Show each device's winner
#[derive(clap::Args)]
pub struct Args {
    /// Only this kernel, by its name or its file
    kernel: Option<String>,
    #[command(flatten)]
    database: DatabaseArg,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print one winner's source, with its launch at the top
    #[arg(long, conflicts_with = "json")]
    source: bool,
    /// Only winners on devices with this in their name, platform, vendor, kind or API
    #[arg(long, value_name = "TEXT")]
    device: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    let path = &args.database.db;
    let mut winners = Database::open_read_only(path)?.winners(Filter::default())?;
    let selection = Selection::new(
        args.kernel.as_deref(),
        args.device.as_deref(),
        winners.iter().map(|winner| &winner.problem),
    );
    let hint = selection.hint(winners.iter().map(|winner| (&winner.problem, &winner.device)));
    winners.retain(|winner| selection.has(&winner.problem, &winner.device));
    if winners.is_empty() {
        let subject = args.kernel.map(|kernel| format!(" for `{kernel}`"));
        let place = args.device.map(|device| format!(" on `{device}`"));
        let (path, subject) = (path.display(), subject.into_iter().chain(place).collect::<String>());
        bail!("{path} holds no winner{subject};{hint} `ktune search FILE` finds one");
    }
    if args.source {
        let [winner] = &winners[..] else {
            let choices: Vec<_> = winners
                .iter()
                .map(|winner| format!("{} on {}", winner.problem.file, text::device(&winner.device)))
                .collect();
            bail!(
                "there are several winners: {}; name the file or give --device, or use `ktune show`, which takes --size",
                choices.join(", ")
            );
        };
        let title =
            format!("The winner on {}: {}", text::device(&winner.device), text::params(&winner.params));
        return Ok(text::print(&super::show::annotated(&title, &winner.details, "", &winner.source))?);
    }
    if args.json {
        let winners: Vec<_> = winners.iter().map(|w| document(w, path)).collect();
        return Ok(text::print(&json!({ "winners": winners }).to_string())?);
    }
    let header = ["kernel", "file", "size", "device", "winner", "time", "speed-up", "rate", "note"];
    let rows: Vec<_> = winners.iter().map(|winner| row(winner, path)).collect();
    Ok(text::print(&text::table(&header, &rows))?)
}

fn row(winner: &Winner, database: &Path) -> Vec<String> {
    let details = &winner.details;
    let note = match changed_input(winner, database) {
        Some(path) => format!("stale: {path} has changed"),
        None if details.field.is_empty() => "the search is unfinished".into(),
        None => String::new(),
    };
    vec![
        winner.problem.kernel.clone(),
        winner.problem.file.clone(),
        winner.problem.size_text(),
        text::device(&winner.device),
        text::params(&winner.params),
        text::milliseconds(winner.time_ms),
        text::speed_up(details.reference_ms, winner.time_ms),
        text::rates(details.flops, details.bytes, winner.time_ms, None),
        note,
    ]
}

fn document(winner: &Winner, database: &Path) -> Value {
    json!({
        "kernel": winner.problem.kernel,
        "file": winner.problem.file,
        "size": winner.problem.size,
        "device": winner.device,
        "params": winner.params,
        "time_ms": winner.time_ms,
        "reference_ms": winner.details.reference_ms,
        "stale": changed_input(winner, database).is_some(),
        "valid_sizes": winner.details.valid_sizes,
        "options": winner.details.options,
        "launches": winner.details.launches,
        "source": winner.source,
    })
}

/// A file that is absent says nothing: the database may have come from another machine.
fn changed_input<'a>(winner: &'a Winner, database: &Path) -> Option<&'a str> {
    let directory = database.parent()?;
    let changed = winner.details.inputs.iter().find(|input| {
        let bytes = fs::read(directory.join(&input.path));
        bytes.is_ok_and(|bytes| !input.matches(&bytes))
    });
    changed.map(|input| input.path.as_str())
}
