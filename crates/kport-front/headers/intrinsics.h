// CUDA's intrinsics for floats and integers.

__opencl("as_int") int __float_as_int(float);
__opencl("as_uint") unsigned __float_as_uint(float);
__opencl("as_float") float __int_as_float(int);
__opencl("as_float") float __uint_as_float(unsigned);
__opencl("as_long") long long __double_as_longlong(double);
__opencl("as_double") double __longlong_as_double(long long);
__opencl("(int)(as_long($0) >> 32)") int __double2hiint(double);
__opencl("(int)as_long($0)") int __double2loint(double);
__opencl("as_double(upsample($0, (uint)$1))") double __hiloint2double(int, int);

// NVIDIA's native_ functions are the instructions that CUDA uses. Others' may have as few as 12 bits.
#define __KP_FAST(name, native, precise, parameters, arguments)       \
    __opencl("native_" #native) float __kp_native_##native parameters; \
    __device__ float name parameters {                                \
        if (__kport_has_ptx) return __kp_native_##native arguments;    \
        else return precise;                                          \
    }
#define __KP_FAST_UNARY(name) __KP_FAST(__##name##f, name, name##f(x), (float x), (x))
__KP_FAST_UNARY(exp) __KP_FAST_UNARY(exp2) __KP_FAST_UNARY(exp10) __KP_FAST_UNARY(log) __KP_FAST_UNARY(log2)
__KP_FAST_UNARY(log10) __KP_FAST_UNARY(sin) __KP_FAST_UNARY(cos) __KP_FAST_UNARY(tan)
__KP_FAST(__powf, powr, x < 0 ? NAN : powf(x, y), (float x, float y), (x, y))
__KP_FAST(__fdividef, divide, x / y, (float x, float y), (x, y))
__opencl("tanh") float __tanhf(float);
__opencl("fmin(fmax($0, 0.0f), 1.0f)") float __saturatef(float);
__device__ void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x); *cosine = __cosf(x); }

#define __KP_CONVERSION(name, From, To, spelling)   \
    __opencl(spelling "_rte") To name##_rn(From);   \
    __opencl(spelling "_rtz") To name##_rz(From);   \
    __opencl(spelling "_rtp") To name##_ru(From);   \
    __opencl(spelling "_rtn") To name##_rd(From);
