//! The headers and the runtime library, unpacked into a folder that is laid out like CUDA's toolkit.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use include_dir::{Dir, include_dir};

use crate::{Result, cannot, libraries};

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/include");
const PACKED_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcudart.a.lz4"));
const LIBRARY_HASH: &str = env!("KPORT_RUNTIME_HASH");
/// A linker script, so that `-lcudart` brings the C++ library to a program that is linked as C.
const LIBRARY_AND_ITS_NEEDS: &[u8] = b"INPUT(libcudart.a -lstdc++ -lm -ldl -lpthread)\n";
/// A toolkit in the cache that has not been used for this long is removed.
const MAX_IDLE: Duration = Duration::from_secs(7 * 24 * 3600);
const EMPTY_ARCHIVE: &[u8] = b"!<arch>\n";

/// Libraries that are all in their headers, or that kport lacks. A program that names one and never calls it links.
#[rustfmt::skip]
const EMPTY_LIBRARIES: &[&str] = &[
    "nvToolsExt", "nvidia-ml", "cublas", "cublasLt", "cufft", "curand", "cusparse", "cusolver", "culibos",
];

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

const REFUSED: [(&[&str], &str); 2] = [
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

/// With their places in the toolkit.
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
    headers.iter_mut().for_each(|(name, _)| *name = Path::new("include").join(&name));
    let of_libraries = libraries::headers().into_iter();
    headers.extend(of_libraries.map(|(name, text)| (Path::new("libraries").join(name), text)));
    // The user's warning flags are not meant for these.
    headers.iter_mut().for_each(|(_, text)| text.insert_str(0, "#pragma GCC system_header\n"));
    headers
}

impl Toolkit {
    /// The one whose place `--toolkit` has given out, if it has, and otherwise one in the cache.
    pub fn find() -> Result<Self> {
        match Self::lasting_root() {
            Ok(root) if root.is_dir() => Self::unpack(root),
            _ => Self::cached(),
        }
    }

    /// For `--toolkit`. Build systems remember its place, so it stays when the cache is deleted or kport is upgraded.
    pub fn lasting() -> Result<Self> {
        Self::unpack(Self::lasting_root()?)
    }

    /// Each installation of kport has its own.
    fn lasting_root() -> Result<PathBuf> {
        let kport = std::env::current_exe().map_err(cannot("find", Path::new("kport")))?;
        let folder = kport_text::data_folder()
            .ok_or_else(|| crate::Error::Input("there is no home folder; set XDG_DATA_HOME".into()))?;
        Ok(folder
            .join(format!("toolkit-{:.16}", blake3::hash(kport.as_os_str().as_encoded_bytes()).to_hex())))
    }

    fn cached() -> Result<Self> {
        let cache = kport_text::cache_folder()
            .ok_or_else(|| crate::Error::Input("there is no cache folder; set KPORT_CACHE".into()))?;
        let mut hasher = blake3::Hasher::new();
        headers().iter().for_each(|(_, text)| _ = hasher.update(text.as_bytes()));
        let root =
            cache.join(format!("toolkit-{:.16}", hasher.update(LIBRARY_HASH.as_bytes()).finalize().to_hex()));
        if fs::File::open(&root).and_then(|folder| folder.set_modified(SystemTime::now())).is_err() {
            remove_idle_toolkits(&cache);
        }
        Self::unpack(root)
    }

    /// Writes each file that is missing, damaged or of another version. Builds may do so side by side.
    pub fn unpack(root: PathBuf) -> Result<Self> {
        let toolkit = Toolkit { root };
        let put = |path: &Path, bytes: &[u8]| {
            let parent = path.parent().unwrap_or(path);
            fs::create_dir_all(parent)
                .map_err(cannot("create", parent))
                .and_then(|()| crate::write(path, bytes))
        };
        let small_libraries = [
            ("cudart.so", LIBRARY_AND_ITS_NEEDS),
            ("cudart_static.a", LIBRARY_AND_ITS_NEEDS),
            ("cudadevrt.a", EMPTY_ARCHIVE),
            ("cuda.a", LIBRARY_AND_ITS_NEEDS),
            ("nvrtc.a", LIBRARY_AND_ITS_NEEDS),
        ];
        let empty = EMPTY_LIBRARIES.iter().map(|name| (format!("{name}.a"), EMPTY_ARCHIVE));
        let libraries = small_libraries
            .into_iter()
            .map(|(name, bytes)| (name.to_owned(), bytes))
            .chain(empty)
            .map(|(name, bytes)| (toolkit.root.join(format!("lib64/lib{name}")), bytes.to_vec()));
        let headers = headers().into_iter().map(|(name, text)| (toolkit.root.join(name), text.into_bytes()));
        for (path, bytes) in headers.chain(libraries) {
            if !fs::read(&path).is_ok_and(|present| present == bytes) {
                put(&path, &bytes)?;
            }
        }
        if !fs::read(toolkit.library())
            .is_ok_and(|present| blake3::hash(&present).to_hex().as_str() == LIBRARY_HASH)
        {
            put(
                &toolkit.library(),
                &lz4_flex::decompress_size_prepended(PACKED_LIBRARY).expect("the build script packed it"),
            )?;
        }
        Ok(toolkit)
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    /// These headers are apart from the others, of which device code sees only the macros.
    pub fn libraries(&self) -> PathBuf {
        self.root.join("libraries")
    }

    pub fn library(&self) -> PathBuf {
        self.root.join("lib64/libcudart.a")
    }
}

/// One that has a `bin` folder is left, since a build system may know of it.
fn remove_idle_toolkits(cache: &Path) {
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let is_idle = entry
            .metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|it| it.elapsed().is_ok_and(|idle| idle > MAX_IDLE));
        if is_idle
            && entry.file_name().to_string_lossy().starts_with("toolkit-")
            && !entry.path().join("bin").exists()
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}
