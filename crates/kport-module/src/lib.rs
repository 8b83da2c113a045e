//! The device code of one source file, as `kport cc` puts it into an object file.
//!
//! It is the front end's IR, with what the runtime must know of each kernel and variable before it has chosen a
//! device. The runtime then asks for source code in the language of the device that it meets: see `opencl.rs`,
//! `cuda.rs` and `variants.rs`.
//!
//! Internal to kport: nothing here is a stable API. An object file is linked only with the runtime of the same build.

mod cuda;
mod describe;
pub mod link;
mod opencl;
pub mod stack;
mod variants;

use kport_ir::{FunctionId, GlobalId, Helpers, Module};
use kport_syntax::Diagnostic;
use serde::{Deserialize, Serialize};

pub use cuda::{CudaFile, CudaVariable};
pub use kport_passes::variants::Freedoms;
pub use kport_passes::{Ptx, Target, recursion::DEPTH_MACRO};
pub use opencl::{KernelSource, Signature};
pub use variants::{Language, Variants};

#[derive(Default, Serialize, Deserialize)]
pub struct DeviceCode {
    pub options: Options,
    /// Those that host code names, in its order, and then the others that kernels use.
    pub variables: Vec<Variable>,
    pub kernels: Vec<Kernel>,
    /// An encoded [`Ir`]. Passes change it, so each use decodes a copy.
    pub ir: Vec<u8>,
    pub native: NativeCode,
}

/// The kernels as they were compiled for the device `native`.
#[derive(Default, Serialize, Deserialize)]
pub struct NativeCode {
    /// A shared object.
    pub library: Vec<u8>,
    /// Set instead where the kernels are in the program itself, which registers them under this number.
    pub link_key: Option<u64>,
    /// For each kernel, the arguments that follow its own, or why it is not in the library.
    pub kernels: Vec<Result<Vec<Passed>, String>>,
    pub is_sanitized: bool,
}

impl NativeCode {
    pub fn passed(&self, kernel: usize) -> Result<&[Passed], &str> {
        let found = self.kernels.get(kernel).ok_or("the device `native` needs x86-64 or AArch64")?;
        found.as_deref().map_err(String::as_str)
    }
}

/// What nvcc's flags say about device code.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// The value of `__CUDA_ARCH__`.
    pub architecture: u32,
    pub flushes_denormals: bool,
    /// Products are not fused with sums.
    pub keeps_products: bool,
    /// The flags that only NVRTC can honour.
    pub nvrtc: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub bytes: usize,
    /// Without the zeros at its end.
    pub initial: Vec<u8>,
    /// Host code uses it too.
    pub is_managed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Kernel {
    /// How its host stub names it.
    pub key: String,
    /// The C++ name, with its template arguments.
    pub source_name: String,
    pub parameters: Vec<Parameter>,
    pub max_threads: Option<usize>,
    /// What the program declared, without what emulation adds.
    pub shared_bytes: usize,
    /// The variables that it uses, by their index.
    pub variables: Vec<usize>,
    pub recurses: bool,
    /// It uses the heap.
    pub allocates: bool,
    /// Its blocks wait for each other.
    pub syncs_grid: bool,
    /// If it launches kernels, the index of the variable that lists them.
    pub children: Option<usize>,
    /// How device code names it in that list.
    pub child_number: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub bytes: usize,
    pub is_pointer: bool,
    /// Where a struct holds pointers.
    pub pointer_offsets: Vec<usize>,
}

/// An argument that the runtime adds after the kernel's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Passed {
    DynamicShared,
    /// The address of the variable with this index.
    Variable(usize),
    /// The buffer for output and faults.
    Report,
    Heap,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ir {
    pub module: Module,
    pub helpers: Helpers,
    /// Reports that recursion went too deep.
    pub too_deep: FunctionId,
    /// Records a fault, after which the thread must end.
    pub stop: FunctionId,
    pub kernels: Vec<FunctionId>,
    /// For each of [`DeviceCode::variables`]. `None` for one that became a constant.
    pub variables: Vec<Option<GlobalId>>,
}

impl DeviceCode {
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// Runs passes over a fresh copy of the IR, on a stack that is large enough for them.
    pub fn with_ir<T: Send>(
        &self,
        work: impl FnOnce(Ir) -> Result<T, Vec<Diagnostic>> + Send,
    ) -> Result<T, String> {
        let outcome = stack::run(|stack_bytes| {
            let ir =
                postcard::from_bytes(&self.ir).map_err(|error| format!("its code is damaged: {error}"))?;
            let result = kport_syntax::budget::within(stack_bytes, || work(ir));
            let messages =
                |errors: Vec<Diagnostic>| Vec::from_iter(errors.into_iter().map(|error| error.message));
            result.unwrap_or_else(|limit| Err(vec![*limit])).map_err(|errors| messages(errors).join("; "))
        });
        let outcome = outcome.map_err(|error| format!("the translator cannot start: {error}"))?;
        outcome.unwrap_or_else(|_| Err("kport has a bug; please report it with this program".into()))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every sequence has a known length")
}
