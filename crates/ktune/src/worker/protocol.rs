//! What the parent and a worker say to each other, as length-prefixed postcard.

use ktune_core::data::Deviation;
use ktune_core::variant::Plan;
use ktune_device::{Built, DeviceInfo, Listing, ProgramId, Source};
use ktune_model::{Api, Status};
use ktune_runtime::internal::Shape;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, Read, Write};
use std::{ops::Range, path::PathBuf};

#[derive(Serialize, Deserialize)]
pub enum Request {
    List(Api),
    /// Comes before all that follows.
    Attach(Box<Setup>),
    Build(ProgramId, Source),
    Load(ProgramId, Source, Built),
    /// Runs the reference and keeps its outputs in [`Setup::directory`].
    Capture(ProgramId, Plan),
    /// Runs once on fresh buffers, and checks every one of them.
    Check(ProgramId, Plan),
    /// Runs once on fresh buffers, which need not be the timed problem's, and gives the outputs.
    Sample(ProgramId, Plan),
    Time(ProgramId, Plan, usize),
    Binary(ProgramId),
    /// Has no reply.
    Unload(ProgramId),
    /// Loads a bundle at a size, for a split run. It needs no [`Request::Attach`].
    Join(Box<DeviceInfo>, #[serde(with = "serde_bytes")] Vec<u8>, Vec<usize>),
    Chunk(Chunk),
}

/// The calls of [`ktune_runtime::internal::Engine`].
#[derive(Serialize, Deserialize)]
pub enum Chunk {
    Write {
        argument: usize,
        offset: usize,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    Launch(Range<usize>),
    Read {
        argument: usize,
        offset: usize,
        length: usize,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub device: DeviceInfo,
    /// Whether it only compiles, and hands back binaries.
    pub only_builds: bool,
    pub directory: PathBuf,
    pub cold_cache: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// A kernel has begun to run; another reply follows.
    Started,
    /// It has ended; another reply follows.
    Ended,
    Done,
    Listing(Listing),
    Built(Built),
    Captured(Captured),
    /// By the spec's argument; empty for what is no output.
    Outputs(Vec<serde_bytes::ByteBuf>),
    Times(Vec<f64>),
    Binary(#[serde(with = "serde_bytes")] Vec<u8>),
    Joined(Shape),
    Stopped(Stop),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Captured {
    /// Outputs without a fill that the kernel turned out to read, and that must start as zeros.
    pub zeroed: Vec<usize>,
    pub warnings: Vec<String>,
    /// Whether some outputs are NaN, which they also are where nothing was written.
    pub has_nans: bool,
}

/// Why a piece of work gave no result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stop {
    /// The variant is at fault, and the search goes on.
    Failed(Failure),
    /// The variant is not at fault, so nothing is recorded of it and the search ends.
    Fatal(String),
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub status: Status,
    pub reason: String,
    pub log: String,
    pub limit_s: Option<f64>,
    /// Whether something outside killed the worker, which need not be the variant's doing.
    pub was_killed: bool,
    /// Set if all that is wrong is the outputs' values.
    pub deviation: Option<Deviation>,
}

impl Failure {
    pub fn new(status: Status, reason: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
            log: String::new(),
            limit_s: None,
            was_killed: false,
            deviation: None,
        }
    }

    /// The reason is the log's first error.
    pub fn of_build(log: String) -> Self {
        let first = log.lines().find(|line| line.contains("error")).or(log.lines().next());
        Self { log: log.clone(), ..Self::new(Status::BuildError, first.unwrap_or_default().trim()) }
    }
}

impl Stop {
    pub fn failed(status: Status, reason: impl Into<String>) -> Self {
        Self::Failed(Failure::new(status, reason))
    }

    pub fn was_killed(&self) -> bool {
        matches!(self, Self::Failed(failure) if failure.was_killed)
    }

    pub fn out_of_turn() -> Self {
        Self::Fatal("a worker answered out of turn".into())
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Failed(Failure { reason, .. }) | Self::Fatal(reason) => f.write_str(reason),
            Self::Cancelled => f.write_str("interrupted"),
        }
    }
}

impl From<ktune_device::Error> for Stop {
    fn from(error: ktune_device::Error) -> Self {
        use ktune_device::Error;
        match error {
            Error::Build(log) if log.contains("No space left on device") => {
                Self::Fatal(format!("{}: {log}", crate::scratch::no_room()))
            }
            Error::Build(log) => Self::Failed(Failure::of_build(log)),
            Error::Launch(reason) => Self::failed(Status::LaunchError, reason),
            Error::Fault(reason) => Self::failed(Status::Crash, reason),
            Error::Driver(reason) => Self::Fatal(reason),
        }
    }
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat())
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl Read) -> io::Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    pipe.read_exact(&mut length)?;
    // Grows as bytes arrive, since a corrupted worker may send any length.
    pipe.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
