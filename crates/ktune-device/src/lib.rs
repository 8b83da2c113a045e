//! OpenCL, CUDA and kport's CPU back end behind one trait. Internal to ktune: it has no stable API.
//!
//! Drivers are loaded at run time, and in ktune only by worker processes. A kernel is foreign code that can
//! corrupt or end the process that runs it; nothing here can prevent that, and the parent expects it.

pub mod cuda;
mod image;
mod info;
mod native;
pub mod opencl;

pub use cuda::nvrtc::compile as compile_cuda;
pub use image::Image;
pub use info::DeviceInfo;
pub use native::describe as native_device;

use ktune_model::Api;
use serde::{Deserialize, Serialize};

/// Environment variables that drivers must see, unless the user has set them. Two of PoCL 7's optimisations give wrong
/// results. ktune's workers and the programs of `kport cc` both turn them off, so a program runs the code that was checked.
pub const DRIVER_SETTINGS: [(&str, &str); 2] =
    [("POCL_PREGION_VALUE_REMAT", "0"), ("POCL_FORCE_PARALLEL_OUTER_LOOP", "0")];

/// The devices of one API, with what went wrong for any that could not be listed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listing {
    pub devices: Vec<DeviceInfo>,
    pub problems: Vec<String>,
}

pub fn list(api: Api) -> Listing {
    match api {
        Api::Cuda => cuda::list(),
        Api::OpenCl => opencl::list(),
        Api::Native => native::list(),
    }
}

/// Creates a context on a device that [`list`] gave in the same environment.
pub fn open(info: &DeviceInfo) -> Result<Box<dyn Device>> {
    Ok(match info.identity.api {
        Api::Cuda => Box::new(cuda::Cuda::open(info)?),
        Api::OpenCl => Box::new(opencl::OpenCl::open(info)?),
        Api::Native => Box::new(native::Native::default()),
    })
}

/// A context with its programs and buffers, which the caller names by numbers of its choice.
pub trait Device {
    /// Compiles and loads a program. The result may lack the binary, which some drivers compile
    /// anew when asked for it.
    fn build(&mut self, id: ProgramId, source: &Source) -> Result<Built>;
    /// Loads what another process built.
    fn load(&mut self, id: ProgramId, source: &Source, built: &Built) -> Result<()>;
    fn binary(&mut self, id: ProgramId) -> Result<Vec<u8>>;
    fn unload(&mut self, id: ProgramId);

    /// Creates or replaces a buffer. Its length must be a multiple of [`BUFFER_GRANULE`].
    fn upload(&mut self, id: BufferId, bytes: &[u8]) -> Result<()>;
    fn download(&mut self, id: BufferId, bytes: &mut Vec<u8>) -> Result<()>;
    /// Whether two buffers of one length hold the same bits.
    fn equal(&mut self, left: BufferId, right: BufferId) -> Result<bool>;

    /// Returns each repetition's time in milliseconds, by the device's own events.
    /// `on_start` is called once, when the driver has no more compiling to do.
    fn run(&mut self, run: &Run, on_start: &mut dyn FnMut()) -> Result<Vec<f64>>;
}

pub type ProgramId = u64;
pub type BufferId = usize;

/// Buffers are compared in pieces of this many bytes.
pub const BUFFER_GRANULE: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    pub options: Vec<String>,
    /// The kernels wanted, by their names in the source.
    pub kernels: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Built {
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    /// The binary's name for each of [`Source::kernels`].
    pub entries: Vec<String>,
    pub log: String,
}

pub struct Run<'a> {
    pub program: ProgramId,
    /// Whole buffers to copy, as `(from, to)`, before each repetition and outside its time.
    pub copies: &'a [(BufferId, BufferId)],
    pub launches: &'a [Launch],
    pub repetitions: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// An index into [`Source::kernels`].
    pub kernel: usize,
    /// In work-items.
    pub global: Vec<usize>,
    /// Empty lets an OpenCL driver choose.
    pub local: Vec<usize>,
    /// CUDA's dynamic shared memory.
    pub shared_bytes: usize,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// Part of a buffer. The offset must be a multiple of 4096, or of 512 on a CPU.
    Buffer {
        id: BufferId,
        offset: usize,
        bytes: usize,
    },
    Local(usize),
    Value(Vec<u8>),
    Image(Image),
    /// OpenCL C's flags.
    Sampler(u32),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler's or linker's log.
    #[error("{0}")]
    Build(String),
    /// The driver refused a launch; the context is still good.
    #[error("{0}")]
    Launch(String),
    /// A kernel failed while it ran; the context is lost.
    #[error("{0}")]
    Fault(String),
    /// Not the kernel's fault.
    #[error("{0}")]
    Driver(String),
}

fn check_parameters(wanted: &[usize], values: &[Vec<u8>]) -> Result<()> {
    let given: Vec<usize> = values.iter().map(Vec::len).collect();
    if wanted == given {
        return Ok(());
    }
    Err(Error::Launch(format!(
        "the compiled kernel takes arguments of {wanted:?} bytes, not {given:?}; \
         set `type` for the one that ktune misread"
    )))
}

fn unknown(what: &str) -> Error {
    Error::Driver(format!("no such {what} in this context"))
}
