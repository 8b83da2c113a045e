// One 16-bit floating-point format and its pair, included once for half and once for bfloat16. The includer defines
//   __KP_H, __KP_H2, __KP_RAW, __KP_RAW2    the types
//   __KP_NAME(before, after)                a function's name around the format's
//   __KP_EXPONENT, __KP_MANTISSA            the format's widths
//   __KP_WIDEN(bits), __KP_NARROW(x)        conversions that round to nearest
//   __KP_PTX_TYPE                           the suffix of its instructions
//   __KP_NATIVE(statement, otherwise)       `statement` on NVIDIA if the format has instructions there
// Values are stored as integers, so no device needs cl_khr_fp16. Arithmetic goes through float, which has enough
// bits that rounding twice gives the correctly rounded result.

#ifndef __KP_FLOAT16_SUPPORT
#define __KP_FLOAT16_SUPPORT

// The magnitude of a finite x in a narrower format, which may overflow it. `away` is -1 to round to nearest, 0 to
// round towards zero and 1 to round away from it.
__device__ unsigned __kp_narrow(float x, int exponent_bits, int mantissa_bits, int away) {
    unsigned magnitude = __float_as_uint(x) & 0x7fffffff;
    unsigned mantissa = magnitude < 0x800000 ? magnitude : (magnitude & 0x7fffff) | 0x800000;
    int exponent = max((int)(magnitude >> 23), 1) - 128 + (1 << (exponent_bits - 1));
    int shift = min(23 - mantissa_bits + max(1 - exponent, 0), 25);
    unsigned kept = (max(exponent - 1, 0) << mantissa_bits) + (mantissa >> shift);
    unsigned lost = mantissa & ((1u << shift) - 1);
    return kept + (away < 0 ? lost + (kept & 1) > 1u << (shift - 1) : away && lost);
}

// An inexact result gets an odd last bit, so that narrowing it further rounds as if it were exact.
__device__ float __kp_odd(float truncated, bool inexact) { return __uint_as_float(__float_as_uint(truncated) | inexact); }
__device__ float __kp_to_odd(double x) { return __kp_odd(__double2float_rz(x), __double2float_rz(x) != x); }
__device__ float __kp_to_odd(long long x) { return __kp_odd(__ll2float_rz(x), __float2ll_rz(__ll2float_rz(x)) != x); }
__device__ float __kp_to_odd(unsigned long long x) { return __kp_odd(__ull2float_rz(x), __float2ull_rz(__ull2float_rz(x)) != x); }

// a * b + c rounded to odd, for operands so narrow that their product is exact.
__device__ float __kp_narrow_fma(float a, float b, float c) {
    float product = a * b;
    if (!isfinite(product)) return fmaf(a, b, c);
    float sum = product + c, error = __kp_sum_error(product, c, sum);
    if (!isfinite(sum) || error == 0) return sum;
    return __kp_odd(__uint_as_float(__float_as_uint(sum) - ((error < 0) != (sum < 0))), true);
}
#endif

#define __KP_INFINITY (((1 << __KP_EXPONENT) - 1) << __KP_MANTISSA)

struct __KP_RAW { unsigned short x; };
struct alignas(4) __KP_RAW2 { unsigned short x, y; };