#define __KP_INTEGER_CONVERSIONS(word, T, opencl)                               \
    __KP_CONVERSION(__float2##word, float, T, "convert_" #opencl "_sat")        \
    __KP_CONVERSION(__double2##word, double, T, "convert_" #opencl "_sat")      \
    __KP_CONVERSION(__##word##2float, T, float, "convert_float")                \
    __KP_CONVERSION(__##word##2double, T, double, "convert_double")
__KP_INTEGER_CONVERSIONS(int, int, int)
__KP_INTEGER_CONVERSIONS(uint, unsigned, uint)
__KP_INTEGER_CONVERSIONS(ll, long long, long)
__KP_INTEGER_CONVERSIONS(ull, unsigned long long, ulong)
__KP_CONVERSION(__double2float, double, float, "convert_float")

// Each result is rounded by itself, and never fused into an fma; `volatile` keeps a compiler from doing so.
#define __KP_ROUNDED(name, T, op, instruction, constraint)                                       \
    __device__ T name(T a, T b) {                                                                \
        if (__kport_has_ptx) {                                                                    \
            asm(instruction " %0, %0, %1;" : "+" constraint(a) : constraint(b));                 \
            return a;                                                                            \
        } else {                                                                                 \
            volatile T left = a, right = b, result = left op right;                              \
            return result;                                                                       \
        }                                                                                        \
    }
__KP_ROUNDED(__fadd_rn, float, +, "add.rn.f32", "f")
__KP_ROUNDED(__fsub_rn, float, -, "sub.rn.f32", "f")
__KP_ROUNDED(__fmul_rn, float, *, "mul.rn.f32", "f")
__KP_ROUNDED(__dadd_rn, double, +, "add.rn.f64", "d")
__KP_ROUNDED(__dsub_rn, double, -, "sub.rn.f64", "d")
__KP_ROUNDED(__dmul_rn, double, *, "mul.rn.f64", "d")
__opencl("fma") float __fmaf_rn(float, float, float);
__opencl("fma") float __fmaf_ieee_rn(float, float, float);
__opencl("fma") double __fma_rn(double, double, double);
__opencl("($0 / $1)") double __ddiv_rn(double, double);
__opencl("(1.0 / $0)") double __drcp_rn(double);
__opencl("sqrt") double __dsqrt_rn(double);
__device__ float __fdiv_rn(float a, float b) { return __kp_div(a, b); }
__device__ float __frcp_rn(float x) { return __kp_div(1.0f, x); }
__device__ float __fsqrt_rn(float x) { return sqrtf(x); }
__opencl("(float)rsqrt((double)$0)") float __frsqrt_rn(float);

// What rounding to nearest lost from `sum`, which is a + b.
template <class T> __device__ T __kp_sum_error(T a, T b, T sum) {
    T moved = sum - a;
    return isinf(sum) && isfinite(a) && isfinite(b) ? -sum : (a - (sum - moved)) + (b - moved);
}

// Adds, rounding up (1), down (-1) or towards zero (0).
template <class T> __device__ T __kp_add_directed(T a, T b, int direction) {
    T sum = a + b, error = __kp_sum_error(a, b, sum);
    if (sum == 0 && direction < 0) return -(-a - b);
    if (direction == 0) direction = sum > 0 ? -1 : 1;
    return (direction > 0 ? error > 0 : error < 0) ? nextafter(sum, (T)(direction * INFINITY)) : sum;
}

// Moves a product or a quotient from nearest to a direction. On mantissas, its error cannot underflow.
__device__ double __kp_scale_directed(double a, double b, bool divides, int direction) {
    double nearest = divides ? a / b : a * b;
    if (a == 0 || b == 0 || !isfinite(a) || !isfinite(b)) return nearest;
    int first, second;
    double left = frexp(a, &first), right = frexp(b, &second);
    double scaled = ldexp(nearest, divides ? second - first : -first - second);
    double error = divides ? fma(-scaled, right, left) * right : fma(left, right, -scaled);
    if (direction == 0) direction = signbit(nearest) ? 1 : -1;
    return error * direction > 0 ? nextafter(nearest, (double)(direction * INFINITY)) : nearest;
}

__device__ double __kp_sqrt_directed(double x, int direction) {
    if (!(x > 0) || isinf(x)) return sqrt(x);
    int exponent = ilogb(x) & ~1;
    double scaled = ldexp(x, -exponent), root = sqrt(scaled), error = fma(-root, root, scaled);
    return ldexp((direction > 0 ? error > 0 : error < 0) ? nextafter(root, direction * 4.0) : root, exponent / 2);
}

// The error comes from Boldo and Muller's exact sum, on mantissas. A term that is far the smaller counts only by its sign.
__device__ double __kp_fma_directed(double a, double b, double c, int direction) {
    double nearest = fma(a, b, c);
    if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return nearest;
    if (a == 0 || b == 0) return __kp_add_directed(__dmul_rn(a, b), c, direction);
    if (c == 0) return __kp_scale_directed(a, b, false, direction);
    int first, second, third;
    double left = frexp(a, &first), right = frexp(b, &second), added = frexp(c, &third);
    int top = first + second > third ? first + second : third;
    left = ldexp(left, first + second - top < -200 ? -200 : first + second - top), added = ldexp(added, third - top < -200 ? -200 : third - top);
    double scaled = fma(left, right, added), error = scaled - ldexp(nearest, -top);
    if (scaled == 0) return direction < 0 ? -0.0 : 0.0;
    if (error == 0) {
        double high = __dmul_rn(left, right), low = fma(left, right, -high), small = added + low, large = high + small;
        error = ((large - scaled) + __kp_sum_error(high, small, large)) + __kp_sum_error(added, low, small);
    }
    if (direction == 0) direction = scaled < 0 ? 1 : -1;
    return error * direction > 0 ? nextafter(nearest, (double)(direction * INFINITY)) : nearest;
}

// A product of floats is exact in double, and a quotient or a root is close enough to round the same way.
#define __KP_DIRECTED(mode, direction)                                                                             \
    __device__ float __fadd_##mode(float a, float b) { return __kp_add_directed(a, b, direction); }                \
    __device__ float __fsub_##mode(float a, float b) { return __kp_add_directed(a, -b, direction); }               \
    __device__ double __dadd_##mode(double a, double b) { return __kp_add_directed(a, b, direction); }             \
    __device__ double __dsub_##mode(double a, double b) { return __kp_add_directed(a, -b, direction); }            \
    __device__ double __dmul_##mode(double a, double b) { return __kp_scale_directed(a, b, false, direction); }    \
    __device__ double __ddiv_##mode(double a, double b) { return __kp_scale_directed(a, b, true, direction); }     \
    __device__ double __drcp_##mode(double x) { return __kp_scale_directed(1, x, true, direction); }               \
    __device__ double __fma_##mode(double a, double b, double c) { return __kp_fma_directed(a, b, c, direction); } \
    __device__ double __dsqrt_##mode(double x) { return __kp_sqrt_directed(x, direction); }                        \
    __device__ float __fmul_##mode(float a, float b) { return __double2float_##mode((double)a * b); }              \
    __device__ float __fdiv_##mode(float a, float b) { return __double2float_##mode((double)a / b); }              \
    __device__ float __frcp_##mode(float x) { return __double2float_##mode(1.0 / x); }                             \
    __device__ float __fsqrt_##mode(float x) { return __double2float_##mode(sqrt((double)x)); }                    \
    __device__ float __fmaf_##mode(float a, float b, float c) { return __double2float_##mode(__dadd_##mode((double)a * b, c)); }
__KP_DIRECTED(ru, 1)
__KP_DIRECTED(rd, -1)
__KP_DIRECTED(rz, 0)
#define __fmaf_ieee_ru __fmaf_ru
#define __fmaf_ieee_rd __fmaf_rd
#define __fmaf_ieee_rz __fmaf_rz

// A shift by the width or more shifts everything out in CUDA, while OpenCL masks the count.
__device__ unsigned __kp_shl(unsigned x, unsigned n) { return n < 32 ? x << n : 0; }
__device__ unsigned __kp_shr(unsigned x, unsigned n) { return n < 32 ? x >> n : 0; }
__device__ int __kp_sar(int x, unsigned n) { return x >> min(n, 31u); }
__device__ unsigned long __kp_shl64(unsigned long x, unsigned n) { return n < 64 ? x << n : 0; }
__device__ unsigned long __kp_shr64(unsigned long x, unsigned n) { return n < 64 ? x >> n : 0; }
__device__ long __kp_sar64(long x, unsigned n) { return x >> min(n, 63u); }

__role(pop_count) __opencl("(int)popcount($0)") int __popc(unsigned);
__opencl("(int)popcount($0)") int __popcll(unsigned long long);
__role(leading_zeros) __opencl("clz") int __clz(int);
__opencl("(int)clz($0)") int __clzll(long long);
__device__ int __ffs(unsigned x) { return 32 - __clz(x & -x); }
__device__ int __ffsll(unsigned long long x) { return 64 - __clzll(x & -x); }
#define __builtin_popcount __popc
#define __builtin_popcountl __popcll
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzl __clzll
#define __builtin_clzll __clzll
__device__ constexpr int __builtin_ctzll(unsigned long long x) { return __popcll(~x & (x - 1)); }
__device__ constexpr int __builtin_ctz(unsigned x) { return __popc(~x & (x - 1)); }
__device__ constexpr unsigned __builtin_bswap32(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
__device__ constexpr unsigned short __builtin_bswap16(unsigned short x) { return x << 8 | x >> 8; }
__device__ constexpr unsigned long __builtin_bswap64(unsigned long x) { return (unsigned long)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }
#define __builtin_ctzl __builtin_ctzll
#define __builtin_ffs __ffs
#define __builtin_ffsll __ffsll
#define __nv_bswap16 __builtin_bswap16
#define __nv_bswap32 __builtin_bswap32
#define __nv_bswap64 __builtin_bswap64

__device__ unsigned __brev(unsigned x) {
    if (__kport_has_ptx) {
        asm("brev.b32 %0, %0;" : "+r"(x));
        return x;
    } else {
        x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
        x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
        x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
        x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff);
        return x << 16 | x >> 16;
    }
}

__opencl("upsample") unsigned long __kp_join(unsigned high, unsigned low);
__device__ unsigned long long __brevll(unsigned long long x) { return __kp_join(__brev(x), __brev(x >> 32)); }
__device__ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned n) { return __kp_join(high, low) << (n & 31) >> 32; }
__device__ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned n) { return __kp_join(high, low) << min(n, 32u) >> 32; }
__device__ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned n) { return __kp_join(high, low) >> (n & 31); }
__device__ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned n) { return __kp_join(high, low) >> min(n, 32u); }

