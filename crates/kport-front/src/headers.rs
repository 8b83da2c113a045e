//! CUDA's and the C library's headers, as kport's own versions of them.

macro_rules! header {
    ($name:literal) => {
        include_str!(concat!("../headers/", $name))
    };
}

pub fn find(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("cuda/std/").unwrap_or(name) {
        "kport/prelude.h" => header!("prelude.h"),
        "kport/program.h" => header!("program.h"),
        "kport/children.h" => header!("children.h"),
        "kport/texture_references.h" => header!("texture_references.h"),
        "kport/limits.h" => header!("limits.h"),
        "kport/vector.h" => header!("vector.h"),
        "kport/math.h" => header!("math.h"),
        "kport/intrinsics.h" => header!("intrinsics.h"),
        "kport/simd.h" => header!("simd.h"),
        "kport/special_functions.h" => header!("special_functions.h"),
        "kport/fp8.h" => header!("fp8.h"),
        "nv/target" => header!("nv_target.h"),
        "kport/atomic.h" => header!("atomic.h"),
        "kport/warp.h" => header!("warp.h"),
        "kport/texture.h" => header!("texture.h"),
        "kport/float16.h" => header!("float16.h"),
        "kport/ptx.h" => header!("ptx.h"),
        "cuda_fp16.h" | "cuda_fp16.hpp" => header!("cuda_fp16.h"),
        "cuda_bf16.h" | "cuda_bf16.hpp" => header!("cuda_bf16.h"),
        "cuda_fp8.h" | "cuda_fp8.hpp" => header!("cuda_fp8.h"),
        "cuComplex.h" | "cufft.h" | "cufftXt.h" => header!("cuComplex.h"),
        "math_constants.h" => header!("math_constants.h"),
        "cooperative_groups.h"
        | "cooperative_groups/reduce.h"
        | "cooperative_groups/scan.h"
        | "cooperative_groups/memcpy_async.h" => {
            header!("cooperative_groups.h")
        }
        "type_traits" | "limits" | "utility" | "array" | "functional" | "cuda/functional" => header!("std.h"),
        "algorithm" | "iterator" | "numeric" | "numbers" => header!("std/algorithm.h"),
        // The C++ library's headers include each other.
        "memory" | "vector" | "map" => "#include <algorithm>\n#include <tuple>\n",
        "tuple" => header!("std/tuple.h"),
        "optional" => header!("std/optional.h"),
        "complex" => header!("std/complex.h"),
        "concepts" => header!("std/concepts.h"),
        "kport/span.h" => header!("cuda/span.h"),
        "kport/bit.h" => header!("cuda/bit.h"),
        "kport/copy.h" => header!("copy.h"),
        "span" => {
            "#pragma once\n#include <kport/span.h>\nnamespace std { using cuda::std::span, cuda::std::dynamic_extent; }\n"
        }
        "bit" | "cuda/bit" | "cuda/cmath" => header!("std/bit.h"),
        "atomic" if name != "atomic" => header!("cuda/atomic.h"),
        "cuda/atomic" => header!("cuda/atomic.h"),
        "barrier" | "latch" | "semaphore" if name.starts_with("cuda/") => header!("cuda/barrier.h"),
        "cuda/barrier"
        | "cuda/latch"
        | "cuda/semaphore"
        | "cuda/pipeline"
        | "cuda_pipeline.h"
        | "cuda_pipeline_primitives.h" => header!("cuda/barrier.h"),
        "mma.h" => header!("mma.h"),
        "sys/param.h" => {
            "#define MIN(a, b) (((a) < (b)) ? (a) : (b))\n#define MAX(a, b) (((a) > (b)) ? (a) : (b))\n"
        }
        "assert.h" | "cassert" => header!("assert.h"),
        // The prelude has what device code can use of these.
        "cuda.h"
        | "cuda_runtime.h"
        | "cuda_runtime_api.h"
        | "device_launch_parameters.h"
        | "device_functions.h"
        | "device_atomic_functions.h"
        | "vector_types.h"
        | "vector_functions.h"
        | "math_functions.h"
        | "builtin_types.h"
        | "driver_types.h"
        | "host_defines.h"
        | "crt/host_defines.h"
        | "math.h"
        | "cmath"
        | "stdint.h"
        | "cstdint"
        | "inttypes.h"
        | "cinttypes"
        | "stddef.h"
        | "cstddef"
        | "float.h"
        | "cfloat"
        | "limits.h"
        | "climits"
        | "stdio.h"
        | "cstdio"
        | "stdlib.h"
        | "cstdlib"
        | "string.h"
        | "cstring"
        | "new"
        | "time.h"
        | "ctime"
        | "stdbool.h" => "",
        _ => return None,
    })
}

