// A 16-bit floating-point format and its pair for host code, which computes in float.
#pragma once

#include <math.h>

#include <limits>
#include <type_traits>

#include "../cuda_runtime.h"

namespace __kport {

template <int Mantissa> struct Format16 {
    static constexpr int top = (1 << (15 - Mantissa)) - 1, bias = top / 2, one = 1 << Mantissa;

    static float widen(unsigned short bits) {
        int exponent = (bits & 0x7fff) >> Mantissa, mantissa = bits & (one - 1);
        float magnitude = exponent == top ? (mantissa ? NAN : INFINITY)
                          : exponent ? ldexpf(float(mantissa + one), exponent - bias - Mantissa)
                                     : ldexpf(float(mantissa), 1 - bias - Mantissa);
        return bits >> 15 ? -magnitude : magnitude;
    }

    // `direction` is 0 for the nearest value, and else towards (-1) or away from (1) zero.
    static unsigned short narrow(double x, int direction = 0) {
        if (x != x) return 0x7fff;
        int sign = signbit(x) ? 0x8000 : 0, infinity = top << Mantissa;
        if (x == 0 || isinf(x)) return sign | (x == 0 ? 0 : infinity);
        int exponent = ilogb(x) < 1 - bias ? 1 - bias : ilogb(x);
        double scaled = ldexp(fabs(x), Mantissa - exponent);
        int bits = (exponent + bias - 1) * one + int(direction == 0 ? nearbyint(scaled) : direction > 0 ? ceil(scaled) : floor(scaled));
        return sign | (bits < infinity ? bits : infinity - (direction < 0));
    }
};

// Saturates, as the device does, where NaN gives 0 or the top bit of 64.
template <class T> T to_integer(float whole) {
    typedef std::numeric_limits<T> Limits;
    if (whole != whole) return sizeof(T) == 8 ? T(1ull << 63) : 0;
    return whole <= float(Limits::min()) ? Limits::min() : whole >= float(Limits::max()) ? Limits::max() : T(whole);
}

// An inexact result gets an odd last bit, so that narrowing it further rounds as if it were exact.
inline double to_odd(long double x) {
    double nearest = double(x);
    int exponent;
    if (nearest == x || x != x || fmod(ldexp(frexp(nearest, &exponent), 53), 2) != 0) return nearest;
    return nextafter(nearest, x > nearest ? INFINITY : -INFINITY);
}

}

#define __KPORT_UNARY16(H, name, pair, value)                                                                 \
    inline H name(H a) { return value; }                                                                      \
    inline H##2 pair(H##2 a) { return {name(a.x), name(a.y)}; }
#define __KPORT_BINARY16(H, name, pair, value)                                                                \
    inline H name(H a, H b) { return value; }                                                                 \
    inline H##2 pair(H##2 a, H##2 b) { return {name(a.x, b.x), name(a.y, b.y)}; }
#define __KPORT_OPERATOR16(H, op)                                                                             \
    inline H operator op(const H &a, const H &b) { return float(a) op float(b); }                             \
    inline H &operator op##=(H &a, const H &b) { return a = a op b; }                                         \
    inline H##2 operator op(const H##2 &a, const H##2 &b) { return {a.x op b.x, a.y op b.y}; }                \
    inline H##2 &operator op##=(H##2 &a, const H##2 &b) { return a = a op b; }