#define __KP_FROM(T, value) __device__ __KP_H(T x) : __x(__KP_NARROW(value)) {}
#define __KP_TO(T, value) __device__ operator T() const { float x = __KP_WIDEN(__x); return value; }
struct __KP_H {
    unsigned short __x;
    __KP_H() = default;
    __device__ constexpr __KP_H(__KP_RAW raw) : __x(raw.x) {}
    __device__ operator __KP_RAW() const { return {__x}; }
    static constexpr int __kp_mantissa = __KP_MANTISSA;
    template <class Other, class = std::enable_if_t<Other::__kp_mantissa != __KP_MANTISSA>>
    __device__ explicit __KP_H(const Other &x) : __x(__KP_NARROW((float)x)) {}
    __KP_FROM(float, x) __KP_FROM(double, __kp_to_odd(x)) __KP_FROM(short, (float)x) __KP_FROM(unsigned short, (float)x)
    __KP_FROM(int, __kp_to_odd((long long)x)) __KP_FROM(unsigned, __kp_to_odd((long long)x))
    __KP_FROM(long, __kp_to_odd((long long)x)) __KP_FROM(unsigned long, __kp_to_odd((unsigned long long)x))
    __KP_FROM(long long, __kp_to_odd(x)) __KP_FROM(unsigned long long, __kp_to_odd(x))
    __KP_TO(float, x) __KP_TO(bool, x != 0) __KP_TO(int, __float2int_rz(x)) __KP_TO(unsigned, __float2uint_rz(x))
    __KP_TO(long, __float2ll_rz(x)) __KP_TO(unsigned long, __float2ull_rz(x))
    __KP_TO(long long, __float2ll_rz(x)) __KP_TO(unsigned long long, __float2ull_rz(x))
    __KP_TO(short, max(min(__float2int_rz(x), 32767), -32768)) __KP_TO(unsigned short, min(__float2uint_rz(x), 65535u))
    __KP_TO(char, max(min(__float2int_rz(x), 127), -128)) __KP_TO(signed char, max(min(__float2int_rz(x), 127), -128))
    __KP_TO(unsigned char, min(__float2uint_rz(x), 255u))
};
#undef __KP_FROM
#undef __KP_TO

struct alignas(4) __KP_H2 {
    __KP_H x, y;
    __KP_H2() = default;
    __device__ constexpr __KP_H2(__KP_H x, __KP_H y) : x(x), y(y) {}
    __device__ __KP_H2(__KP_RAW2 raw) : x(__KP_RAW{raw.x}), y(__KP_RAW{raw.y}) {}
    __device__ operator __KP_RAW2() const { return {x.__x, y.__x}; }
};

__device__ __KP_H __KP_NAME(__ushort_as_, )(unsigned short bits) { __KP_H h; h.__x = bits; return h; }
__device__ __KP_H __KP_NAME(__short_as_, )(short bits) { return __KP_NAME(__ushort_as_, )(bits); }
__device__ unsigned short __KP_NAME(__, _as_ushort)(__KP_H h) { return h.__x; }
__device__ short __KP_NAME(__, _as_short)(__KP_H h) { return h.__x; }
__device__ unsigned __kp_pack(__KP_H2 pair) { return pair.x.__x | (unsigned)pair.y.__x << 16; }
__device__ __KP_H2 __KP_NAME(__kp_unpack_, )(unsigned bits) { __KP_H2 pair; pair.x.__x = bits; pair.y.__x = bits >> 16; return pair; }
#define __KP_BITS __KP_NAME(__ushort_as_, )
#define __KP_FLOAT __KP_NAME(__, 2float)
#define __KP_UNPACK __KP_NAME(__kp_unpack_, )

__device__ float __KP_FLOAT(__KP_H h) { return __KP_WIDEN(h.__x); }
__device__ __KP_H __KP_NAME(__float2, )(float x) { return x; }
__device__ __KP_H __KP_NAME(__double2, )(double x) { return x; }
__device__ __KP_H __KP_NAME(__kp_directed_, )(float x, bool away) {
    if (!isfinite(x)) return x;
    return __KP_BITS(signbit(x) << 15 | min(__kp_narrow(x, __KP_EXPONENT, __KP_MANTISSA, away), __KP_INFINITY - !away));
}
__device__ __KP_H __KP_NAME(__float2, _rn)(float x) { return x; }
__device__ __KP_H __KP_NAME(__float2, _rz)(float x) { return __KP_NAME(__kp_directed_, )(x, false); }
__device__ __KP_H __KP_NAME(__float2, _ru)(float x) { return __KP_NAME(__kp_directed_, )(x, x > 0); }
__device__ __KP_H __KP_NAME(__float2, _rd)(float x) { return __KP_NAME(__kp_directed_, )(x, x < 0); }

