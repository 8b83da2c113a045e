//! What a host program must know to launch a translated kernel. `--manifest` writes it as JSON.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Kernel {
    /// The name in the translation.
    pub name: String,
    /// The C++ name, with its namespaces and template arguments.
    pub source_name: String,
    pub parameters: Vec<Parameter>,
    pub dynamic_shared: bool,
    /// The local memory that it declares, with what warp emulation adds on devices other than NVIDIA's.
    pub local_memory_bytes: u64,
    /// From `__launch_bounds__`.
    pub max_threads: Option<u64>,
    pub extensions: Vec<&'static str>,
    /// What costs speed or works on some devices alone: `warps`, `divergent-barriers` and `nvidia-ptx`.
    pub needs: Vec<&'static str>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    /// As the translation spells it.
    #[serde(rename = "type")]
    pub ty: String,
    /// The bytes of a value or of a symbol's buffer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// A symbol's first contents in hexadecimal, unless they are all zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ParameterKind {
    Value,
    Buffer,
    DynamicShared,
    Symbol,
    /// In CUDA: a `kp_image`, an `int` of sampler flags, and where a `__local` parameter starts in dynamic shared memory.
    Image,
    Sampler,
    SharedOffset,
}
