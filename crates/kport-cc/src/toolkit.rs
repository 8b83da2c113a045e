//! The headers and the runtime library, unpacked into a folder that is laid out like CUDA's toolkit.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::{Result, cannot};

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/include");
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcudart.a"));
/// A linker script, so that `-lcudart` brings the C++ library to a program that is linked as C.
const LIBRARY_AND_ITS_NEEDS: &[u8] = b"INPUT(libcudart.a -lstdc++ -lm -ldl -lpthread)\n";
const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";

/// Headers whose contents `cuda_runtime.h` has.
#[rustfmt::skip]
const PARTS_OF_THE_RUNTIME: &[&str] = &[
    "builtin_types.h", "channel_descriptor.h", "cuda_device_runtime_api.h", "cuda_profiler_api.h",
    "cuda_surface_types.h", "cuda_texture_types.h", "device_atomic_functions.h", "device_functions.h",
    "device_launch_parameters.h", "device_types.h", "driver_functions.h", "math_functions.h", "surface_functions.h",
    "surface_types.h", "texture_fetch_functions.h", "vector_functions.h",
    "common_functions.h", "host_config.h", "sm_11_atomic_functions.h", "sm_12_atomic_functions.h",
    "sm_13_double_functions.h", "sm_20_atomic_functions.h", "sm_20_intrinsics.h", "sm_30_intrinsics.h",
    "sm_32_atomic_functions.h", "sm_32_intrinsics.h", "sm_35_atomic_functions.h", "sm_35_intrinsics.h",
    "sm_60_atomic_functions.h", "sm_61_intrinsics.h", "device_double_functions.h", "surface_indirect_functions.h",
    "texture_indirect_functions.h", "crt/common_functions.h", "crt/device_functions.h", "crt/host_config.h",
    "crt/math_functions.h",
];

const ALIASES: &[(&str, &str)] = &[
    ("cooperative_groups/memcpy_async.h", "cooperative_groups.h"),
    ("cuda/std/span", "kport/span.h"),
    ("cuda/std/bit", "kport/bit.h"),
    ("cuda/bit", "kport/bit.h"),
    ("cuda/cmath", "kport/bit.h"),
    ("cuda/functional", "cuda/std/functional"),
    ("cuda/std/atomic", "cuda/atomic"),
    ("cuda/std/barrier", "cuda/barrier"),
    ("cuda/std/latch", "cuda/barrier"),
    ("cuda/std/semaphore", "cuda/barrier"),
    ("cuda/latch", "cuda/barrier"),
    ("cuda/semaphore", "cuda/barrier"),
    ("cuda/pipeline", "cuda/barrier"),
    ("cuda_pipeline.h", "cuda/barrier"),
    ("cuda_pipeline_primitives.h", "cuda/barrier"),
    ("crt/host_defines.h", "host_defines.h"),
    ("cuda_fp8.hpp", "cuda_fp8.h"),
    ("nvtx3/nvToolsExtCudaRt.h", "nvToolsExtCudaRt.h"),
    ("cooperative_groups/reduce.h", "cooperative_groups.h"),
    ("cooperative_groups/scan.h", "cooperative_groups.h"),
    ("cuda_fp16.hpp", "cuda_fp16.h"),
    ("cuda_bf16.hpp", "cuda_bf16.h"),
    ("nvtx3/nvToolsExt.h", "nvToolsExt.h"),
];

#[rustfmt::skip]
const STANDARD: &[&str] = &[
    "chrono", "complex", "concepts", "cstring", "iterator", "numbers", "numeric", "optional", "ratio", "tuple", "version",
    "algorithm", "array", "cassert", "cfloat", "climits", "cmath", "cstddef", "cstdint", "cstdlib", "functional",
    "initializer_list", "limits", "type_traits", "utility",
];

const REFUSED: [(&[&str], &str); 3] = [
    (
        &[
            "cuda_gl_interop.h",
            "cuda_egl_interop.h",
            "cuda_vdpau_interop.h",
            "cuda_d3d9_interop.h",
            "cuda_d3d10_interop.h",
            "cuda_d3d11_interop.h",
            "cudaGL.h",
            "cudaEGL.h",
            "cudaVDPAU.h",
            "cudaD3D9.h",
            "cudaD3D10.h",
            "cudaD3D11.h",
        ],
        "graphics interop is not supported; copy through host memory",
    ),
    (&["nvrtc.h"], "NVRTC is not supported; put the kernels in a .cu file"),
    (
        &["cuda/std/variant", "cuda/std/mdspan", "cuda/std/expected"],
        "device code has only part of the C++ library; use plain structs",
    ),
];

