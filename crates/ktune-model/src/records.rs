//! Devices, problems and trials.

use crate::key_of;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// A configuration: numbers, booleans and strings by name, in the spec's order.
pub type Params = serde_json::Map<String, serde_json::Value>;

/// Named problem sizes.
pub type Size = BTreeMap<String, i64>;

macro_rules! named_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $(#[serde(rename = $text)] $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

named_enum!(Api { Cuda = "cuda", OpenCl = "opencl", Native = "native" });
named_enum!(DeviceKind { Cpu = "cpu", Gpu = "gpu", Accelerator = "accelerator" });
named_enum!(
    /// How a trial ended.
    Status {
        Ok = "ok",
        Wrong = "wrong",
        OutOfBounds = "out-of-bounds",
        Crash = "crash",
        Timeout = "timeout",
        BuildError = "build-error",
        LaunchError = "launch-error"
    }
);

/// What identifies a device and its driver. Two equal cards in one machine are one `Device`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Device {
    pub api: Api,
    /// `nvidia`, `amd`, `intel`, `apple`, `arm` or `qualcomm`; else the driver's word in lower case.
    pub vendor: String,
    pub name: String,
    /// `sm_90`, `gfx1100` or, for a CPU, `x86_64`. Empty if unknown.
    pub architecture: String,
    pub kind: DeviceKind,
    /// The OpenCL platform's name, `CUDA` or `native`.
    pub platform: String,
    pub driver: String,
}

impl Device {
    pub fn id(&self) -> String {
        key_of([
            self.api.name(),
            &self.vendor,
            &self.name,
            &self.architecture,
            self.kind.name(),
            &self.platform,
            &self.driver,
        ])
    }
}

/// One revision of one kernel at one size. Times compare only within a problem and a device.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Problem {
    /// The kernel's name or, for a pipeline, the spec's.
    pub kernel: String,
    /// The kernel file's name. It has directories before it only if the database knew another file by that name.
    pub file: String,
    /// Changes with the source, includes, arguments, launch and reference, but not with the
    /// size, the device, the constraints or further parameter values.
    pub revision: String,
    pub size: Size,
}

impl Problem {
    pub fn id(&self) -> String {
        key_of([&self.kernel, &self.file, &self.revision, &self.size_text()])
    }

    /// Without any directories.
    pub fn file_name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }

    /// The revision under which the same code is timed with cold caches.
    pub fn cold_revision(&self) -> String {
        key_of([&self.revision, "cold"])
    }

    /// Whether the two differ at most in size and in how they were timed.
    pub fn has_code_of(&self, other: &Problem) -> bool {
        (&self.kernel, &self.file) == (&other.kernel, &other.file)
            && (self.revision == other.revision
                || self.revision == other.cold_revision()
                || other.revision == self.cold_revision())
    }

    /// The size as `m=512 n=1024`.
    pub fn size_text(&self) -> String {
        let pairs = self.size.iter().map(|(name, n)| format!("{name}={n}"));
        pairs.collect::<Vec<_>>().join(" ")
    }
}

/// One configuration, tried on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub key: String,
    pub problem: Problem,
    pub device: Device,
    pub params: Params,
    /// Whether every parameter has its first value.
    pub is_reference: bool,
    pub status: Status,
    /// Why it failed; empty if it did not.
    pub reason: String,
    /// The median, if the status is `Ok`.
    pub time_ms: Option<f64>,
    /// Half the width of the median's 95% confidence interval, given enough runs.
    pub error_ms: Option<f64>,
    pub runs: u32,
    /// Whether the time comes from the leaders' final rematch.
    pub rematched: bool,
    /// The limit that a `Timeout` ran into.
    pub limit_s: Option<f64>,
    /// Equal for variants that run the same code in the same way.
    pub code: String,
    pub build_log: String,
    /// When it was first tried, which orders a search's trials.
    pub tried_at: i64,
    pub measured_at: i64,
}

impl Trial {
    /// Which of two records with one key a merge keeps: a total order, so that the order of
    /// merging does not matter. A variant that ever misbehaved stays failed.
    pub fn supersedes(&self, other: &Trial) -> bool {
        let rank = |trial: &Trial| {
            let misbehaved = matches!(trial.status, Status::Wrong | Status::OutOfBounds | Status::Crash);
            let text = serde_json::to_string(trial).unwrap_or_default();
            let ran = trial.status == Status::Ok;
            (misbehaved, ran, trial.rematched, trial.measured_at, text)
        };
        rank(self) > rank(other)
    }
}