pub fn header_that_declares(name: &str) -> Option<&'static str> {
    Some(match name {
        "half" | "half2" | "__half" | "__half2" | "__half2float" | "__float2half" => "cuda_fp16.h",
        "__nv_bfloat16" | "__nv_bfloat162" | "nv_bfloat16" => "cuda_bf16.h",
        "__nv_fp8_e4m3" | "__nv_fp8_e5m2" => "cuda_fp8.h",
        "cooperative_groups" => "cooperative_groups.h",
        "nvcuda" | "wmma" => "mma.h",
        "__pipeline_memcpy_async" => "cuda_pipeline.h",
        _ => return None,
    })
}

/// For a part of CUDA that OpenCL cannot express: what it is, and the way out.
pub fn unsupported(name: &str) -> Option<(&'static str, &'static str)> {
    Some(match name {
        "__kp_local_type" => (
            "a type that is local to a host function, or a lambda without `__device__`",
            "define the type outside it, or mark the lambda",
        ),

        "cub" | "thrust" => (
            "part of CUB or Thrust, which are not built in",
            "build the whole program with `kport cc`, which has most of them",
        ),
        "__kp_grid_sync" | "this_cluster" => {
            ("a wait for other blocks, which OpenCL lacks", "split the kernel in two")
        }
        "malloc" | "free" | "alloca" => (
            "dynamic memory, which OpenCL lacks",
            "pass in a buffer from the host, or build the whole program with `kport cc`",
        ),
        "clock" | "clock64" | "clock_t" => {
            ("a device clock, which OpenCL lacks", "time the kernel from the host")
        }

        "cudaGraphConditionalHandle"
        | "cudaStream_t"
        | "cudaDeviceSynchronize"
        | "cudaStreamCreateWithFlags" => ("part of dynamic parallelism", "launch from the host"),
        "texture" | "surface" => (
            "a texture or surface reference, which CUDA 12 removed",
            "use a texture or surface object, or build the whole program with `kport cc`",
        ),
        _ if name.starts_with("tex") && ["Lod", "Grad", "gather"].iter().any(|form| name.ends_with(form)) => {
            ("a mipmap or gather fetch", "make each level a texture of its own, and use tex2D")
        }
        _ if name.starts_with("curand") => (
            "part of cuRAND",
            "`kport cc` has XORWOW and Philox, with uniform and normal numbers; use those, or a generator written in the file",
        ),
        _ => return None,
    })
}

/// Functions that nvcc declares outside any namespace, and that kport's headers may lack. Each also stands for its
/// forms with `f` or `l` after it.
const LIBRARY_FUNCTIONS: &str = "\
    abort aligned_alloc atof atoi atol atoll bcmp bcopy bsearch bzero calloc difftime div drand48 drem exit fclose \
    fflush ffs ffsll fgetc fgets finite fopen fprintf fputc fputs fread fscanf fseek ftell fwrite gamma getc \
    getchar getenv getline h2tanh_approx htanh_approx imaxabs imaxdiv index isalnum isalpha isascii isblank \
    iscntrl isdigit isgraph isinf islower isnan isprint ispunct isspace isupper isxdigit ldiv lgamma_r lldiv \
    lrand48 memchr memcmp memmove nextdown nexttoward nextup perror putc putchar puts qsort rand rand_r random \
    realloc remove rename rewind roundeven scalb scanf significand snprintf sprintf srand srand48 sscanf \
    strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror strftime strlen strncasecmp strncat \
    strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod strtof strtok strtol strtold strtoul \
    system time tolower toupper vprintf vsnprintf";

/// Whether nvcc would find a function of this name, even though the file declares none.
pub fn is_library_function(name: &str) -> bool {
    let stem = name.strip_suffix(['f', 'l']);
    let is_of = |family: &str| {
        name.strip_prefix(family).is_some_and(|rest| {
            rest.starts_with(|next: char| next.is_ascii_uppercase() || next.is_ascii_digit())
        })
    };
    LIBRARY_FUNCTIONS.split(' ').any(|known| known == name || Some(known) == stem)
        || ["cuda", "atomic", "tex", "surf"].into_iter().any(is_of)
        || unsupported(name).is_some()
}
