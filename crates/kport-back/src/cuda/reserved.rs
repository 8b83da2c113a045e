//! Names that are free in OpenCL and taken in CUDA.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Of the host's headers, which nvcc always includes. No namespace hides a macro.
const MACROS: &str = "BUFSIZ EOF INFINITY MAXFLOAT NAN NFDBITS NULL NZERO SNAN SNANF SNANL WCONTINUED WEXITED WNOHANG \
    WNOWAIT WSTOPPED WUNTRACED alloca assert errno isascii issubnormal linux math_errhandling offsetof stderr stdin stdout \
    strdupa strndupa toascii unix BIG_ENDIAN LITTLE_ENDIAN PDP_ENDIAN BYTE_ORDER BOOL_MAX BOOL_WIDTH CLOCKS_PER_SEC \
    EXIT_FAILURE EXIT_SUCCESS FILENAME_MAX FOPEN_MAX HOST_NAME_MAX IOV_MAX LINE_MAX LONG_BIT WORD_BIT MATH_ERRNO \
    MATH_ERREXCEPT MAX_CANON MAX_INPUT MB_CUR_MAX MB_LEN_MAX NAME_MAX NGROUPS_MAX PATH_MAX PIPE_BUF RAND_MAX SSIZE_MAX \
    TIME_UTC TIMER_ABSTIME TMP_MAX FP_NAN FP_INFINITE FP_ZERO FP_SUBNORMAL FP_NORMAL L_tmpnam P_tmpdir SEEK_SET SEEK_CUR \
    SEEK_END SEEK_DATA SEEK_HOLE CHAR_WIDTH INT_WIDTH LONG_WIDTH SHRT_WIDTH UCHAR_WIDTH UINT_WIDTH ULONG_WIDTH \
    USHRT_WIDTH LLONG_MAX LLONG_MIN ULLONG_MAX HUGE_VAL HUGE_VALF HUGE_VALL FD_SET FD_CLR FD_ZERO FD_ISSET FD_SETSIZE";

const MACRO_FAMILIES: [&str; 8] = ["ADJ_", "STA_", "CLOCK_", "CUDA", "CU_", "cuda", "KP_", "__"];

/// What the translation itself names, besides its own `kp_` helpers.
const USED: &str = "threadIdx blockIdx blockDim gridDim warpSize WARP_SZ dim3 longlong2 ulonglong2 opencl std main min max memcpy \
    printf atomicAdd atomicSub atomicExch atomicMin atomicMax atomicAnd atomicOr atomicXor atomicCAS";

/// Each also with `f` and `l`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi drem erf erfc erfcinv erfcx \
    erfinv exp exp10 exp2 expm1 fabs fadd fdim fdiv fdivide ffma finite floor fma fmax fmaxmag fmin fminmag fmod fmul frexp \
    fsqrt fsub gamma hypot ilogb isfinite isinf isnan j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint \
    lround modf nan nearbyint nextafter nextdown nexttoward nextup norm norm3d norm4d normcdf normcdfinv pow rcbrt \
    remainder remquo rhypot rint rnorm rnorm3d rnorm4d round roundeven rsqrt scalb scalbln scalbn signbit significand sin \
    sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc y0 y1 yn";

/// The C library's other functions that a kernel might be named after.
const C_FUNCTIONS: &str = "abort abs atoi basename bcmp bcopy bsearch bzero calloc canonicalize clock clock64 ctime div \
    exit ffs free index initstate labs ldiv llabs llmax llmin malloc memchr memcmp memmove memset puts qsort rand random \
    realloc remove rename rewind rindex select setstate srand srandom strcat strchr strcmp strcpy strlen strncmp strncpy \
    strstr system time tolower toupper ullmax ullmin umax umin saturate accept access acct advance alarm bind brk chdir chmod chown \
    clone close connect creat daemon dup encrypt err error fclose fflush flock fopen fork fprintf fread fseek fsync fwrite \
    getc getchar getline glob hsearch ioctl kill lfind link listen lsearch lseek memccpy mkdir mmap mount munmap nice open \
    pause perror pipe poll pread prctl putc putchar pwrite raise read reboot recv revoke sbrk scanf send shutdown signal \
    sleep snprintf socket splice sprintf stat swab sync syscall tee times truncate tsearch umask unlink usleep wait warn write";

macro_rules! words {
    ($list:expr) => {{
        static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| $list.split_whitespace().collect());
        &WORDS
    }};
}

/// A keyword or a macro: not even a field can have this name.
pub fn is_keyword(name: &str) -> bool {
    let is_math_constant = kport_syntax::opencl::is_predefined_constant(name.trim_end_matches(['f', 'l']));
    kport_syntax::opencl::is_cpp_keyword(name) || words!(MACROS).contains(name) || is_math_constant
}

pub fn is_reserved(name: &str) -> bool {
    let is_helper = name.strip_prefix("kp_").is_some_and(|rest| rest.starts_with(char::is_lowercase))
        || super::library::defines(name);
    let in_family = MACRO_FAMILIES.iter().any(|prefix| name.starts_with(prefix));
    let is_math =
        words!(MATH).contains(name.strip_suffix('f').unwrap_or(name)) || words!(MATH).contains(name);
    // Variables such as y0, gamma and norm are common, and the translation calls no function of these names.
    let is_called =
        is_math && !matches!(name, "y0" | "y1" | "yn" | "j0" | "j1" | "jn" | "gamma" | "norm" | "normf");
    is_keyword(name)
        || words!(USED).contains(name)
        || is_called
        || (is_helper || in_family) && !name.ends_with('_')
}

/// `extern "C"` ignores namespaces, so a kernel cannot share its name with such a function.
pub fn is_c_function(name: &str) -> bool {
    let stems = [Some(name), name.strip_suffix(['f', 'l'])];
    words!(C_FUNCTIONS).contains(name) || stems.into_iter().flatten().any(|stem| words!(MATH).contains(stem))
}