#define __KP_INTEGER(word, T, Wide, mode, result)                                                                            \
    __device__ __KP_H __KP_NAME(__##word##2, _##mode)(T x) { return __KP_NAME(__float2, _##mode)(__kp_to_odd((Wide)x)); }    \
    __device__ T __KP_NAME(__, 2##word##_##mode)(__KP_H h) { float x = __KP_FLOAT(h); return result; }
#define __KP_INTEGERS(mode)                                                                                                  \
    __KP_INTEGER(int, int, long long, mode, __float2int_##mode(x))                                                           \
    __KP_INTEGER(uint, unsigned, long long, mode, __float2uint_##mode(x))                                                    \
    __KP_INTEGER(ll, long long, long long, mode, __float2ll_##mode(x))                                                       \
    __KP_INTEGER(ull, unsigned long long, unsigned long long, mode, __float2ull_##mode(x))                                   \
    __KP_INTEGER(short, short, long long, mode, max(min(__float2int_##mode(x), 32767), -32768))                              \
    __KP_INTEGER(ushort, unsigned short, long long, mode, min(__float2uint_##mode(x), 65535u))
__KP_INTEGERS(rn) __KP_INTEGERS(rz) __KP_INTEGERS(ru) __KP_INTEGERS(rd)
__device__ signed char __KP_NAME(__, 2char_rz)(__KP_H h) { return h; }
__device__ unsigned char __KP_NAME(__, 2uchar_rz)(__KP_H h) { return h; }

__device__ __KP_H2 __KP_NAME(__halves2, 2)(__KP_H low, __KP_H high) { return {low, high}; }
__device__ __KP_H2 __KP_NAME(make_, 2)(__KP_H low, __KP_H high) { return {low, high}; }
__device__ __KP_H2 __KP_NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
__device__ __KP_H2 __KP_NAME(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
__device__ __KP_H2 __KP_NAME(__float2, 2_rn)(float x) { return {x, x}; }
__device__ float2 __KP_NAME(__, 22float2)(__KP_H2 pair) { return make_float2(pair.x, pair.y); }
__device__ float __low2float(__KP_H2 pair) { return pair.x; }
__device__ float __high2float(__KP_H2 pair) { return pair.y; }
__device__ __KP_H __KP_NAME(__low2, )(__KP_H2 pair) { return pair.x; }
__device__ __KP_H __KP_NAME(__high2, )(__KP_H2 pair) { return pair.y; }
__device__ __KP_H2 __KP_NAME(__low2, 2)(__KP_H2 pair) { return {pair.x, pair.x}; }
__device__ __KP_H2 __KP_NAME(__high2, 2)(__KP_H2 pair) { return {pair.y, pair.y}; }
__device__ __KP_H2 __KP_NAME(__lows2, 2)(__KP_H2 a, __KP_H2 b) { return {a.x, b.x}; }
__device__ __KP_H2 __KP_NAME(__highs2, 2)(__KP_H2 a, __KP_H2 b) { return {a.y, b.y}; }
__device__ __KP_H2 __lowhigh2highlow(__KP_H2 pair) { return {pair.y, pair.x}; }

#define __KP_ARITHMETIC(name, instruction, op)                                                                               \
    __device__ __KP_H name(__KP_H a, __KP_H b) {                                                                             \
        __KP_NATIVE(asm(instruction __KP_PTX_TYPE " %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x)), a = __KP_FLOAT(a) op __KP_FLOAT(b));     \
        return a;                                                                                                            \
    }
#define __KP_PAIR_ARITHMETIC(name, scalar, instruction)                                                                      \
    __device__ __KP_H2 name(__KP_H2 a, __KP_H2 b) {                                                                          \
        __KP_NATIVE(unsigned bits = __kp_pack(a); asm(instruction __KP_PTX_TYPE "x2 %0, %0, %1;" : "+r"(bits) : "r"(__kp_pack(b)));    \
                    return __KP_UNPACK(bits), return __KP_H2(scalar(a.x, b.x), scalar(a.y, b.y)));                           \
    }
#define __KP_OPERATOR(T, op, function)                                                                                       \
    __device__ T operator op(T a, T b) { return function(a, b); }                                                            \
    __device__ T &operator op##=(T &a, T b) { return a = function(a, b); }
#define __KP_FAMILY(word, op)                                                                                                \
    __KP_ARITHMETIC(__h##word, #word, op) __KP_ARITHMETIC(__h##word##_rn, #word ".rn", op)                                   \
    __KP_PAIR_ARITHMETIC(__h##word##2, __h##word, #word) __KP_PAIR_ARITHMETIC(__h##word##2_rn, __h##word, #word ".rn")       \
    __device__ __KP_H __h##word##_sat(__KP_H a, __KP_H b) { return __saturatef(__h##word(a, b)); }                           \
    __device__ __KP_H2 __h##word##2_sat(__KP_H2 a, __KP_H2 b) { return {__h##word##_sat(a.x, b.x), __h##word##_sat(a.y, b.y)}; } \
    __KP_OPERATOR(__KP_H, op, __h##word) __KP_OPERATOR(__KP_H2, op, __h##word##2)
__KP_FAMILY(add, +) __KP_FAMILY(sub, -) __KP_FAMILY(mul, *)

__device__ __KP_H __hfma(__KP_H a, __KP_H b, __KP_H c) {
    __KP_NATIVE(asm("fma.rn" __KP_PTX_TYPE " %0, %0, %1, %2;" : "+h"(a.__x) : "h"(b.__x), "h"(c.__x)), a = __kp_narrow_fma(a, b, c));
    return a;
}
__device__ __KP_H2 __hfma2(__KP_H2 a, __KP_H2 b, __KP_H2 c) {
    __KP_NATIVE(unsigned bits = __kp_pack(a); asm("fma.rn" __KP_PTX_TYPE "x2 %0, %0, %1, %2;" : "+r"(bits) : "r"(__kp_pack(b)), "r"(__kp_pack(c)));
                return __KP_UNPACK(bits), return __KP_H2(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)));
}

__device__ bool __hisnan(__KP_H h) { return (h.__x & 0x7fff) > __KP_INFINITY; }
__device__ __KP_H2 __hisnan2(__KP_H2 h) { return {(float)__hisnan(h.x), (float)__hisnan(h.y)}; }
__device__ int __hisinf(__KP_H h) { return (h.__x & 0x7fff) != __KP_INFINITY ? 0 : h.__x >> 15 ? -1 : 1; }

#define __KP_UNARY16(name, pair, value)                                                                                      \
    __device__ __KP_H name(__KP_H h) { return value; }                                                                       \
    __device__ __KP_H2 pair(__KP_H2 h) { return {name(h.x), name(h.y)}; }
#define __KP_BINARY16(name, pair, value)                                                                                     \
    __device__ __KP_H name(__KP_H a, __KP_H b) { return value; }                                                             \
    __device__ __KP_H2 pair(__KP_H2 a, __KP_H2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define __KP_MATH16(word) __KP_UNARY16(h##word, h2##word, word##f(h))
__KP_UNARY16(__hneg, __hneg2, __KP_BITS(h.__x ^ 0x8000)) __KP_UNARY16(__habs, __habs2, __KP_BITS(h.__x & 0x7fff))
__KP_UNARY16(hrcp, h2rcp, __kp_div(1, h))
__KP_MATH16(sqrt) __KP_MATH16(rsqrt) __KP_MATH16(exp) __KP_MATH16(exp2) __KP_MATH16(exp10) __KP_MATH16(log) __KP_MATH16(log2)
__KP_MATH16(log10) __KP_MATH16(sin) __KP_MATH16(cos) __KP_MATH16(tanh) __KP_MATH16(ceil) __KP_MATH16(floor) __KP_MATH16(rint)
__KP_MATH16(trunc)
__KP_BINARY16(__hdiv, __h2div, __kp_div(a, b))
// -0 is less than +0 here, which fmax and fmin do not promise.
__KP_BINARY16(__hmax, __hmax2, __KP_FLOAT(a) == __KP_FLOAT(b) ? __KP_BITS(a.__x & b.__x) : __KP_H(fmaxf(a, b)))
__KP_BINARY16(__hmin, __hmin2, __KP_FLOAT(a) == __KP_FLOAT(b) ? __KP_BITS(a.__x | b.__x) : __KP_H(fminf(a, b)))
__KP_BINARY16(__hmax_nan, __hmax2_nan, __hisnan(a) || __hisnan(b) ? __KP_BITS(0x7fff) : __hmax(a, b))
__KP_BINARY16(__hmin_nan, __hmin2_nan, __hisnan(a) || __hisnan(b) ? __KP_BITS(0x7fff) : __hmin(a, b))
__KP_OPERATOR(__KP_H, /, __hdiv) __KP_OPERATOR(__KP_H2, /, __h2div)

__device__ __KP_H operator+(__KP_H h) { return h; }
__device__ __KP_H2 operator+(__KP_H2 h) { return h; }
__device__ __KP_H operator-(__KP_H h) { return __hneg(h); }
__device__ __KP_H2 operator-(__KP_H2 h) { return __hneg2(h); }
#define __KP_STEP(op, by)                                                                                                    \
    __device__ __KP_H &operator op(__KP_H &h) { return h += __KP_H(by); }                                                    \
    __device__ __KP_H operator op(__KP_H &h, int) { __KP_H before = h; op h; return before; }                             \
    __device__ __KP_H2 &operator op(__KP_H2 &h) { op h.x; op h.y; return h; }                                                \
    __device__ __KP_H2 operator op(__KP_H2 &h, int) { __KP_H2 before = h; op h; return before; }
__KP_STEP(++, 1.0f) __KP_STEP(--, -1.0f)

// The plain forms are false for NaN and those with `u` true; `!=` is the latter.
#define __KP_TEST16(word, value)                                                                                             \
    __device__ bool __h##word(__KP_H a, __KP_H b) { return value; }                                                          \
    __device__ bool __hb##word##2(__KP_H2 a, __KP_H2 b) { return __h##word(a.x, b.x) && __h##word(a.y, b.y); }               \
    __device__ __KP_H2 __h##word##2(__KP_H2 a, __KP_H2 b) { return {(float)__h##word(a.x, b.x), (float)__h##word(a.y, b.y)}; } \
    __device__ unsigned __h##word##2_mask(__KP_H2 a, __KP_H2 b) { return 0xffffu * __h##word(a.x, b.x) | 0xffff0000u * __h##word(a.y, b.y); }
#define __KP_COMPARISON(word, op)                                                                                            \
    __KP_TEST16(word, __KP_FLOAT(a) op __KP_FLOAT(b) && !__hisnan(a) && !__hisnan(b))                                        \
    __KP_TEST16(word##u, __h##word(a, b) || __hisnan(a) || __hisnan(b))                                                      \
    __device__ bool operator op(__KP_H a, __KP_H b) { return __KP_FLOAT(a) op __KP_FLOAT(b); }                               \
    __device__ bool operator op(__KP_H2 a, __KP_H2 b) { return a.x op b.x && a.y op b.y; }
__KP_COMPARISON(eq, ==) __KP_COMPARISON(ne, !=) __KP_COMPARISON(lt, <) __KP_COMPARISON(le, <=)
__KP_COMPARISON(gt, >) __KP_COMPARISON(ge, >=)

#define __KP_SHUFFLE16(name)                                                                                                 \
    __device__ __KP_H name(unsigned mask, __KP_H h, int operand, int width = 32) { return __KP_BITS(name(mask, (unsigned)h.__x, operand, width)); } \
    __device__ __KP_H2 name(unsigned mask, __KP_H2 h, int operand, int width = 32) { return __KP_UNPACK(name(mask, __kp_pack(h), operand, width)); }
__KP_SHUFFLE16(__shfl_sync) __KP_SHUFFLE16(__shfl_up_sync) __KP_SHUFFLE16(__shfl_down_sync) __KP_SHUFFLE16(__shfl_xor_sync)

__device__ __KP_H atomicAdd(__KP_H *address, __KP_H value) {
    unsigned short expected, seen = 0;
    do {
        expected = seen;
        seen = atomicCAS(&address->__x, expected, (__KP_BITS(expected) + value).__x);
    } while (seen != expected);
    return __KP_BITS(seen);
}

__device__ __KP_H2 atomicAdd(__KP_H2 *address, __KP_H2 value) {
    unsigned expected, seen = 0;
    do {
        expected = seen;
        seen = atomicCAS((unsigned *)address, expected, __kp_pack(__KP_UNPACK(expected) + value));
    } while (seen != expected);
    return __KP_UNPACK(seen);
}

#undef __KP_H
#undef __KP_H2
#undef __KP_RAW
#undef __KP_RAW2
#undef __KP_NAME
#undef __KP_EXPONENT
#undef __KP_MANTISSA
#undef __KP_WIDEN
#undef __KP_NARROW
#undef __KP_NATIVE
#undef __KP_PTX_TYPE