// The top bit of each selector spreads the sign of its byte.
__device__ unsigned __ptx_prmt_b32(unsigned low, unsigned high, unsigned selectors) {
    unsigned result = 0;
    if (__kport_has_ptx) {
        asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selectors));
    } else {
        for (int i = 0; i < 4; ++i, selectors >>= 4) {
            unsigned byte = __kp_join(high, low) >> 8 * (selectors & 7) & 0xff;
            result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
        }
    }
    return result;
}
__device__ unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) { return __ptx_prmt_b32(low, high, selectors & 0x7777); }

// OpenCL's mul24 is undefined for wider operands, while CUDA's drops their top bits.
__device__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__device__ int __mul24(unsigned a, unsigned b) { return (unsigned)((int)(a << 8) >> 8) * (unsigned)((int)(b << 8) >> 8); }
__opencl("mul_hi") int __mulhi(int, int);
__opencl("mul_hi") unsigned __umulhi(unsigned, unsigned);
__opencl("mul_hi") long long __mul64hi(long long, long long);
__opencl("mul_hi") unsigned long long __umul64hi(unsigned long long, unsigned long long);
__opencl("hadd") int __hadd(int, int);
__opencl("rhadd") int __rhadd(int, int);
__opencl("hadd") unsigned __uhadd(unsigned, unsigned);
__opencl("rhadd") unsigned __urhadd(unsigned, unsigned);
__device__ unsigned __sad(int a, int b, unsigned c) { return (unsigned)max(a, b) - min(a, b) + c; }
__device__ unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }

#define __KP_DOT(T, Byte, Short, types)                                                                  \
    __device__ T __dp4a(T a, T b, T sum) {                                                               \
        if (__kport_has_ptx) asm("dp4a." types " %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));          \
        else for (int i = 0; i < 32; i += 8) sum = (unsigned)sum + (Byte)(a >> i) * (Byte)(b >> i);      \
        return sum;                                                                                      \
    }                                                                                                    \
    __device__ T __dp2a_lo(T a, T b, T sum) { return (unsigned)sum + (Short)a * (Byte)b + (Short)(a >> 16) * (Byte)(b >> 8); } \
    __device__ T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }
__KP_DOT(int, signed char, short, "s32.s32")
__KP_DOT(unsigned, unsigned char, unsigned short, "u32.u32")

// The position of the offset-th set bit, counting from `base` upwards, or downwards if the offset is negative.
__device__ unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && mask >> base & 1 ? base : 0xffffffff;
    int step = offset > 0 ? 1 : -1;
    for (unsigned position = base; position < 32; position += step)
        if (mask >> position & 1 && (offset -= step) == 0) return position;
    return 0xffffffff;
}
