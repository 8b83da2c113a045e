//! The launches that a program saves for `ktune app`, and what a winner for one of them assumes.
//!
//! Two parties save launches: kport's runtime, and the layer that is loaded into an OpenCL application. Both use
//! `recorder.rs`. Each kernel gets a folder, with its [`Facts`], its sources, and a file for each argument that is named
//! by its index.
//!
//! Internal to ktune: this API and these files may change in any release.

mod assumptions;
mod recorder;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

pub use assumptions::Assumptions;
pub use recorder::{Launch, Recorder, UNWRITTEN};

/// The environment variables that name the folder, for kport's runtime and for the layer.
pub const RUNTIME_VARIABLE: &str = "KPORT_CAPTURE";
pub const LAYER_VARIABLE: &str = "KTUNE_CAPTURE";

pub const ORIGINAL: &str = "original";
pub const DERIVED: &str = "derived";
const FACTS: &str = "facts.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Facts {
    pub kernel: Kernel,
    pub launches: u64,
    pub seconds: f64,
    /// The arguments that were the same in every launch. The launch's three sizes count as the last ones.
    pub constant: Vec<usize>,
    /// The launch whose arguments are in the folder, or why there is none.
    pub saved: Result<Saved, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    /// In its source, and as the user knows it.
    pub name: String,
    pub source_name: String,
    pub api: ktune_model::Api,
    pub device: String,
    pub platform: String,
    pub origin: Origin,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Origin {
    /// It calls OpenCL itself. Its options may name folders from its working directory.
    Application { options: String, directory: PathBuf },
    /// `kport cc` built it. `key` covers the kernel's code and the device.
    Program { key: String, options: Vec<String>, variants: Variants },
}

/// What the translator says of a kernel's derived source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Variants {
    /// What both sources need before them.
    pub prelude: String,
    pub parameter_names: Vec<String>,
    /// How many of those the kernel declares itself.
    pub own_parameters: usize,
    /// The indices of the pointers to constant data, and of the integers.
    pub read_only: Vec<usize>,
    pub integers: Vec<usize>,
    pub reshapes: bool,
    pub jams: bool,
    pub unrolls: bool,
    pub rounds_by_width: bool,
    pub rounds_by_constants: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    /// In threads. `local` is empty if the driver chooses.
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub shared_bytes: u64,
    /// Whether two of its buffers overlap, or may.
    pub is_aliased: bool,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    Value,
    /// With its size, and where in a page a copy must start to be as fast.
    Buffer {
        bytes: usize,
        page_offset: usize,
    },
    Local {
        bytes: u64,
    },
}

impl Facts {
    /// `None` if the folder is no kernel's.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FACTS)).ok()?).ok()
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(FACTS), serde_json::to_vec(self)?)
    }
}
