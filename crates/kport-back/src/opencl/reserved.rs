//! Names that are free in CUDA and taken in OpenCL.

use std::collections::HashSet;
use std::sync::LazyLock;

use kport_syntax::opencl::is_predefined_constant;

const KEYWORDS: &str = "global local constant private generic kernel read_only write_only read_write uniform pipe restrict \
    half quad complex imaginary uchar ushort uint ulong ulonglong size_t ptrdiff_t intptr_t uintptr_t sampler_t event_t queue_t \
    ndrange_t clk_event_t reserve_id_t vec_step typeof main NULL MAXFLOAT HUGE_VAL HUGE_VALF INFINITY NAN CHAR_BIT kernel_exec \
    FP_ILOGB0 FP_ILOGBNAN FP_FAST_FMA FP_FAST_FMAF NULL_PTR MAX_WORK_DIM bool true false linux unix";

/// The macros and types that drivers' own headers leave in every program.
const OF_DRIVERS: &str = "ALIGN4 ALIGN8 ATOMIC_FLAG_INIT ATOMIC_VAR_INIT CLANG_HAS_RW_IMAGES CLANG_MAJOR IMG_RO_AQ IMG_RW_AQ \
    IMG_WO_AQ INTTYPE MAX_EXTENDED_ALIGNMENT MAX_KERNEL_ARGS MAX_KERNEL_NAME_LENGTH FP_FAST_FMA_HALF dev_image_t dev_sampler_t";

const FUNCTIONS: &str = "abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi barrier \
    bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 exp2 expm1 fabs \
    fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb isequal isfinite \
    isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal isordered isunordered ldexp length \
    lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan \
    nextafter normalize popcount pow pown powr prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate \
    round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma \
    trunc upsample wait_group_events write_mem_fence to_global to_local to_private get_fence get_work_dim get_num_groups \
    get_group_id get_num_sub_groups get_max_sub_group_size bit_reverse dot_acc_sat enqueue_kernel enqueue_marker \
    as_size_t as_ptrdiff_t as_intptr_t as_uintptr_t \
    get_default_queue read_pipe write_pipe reserve_read_pipe reserve_write_pipe commit_read_pipe commit_write_pipe \
    is_valid_reserve_id get_pipe_num_packets get_pipe_max_packets retain_event release_event create_user_event \
    is_valid_event set_user_event_status capture_event_profiling_info fmax_common fmin_common";

const FAMILIES: &str = "get_global_ get_local_ get_image_ get_sub_group_ get_enqueued_ async_work_group_ atomic_ atom_ \
    work_group_ sub_group_ read_image write_image vload vstore memory_order memory_scope bitfield_ intel_ cl_ CL_ CLK_ image1d_ \
    image2d_ image3d_ __ _cl_ SPIR_ADDRESS_ get_kernel_ clock_read_ dot_4x8packed_ dot_acc_sat_ ndrange_";

/// Each follows `FLT_`, `DBL_` and `HALF_`. Other names that start so, such as `HALF_WARP`, are free.
const FLOAT_TRAITS: &str = "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON";

fn words(list: &'static str) -> HashSet<&'static str> {
    list.split_whitespace().collect()
}

fn is_type(name: &str) -> bool {
    const LANES: [&str; 12] = [
        "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
    ];
    let lane = name.trim_end_matches(|c: char| c.is_ascii_digit());
    LANES.contains(&lane) && matches!(&name[lane.len()..], "" | "2" | "3" | "4" | "8" | "16")
}

/// A keyword, a type or a macro: not even a field can have this name.
pub fn is_keyword(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| &words(KEYWORDS) | &words(OF_DRIVERS));
    let constant = name.strip_suffix("_F").or(name.strip_suffix("_H")).unwrap_or(name);
    let is_macro = name.split_once('_').is_some_and(|(family, rest)| match family {
        "FLT" | "DBL" | "HALF" => FLOAT_TRAITS.split(' ').any(|known| known == rest),
        _ => matches!(family, "cl" | "CL" | "CLK" | "POCL" | "LLVM") && !name.ends_with('_'),
    });
    NAMES.contains(name)
        || is_type(name)
        || is_predefined_constant(constant)
        || is_macro
        || name.strip_prefix("__").is_some_and(|word| NAMES.contains(word))
}

pub fn is_reserved(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| words(FUNCTIONS));
    static PREFIXES: LazyLock<Vec<&str>> = LazyLock::new(|| FAMILIES.split_whitespace().collect());
    let converts_to =
        name.strip_prefix("convert_").or(name.strip_prefix("as_")).and_then(|rest| rest.split('_').next());
    let is_fast = name
        .strip_prefix("native_")
        .or(name.strip_prefix("half_"))
        .is_some_and(|rest| NAMES.contains(rest) || matches!(rest, "divide" | "recip"));
    let in_family = PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && !name.ends_with('_')
        && !name.ends_with("kernel");
    is_keyword(name) || NAMES.contains(name) || converts_to.is_some_and(is_type) || is_fast || in_family
}

/// The runtime and derived variants put macros of this family in front of a kernel.
pub fn is_own_macro(name: &str) -> bool {
    name.starts_with("KP_") && !name.ends_with('_')
}
