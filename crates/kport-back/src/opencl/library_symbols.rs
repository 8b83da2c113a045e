//! Names that OpenCL C leaves free, but that a driver's compiler knows as library functions.
//!
//! The drivers are built on LLVM, which takes any function called `fmaxf` or `strlen` for the C library's. It folds
//! calls to it, replaces them by instructions, and turns other code into calls to it: a loop that counts bytes becomes a
//! call to `strlen`, whoever defined that. So no function or table of the user's may have such a name.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The math of C and GNU, which compilers emit calls to. Each also has the forms of `WIDTHS`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh cospi erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp hypot ilogb ldexp lgamma \
    llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow pow10 powi \
    remainder remquo rint round roundeven rsqrt scalbln scalbn sin sincos sincospi sinh sinpi sqrt tan tanh tanpi tgamma \
    trunc";

/// More math, of C's complex numbers, of POSIX and of Intel's library, which compilers only recognise.
const OTHER_MATH: &str = "acosd acospi asind asinpi atan2d atan2pi atand atanpi cacos cacosh carg casin casinh catan \
    catanh ccos ccosh cdfnorm cdfnorminv cexp cimag cis clog clog10 conj cosd cot cotd cpow cproj creal csin csinh csqrt \
    ctan ctanh drem erfcinv erfcx erfinv exp10m1 exp2m1 finite fpclassify gamma invcbrt invsqrt isfinite isinf isnan \
    isnormal j0 j1 jn log10p1 log2p1 logp1 nextdown nextup pow2o3 pow3o2 pown powr rootn scalb signbit significand \
    sincosd sind tand y0 y1 yn";

const WIDTHS: [&str; 10] = ["", "f", "l", "q", "f16", "f32", "f64", "f128", "f32x", "f64x"];

/// The functions that compilers emit calls to, and those that return nothing, as a kernel does.
const EMITTED_OR_VOID: &str = "abort bcmp bcopy bzero calloc clearerr exit flockfile fputc fputs free funlockfile fwrite \
    longjmp malloc memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern16 memset_pattern4 memset_pattern8 \
    perror putchar puts qsort rewind setbuf stpcpy strchr strcmp strcpy strlen strncmp strncpy strnlen wcslen WARP_SZ \
    opencl_printf";

const OTHERS: &str = "access aligned_alloc alloca atexit atof atoi atol atoll bsearch chmod chown closedir ctermid div \
    drand48 execl execle execlp execv execve execvp execvpe fclose fdopen feof ferror fflush ffs ffsl ffsll fgetc fgetpos \
    fgets fileno fiprintf fls flsl flsll fopen fork fprintf fread fscanf fseek fseeko fsetpos fstat fstatvfs ftell ftello \
    ftrylockfile getc getchar getcontext getenv getitimer getlogin_r getpwnam gets gettimeofday htonl htons imaxabs index \
    iprintf isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit labs \
    lchown ldiv llabs lldiv lstat memalign memccpy mkdir mktime ntohl ntohs open opendir pclose popen posix_memalign pread \
    putc pvalloc pwrite rand random read readlink realloc reallocarray reallocf realpath remove rename rindex rmdir \
    savectx scanf setitimer setjmp setvbuf siglongjmp sigsetjmp siprintf snprintf sprintf srand sscanf stat statvfs \
    stpncpy strcasecmp strcat strcoll strcspn strdup strerror strlcat strlcpy strncasecmp strncat strndup strpbrk strrchr \
    strspn strstr strtod strtof strtok strtok_r strtol strtold strtoll strtoul strtoull strxfrm system times tmpfile \
    toascii tolower toupper uname ungetc unlink unsetenv utime utimes valloc vec_calloc vec_free vec_malloc vec_realloc \
    vfork vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf wcschr wcscmp wcsncmp wmemchr wmemcmp wmemcpy \
    wmemmove write";

/// The vendors' extensions and libraries.
const FAMILIES: [&str; 5] = ["amd_", "arm_", "qcom_", "pocl_", "Sleef_"];

fn spellings(math: &str, plain: &str) -> HashSet<String> {
    let widened = math.split_whitespace().flat_map(|stem| WIDTHS.map(|width| format!("{stem}{width}")));
    widened.chain(plain.split_whitespace().map(String::from)).collect()
}

/// Whether a kernel needs another name. Host code launches it by that name, and no device code calls it, so it
/// keeps one that compilers know only for a function that returns a value, such as `write` or `gamma`.
pub fn clashes_with_kernel(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| spellings(MATH, EMITTED_OR_VOID));
    NAMES.contains(name) || name.starts_with("_Z")
}

/// Whether any other function, or a variable outside functions, needs another name.
pub fn clashes(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| spellings(OTHER_MATH, OTHERS));
    let stem = ["_unlocked", "64", "_r"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    // C leaves every such name that starts with an underscore to the implementation.
    let in_family = name.starts_with('_') || FAMILIES.iter().any(|prefix| name.starts_with(prefix));
    in_family || [name, stem].into_iter().any(|name| NAMES.contains(name) || clashes_with_kernel(name))
}