#define __KPORT_ARITHMETIC16(H, word, op)                                                                     \
    __KPORT_OPERATOR16(H, op)                                                                                 \
    __KPORT_BINARY16(H, __h##word, __h##word##2, a op b)                                                      \
    __KPORT_BINARY16(H, __h##word##_rn, __h##word##2_rn, a op b)                                              \
    __KPORT_BINARY16(H, __h##word##_sat, __h##word##2_sat, fminf(float(a op b) > 0 ? float(a op b) : 0, 1))
#define __KPORT_STEP16(H, op, by)                                                                             \
    inline H &operator op(H &a) { return a += H(by); }                                                        \
    inline H operator op(H &a, int) { H before = a; op a; return before; }                                    \
    inline H##2 &operator op(H##2 &a) { op a.x; op a.y; return a; }                                           \
    inline H##2 operator op(H##2 &a, int) { return {a.x op, a.y op}; }

// The plain forms are false for NaN and those with `u` true; `!=` is the latter.
#define __KPORT_TEST16(H, word, value)                                                                        \
    inline bool __h##word(H a, H b) { return value; }                                                         \
    inline bool __hb##word##2(H##2 a, H##2 b) { return __h##word(a.x, b.x) && __h##word(a.y, b.y); }          \
    inline H##2 __h##word##2(H##2 a, H##2 b) { return {__h##word(a.x, b.x), __h##word(a.y, b.y)}; }           \
    inline unsigned __h##word##2_mask(H##2 a, H##2 b) { return 0xffffu * __h##word(a.x, b.x) | 0xffff0000u * __h##word(a.y, b.y); }
#define __KPORT_COMPARISON16(H, word, op)                                                                     \
    inline bool operator op(const H &a, const H &b) { return float(a) op float(b); }                          \
    inline bool operator op(const H##2 &a, const H##2 &b) { return a.x op b.x && a.y op b.y; }                \
    __KPORT_TEST16(H, word, a op b && !__hisnan(a) && !__hisnan(b))                                           \
    __KPORT_TEST16(H, word##u, a op b || __hisnan(a) || __hisnan(b))

#define __KPORT_INTEGER16(H, name, word, T, mode, round, direction)                                           \
    inline T __##name##2##word##_##mode(H h) { return __kport::to_integer<T>(round(h)); }                     \
    inline H __##word##2##name##_##mode(T whole) { double x = __kport::to_odd(whole); return H##_raw{H::Format::narrow(x, direction)}; }
#define __KPORT_ROUNDING16(H, name, mode, round, direction)                                                   \
    inline H __float2##name##_##mode(float x) { return H##_raw{H::Format::narrow(x, direction)}; }            \
    __KPORT_INTEGER16(H, name, short, short, mode, round, direction)                                          \
    __KPORT_INTEGER16(H, name, ushort, unsigned short, mode, round, direction)                                \
    __KPORT_INTEGER16(H, name, int, int, mode, round, direction)                                              \
    __KPORT_INTEGER16(H, name, uint, unsigned, mode, round, direction)                                        \
    __KPORT_INTEGER16(H, name, ll, long long, mode, round, direction)                                         \
    __KPORT_INTEGER16(H, name, ull, unsigned long long, mode, round, direction)

#define __KPORT_FLOAT16(H, name, Mantissa)                                                                    \
    struct H##_raw { unsigned short x; };                                                                     \
    struct alignas(4) H##2_raw { unsigned short x, y; };                                                      \
    struct H {                                                                                                \
        typedef __kport::Format16<Mantissa> Format;                                                           \
        unsigned short __x;                                                                                   \
        H() = default;                                                                                        \
        constexpr H(H##_raw raw) : __x(raw.x) {}                                                              \
        template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>               \
        H(T x) : __x(Format::narrow(double(x))) {}                                                            \
        template <class T, class = typename std::enable_if<T::Format::one != Format::one>::type>              \
        explicit H(const T &x) : __x(Format::narrow(float(x))) {}                                             \
        operator float() const { return Format::widen(__x); }                                                 \
        operator H##_raw() const { return {__x}; }                                                            \
    };                                                                                                        \
    struct alignas(4) H##2 {                                                                                  \
        H x, y;                                                                                               \
        H##2() = default;                                                                                     \
        constexpr H##2(const H &low, const H &high) : x(low), y(high) {}                                      \
        H##2(H##2_raw raw) : x(H##_raw{raw.x}), y(H##_raw{raw.y}) {}                                          \
        operator H##2_raw() const { return {x.__x, y.__x}; }                                                  \
    };                                                                                                        \
    inline bool __hisnan(H a) { return float(a) != float(a); }                                                \
    inline int __hisinf(H a) { return isinf(float(a)) ? (float(a) < 0 ? -1 : 1) : 0; }                        \
    inline H##2 __hisnan2(H##2 a) { return {__hisnan(a.x), __hisnan(a.y)}; }                                  \
    __KPORT_ARITHMETIC16(H, add, +) __KPORT_ARITHMETIC16(H, sub, -) __KPORT_ARITHMETIC16(H, mul, *)           \
    __KPORT_OPERATOR16(H, /) __KPORT_BINARY16(H, __hdiv, __h2div, a / b)                                      \
    __KPORT_STEP16(H, ++, 1) __KPORT_STEP16(H, --, -1)                                                        \
    __KPORT_COMPARISON16(H, eq, ==) __KPORT_COMPARISON16(H, ne, !=) __KPORT_COMPARISON16(H, lt, <)            \
    __KPORT_COMPARISON16(H, gt, >) __KPORT_COMPARISON16(H, le, <=) __KPORT_COMPARISON16(H, ge, >=)            \
    __KPORT_UNARY16(H, __hneg, __hneg2, -float(a)) __KPORT_UNARY16(H, __habs, __habs2, fabsf(a))              \
    __KPORT_UNARY16(H, operator-, operator-, __hneg(a)) __KPORT_UNARY16(H, operator+, operator+, a)           \
    __KPORT_BINARY16(H, __hmax, __hmax2, a == b ? (a.__x < b.__x ? a : b) : H(fmaxf(a, b)))                   \
    __KPORT_BINARY16(H, __hmin, __hmin2, a == b ? (a.__x < b.__x ? b : a) : H(fminf(a, b)))                   \
    __KPORT_BINARY16(H, __hmax_nan, __hmax2_nan, __hisnan(a) || __hisnan(b) ? H(NAN) : __hmax(a, b))          \
    __KPORT_BINARY16(H, __hmin_nan, __hmin2_nan, __hisnan(a) || __hisnan(b) ? H(NAN) : __hmin(a, b))          \
    __KPORT_ROUNDING16(H, name, rn, nearbyintf, 0) __KPORT_ROUNDING16(H, name, rz, truncf, -1)                \
    __KPORT_ROUNDING16(H, name, ru, ceilf, x > 0 ? 1 : -1)                                                    \
    __KPORT_ROUNDING16(H, name, rd, floorf, x < 0 ? 1 : -1)                                                   \
    inline signed char __##name##2char_rz(H h) { return __kport::to_integer<signed char>(truncf(h)); }        \
    inline unsigned char __##name##2uchar_rz(H h) { return __kport::to_integer<unsigned char>(truncf(h)); }   \
    inline H __ushort_as_##name(unsigned short bits) { return H##_raw{bits}; }                                \
    inline H __short_as_##name(short bits) { return __ushort_as_##name(bits); }                               \
    inline unsigned short __##name##_as_ushort(H h) { return h.__x; }                                         \
    inline short __##name##_as_short(H h) { return h.__x; }                                                   \
    inline float __##name##2float(H h) { return h; }                                                          \
    inline H __double2##name(double x) { return x; }                                                          \
    inline H __float2##name(float x) { return x; }                                                            \
    inline H##2 make_##name##2(H low, H high) { return {low, high}; }                                         \
    inline H##2 __halves2##name##2(H low, H high) { return {low, high}; }                                     \
    inline H##2 __##name##2##name##2(H both) { return {both, both}; }                                         \
    inline H##2 __float2##name##2_rn(float both) { return {both, both}; }                                     \
    inline H##2 __floats2##name##2_rn(float low, float high) { return {low, high}; }                          \
    inline H##2 __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }                               \
    inline float2 __##name##22float2(H##2 pair) { return {pair.x, pair.y}; }                                  \
    inline float __low2float(H##2 pair) { return pair.x; }                                                    \
    inline float __high2float(H##2 pair) { return pair.y; }                                                   \
    inline H##2 __low2##name##2(H##2 pair) { return {pair.x, pair.x}; }                                       \
    inline H##2 __high2##name##2(H##2 pair) { return {pair.y, pair.y}; }                                      \
    inline H##2 __lows2##name##2(H##2 a, H##2 b) { return {a.x, b.x}; }                                       \
    inline H##2 __highs2##name##2(H##2 a, H##2 b) { return {a.y, b.y}; }                                      \
    inline H##2 __lowhigh2highlow(H##2 pair) { return {pair.y, pair.x}; }                                     \
    inline H __low2##name(H##2 pair) { return pair.x; }                                                       \
    inline H __high2##name(H##2 pair) { return pair.y; }