/// The headers that host and device code share, each with what its `__device__` becomes. C includes the first two.
const FROM_THE_TRANSLATOR: [(&str, &str); 9] = [
    ("cuComplex.h", "static inline"),
    ("math_constants.h", "static inline"),
    ("kport/fp8.h", "inline"),
    ("nv/target", "inline"),
    ("kport/span.h", "inline"),
    ("kport/bit.h", "inline"),
    ("cuda/atomic", "inline"),
    ("cuda/barrier", "inline"),
    ("mma.h", "inline"),
];

pub struct Toolkit {
    pub root: PathBuf,
}

fn headers() -> Vec<(PathBuf, String)> {
    let written = HEADERS.files().chain(HEADERS.dirs().flat_map(Dir::files));
    let mut headers: Vec<(PathBuf, String)> =
        written.map(|file| (file.path().into(), String::from_utf8_lossy(file.contents()).into())).collect();
    let mut add = |name: &str, text: String| headers.push((name.into(), text));
    for (name, target) in
        PARTS_OF_THE_RUNTIME.iter().map(|&name| (name, "cuda_runtime.h")).chain(ALIASES.iter().copied())
    {
        add(name, format!("#include <{target}>\n"));
    }
    for name in STANDARD {
        let opening = "namespace std {}\nnamespace cuda { namespace std { using namespace ::std; } }";
        add(&format!("cuda/std/{name}"), format!("#include <{name}>\n{opening}\n"));
    }
    for (names, why) in REFUSED {
        names.iter().for_each(|name| add(name, format!("#error \"kport: {why}\"\n")));
    }
    for (name, specifiers) in FROM_THE_TRANSLATOR {
        let text = kport_translate::program::builtin_header(name).unwrap_or_default();
        let text = text.replace("__device__", specifiers);
        add(name, format!("#include <float.h>\n#include <math.h>\n#include <cuda_runtime.h>\n{text}"));
    }
    // The user's warning flags are not meant for these.
    headers.iter_mut().for_each(|(_, text)| text.insert_str(0, "#pragma GCC system_header\n"));
    headers
}

fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    std::path::absolute(variable("KPORT_CACHE").or_else(|| Some(usual()?.join("kport")))?).ok()
}

impl Toolkit {
    /// Finds or makes it in the user's cache.
    pub fn cached() -> Result<Self> {
        let headers = headers();
        let mut hasher = DefaultHasher::new();
        (&headers, LIBRARY, LIBRARY_AND_ITS_NEEDS).hash(&mut hasher);
        let cache = cache_folder()
            .ok_or_else(|| crate::Error::Input("there is no cache folder; set KPORT_CACHE".into()))?;
        let toolkit = Toolkit { root: cache.join(format!("toolkit-{:016x}", hasher.finish())) };
        let is_whole = || {
            toolkit.library().is_file()
                && headers.iter().all(|(name, _)| toolkit.include().join(name).is_file())
        };
        if is_whole() {
            return Ok(toolkit);
        }
        // Builds that run side by side each unpack a copy, and one of them takes the name.
        std::fs::create_dir_all(&cache).map_err(cannot("create", &cache))?;
        let draft = tempfile::tempdir_in(&cache).map_err(cannot("write to", &cache))?;
        let moved = std::fs::rename(Self::unpack(draft.path())?.root, &toolkit.root);
        if !is_whole() {
            moved.map_err(cannot("replace the damaged", &toolkit.root))?;
        }
        Ok(toolkit)
    }

    pub fn unpack(folder: &Path) -> Result<Self> {
        let toolkit = Toolkit { root: folder.join("toolkit") };
        let libraries = [
            ("cudart.a", LIBRARY),
            ("cudart.so", LIBRARY_AND_ITS_NEEDS),
            ("cudart_static.a", LIBRARY_AND_ITS_NEEDS),
            ("cudadevrt.a", EMPTY_ARCHIVE),
            ("cuda.a", EMPTY_ARCHIVE),
        ];
        let headers =
            headers().into_iter().map(|(name, text)| (toolkit.include().join(name), text.into_bytes()));
        for (path, bytes) in headers.chain(
            libraries.map(|(name, bytes)| (toolkit.root.join(format!("lib64/lib{name}")), bytes.to_vec())),
        ) {
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent).map_err(cannot("create", parent))?;
            crate::write(&path, bytes)?;
        }
        Ok(toolkit)
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    pub fn library(&self) -> PathBuf {
        self.root.join("lib64/libcudart.a")
    }
}
