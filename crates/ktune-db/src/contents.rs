//! A whole database in memory, and its text form.
//!
//! The text is one JSON document, laid out to diff well: a line for each line of a winner's
//! source, and one for each trial.

use crate::{Database, Error, Filter, Order, Results};
use base64::{Engine, engine::general_purpose::STANDARD};
use ktune_model::{Trial, Winner, content_hash};
use serde::{Deserialize, Serialize};
use serde_json::ser::to_string_pretty;
use std::{fs, io, io::Read, path::Path};

const TEXT_FORMAT: i64 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    pub winners: Vec<Winner>,
    pub trials: Vec<Trial>,
}

#[derive(Deserialize)]
struct Header {
    ktune_export: Option<i64>,
}

#[derive(Deserialize)]
struct Document {
    winners: Vec<TextWinner>,
    trials: Vec<Trial>,
}

#[derive(Serialize, Deserialize)]
struct TextWinner {
    problem: ktune_model::Problem,
    device: ktune_model::Device,
    trial: String,
    params: ktune_model::Params,
    time_ms: f64,
    decided_at: i64,
    details: ktune_model::Details,
    source: Vec<String>,
    source_hash: String,
    /// In base64.
    binary: String,
    /// Drivers crash on damaged binaries, and text gets edited.
    binary_hash: String,
}

impl Contents {
    /// For results as text, ktune's own or another tool's.
    pub const MAX_TEXT_BYTES: u64 = 512 << 20;

    /// Reads a database or its text export, whichever the file is.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotFound => Error::Missing(path.into()),
            _ => Error::Other(path.into(), error.to_string()),
        };
        let mut start = Vec::new();
        let file = fs::File::open(path).map_err(unreadable)?;
        file.take(64).read_to_end(&mut start).map_err(unreadable)?;
        if kport_text::decode(&start).trim_start().starts_with('{') {
            let bytes = kport_text::read_bytes(path, Self::MAX_TEXT_BYTES).map_err(unreadable)?;
            return Self::from_text(path, kport_text::decode(&bytes).as_bytes());
        }
        let database = Database::open_read_only(path)?;
        let winners = database.winners(Filter::default())?;
        Ok(Contents { winners, trials: database.trials(Filter::default())? })
    }

    /// The same contents always give the same text.
    pub fn to_text(&self) -> io::Result<String> {
        let mut text = Vec::new();
        Results::from(self.clone()).write_text(&mut text)?;
        String::from_utf8(text).map_err(io::Error::other)
    }

    fn from_text(path: &Path, text: &[u8]) -> Result<Self, Error> {
        let corrupt = |why: String| Error::Corrupt(path.into(), why);
        let malformed = |error: serde_json::Error| corrupt(error.to_string());
        match serde_json::from_slice::<Header>(text).map_err(malformed)?.ktune_export {
            Some(TEXT_FORMAT) => {}
            Some(format) if format > TEXT_FORMAT => return Err(Error::Newer(path.into(), format)),
            _ => return Err(Error::Foreign(path.into())),
        }
        let Document { winners, mut trials } = serde_json::from_slice(text).map_err(malformed)?;
        trials.sort_by(|a, b| (a.tried_at, &a.key).cmp(&(b.tried_at, &b.key)));
        let winners = winners.into_iter().map(|winner| winner.decode().map_err(corrupt));
        Ok(Contents { winners: winners.collect::<Result<_, _>>()?, trials })
    }
}

impl Results {
    pub fn write_text(&self, output: &mut dyn io::Write) -> io::Result<()> {
        let winners = to_string_pretty(&self.winners.iter().map(TextWinner::new).collect::<Vec<_>>())?;
        write!(output, "{{\n\"ktune_export\": {TEXT_FORMAT},\n\"winners\": {winners},\n\"trials\": [")?;
        let mut separator = "";
        self.for_each_trial(Order::BySearch, |trial| {
            write!(output, "{}\n{}", std::mem::replace(&mut separator, ","), serde_json::to_string(trial)?)
        })?;
        output.write_all(b"\n]\n}\n")
    }
}

impl TextWinner {
    fn new(winner: &Winner) -> Self {
        TextWinner {
            problem: winner.problem.clone(),
            device: winner.device.clone(),
            trial: winner.trial.clone(),
            params: winner.params.clone(),
            time_ms: winner.time_ms,
            decided_at: winner.decided_at,
            details: winner.details.clone(),
            source: winner.source.split('\n').map(String::from).collect(),
            source_hash: content_hash(winner.source.as_bytes()),
            binary: STANDARD.encode(&winner.binary),
            binary_hash: content_hash(&winner.binary),
        }
    }

    fn decode(self) -> Result<Winner, String> {
        let binary = STANDARD.decode(&self.binary).ok();
        let binary = binary.filter(|bytes| bytes.is_empty() || content_hash(bytes) == self.binary_hash);
        let (kernel, device) = (&self.problem.kernel, &self.device.name);
        let source = self.source.join("\n");
        if self.source_hash != content_hash(source.as_bytes()) {
            return Err(format!("the source of {kernel} for {device} has changed"));
        }
        Ok(Winner {
            binary: binary.ok_or_else(|| format!("the binary of {kernel} for {device} has changed"))?,
            problem: self.problem,
            device: self.device,
            trial: self.trial,
            params: self.params,
            time_ms: self.time_ms,
            source,
            details: self.details,
            decided_at: self.decided_at,
        })
    }
}
