// A 16-bit floating-point format and its pair for host code, which computes in float.
#pragma once

#include <math.h>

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

}

#define __KPORT_OPERATOR16(H, op)                                                                             \
    inline H operator op(const H &a, const H &b) { return float(a) op float(b); }                             \
    inline H &operator op##=(H &a, const H &b) { return a = a op b; }
#define __KPORT_COMPARISON16(H, op) inline bool operator op(const H &a, const H &b) { return float(a) op float(b); }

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
    __KPORT_OPERATOR16(H, +) __KPORT_OPERATOR16(H, -) __KPORT_OPERATOR16(H, *) __KPORT_OPERATOR16(H, /)       \
    __KPORT_COMPARISON16(H, ==) __KPORT_COMPARISON16(H, !=) __KPORT_COMPARISON16(H, <)                        \
    __KPORT_COMPARISON16(H, >) __KPORT_COMPARISON16(H, <=) __KPORT_COMPARISON16(H, >=)                        \
    inline H operator-(const H &a) { return -float(a); }                                                      \
    inline H __hadd(H a, H b) { return a + b; }                                                               \
    inline H __hsub(H a, H b) { return a - b; }                                                               \
    inline H __hmul(H a, H b) { return a * b; }                                                               \
    inline H __hdiv(H a, H b) { return a / b; }                                                               \
    inline H __hneg(H a) { return -a; }                                                                       \
    inline H __habs(H a) { return fabsf(a); }                                                                 \
    inline H __ushort_as_##name(unsigned short bits) { return H##_raw{bits}; }                                \
    inline H __short_as_##name(short bits) { return __ushort_as_##name(bits); }                               \
    inline unsigned short __##name##_as_ushort(H h) { return h.__x; }                                         \
    inline short __##name##_as_short(H h) { return h.__x; }                                                   \
    inline float __##name##2float(H h) { return h; }                                                          \
    inline H __double2##name(double x) { return x; }                                                          \
    inline H __int2##name##_rn(int x) { return x; }                                                           \
    inline H __float2##name(float x) { return x; }                                                            \
    inline H __float2##name##_rn(float x) { return x; }                                                       \
    inline H __float2##name##_rz(float x) { return H##_raw{H::Format::narrow(x, -1)}; }                       \
    inline H __float2##name##_ru(float x) { return H##_raw{H::Format::narrow(x, x > 0 ? 1 : -1)}; }           \
    inline H __float2##name##_rd(float x) { return H##_raw{H::Format::narrow(x, x < 0 ? 1 : -1)}; }           \
    inline H##2 make_##name##2(H low, H high) { return {low, high}; }                                         \
    inline H##2 __halves2##name##2(H low, H high) { return {low, high}; }                                     \
    inline H##2 __##name##2##name##2(H both) { return {both, both}; }                                         \
    inline H##2 __float2##name##2_rn(float both) { return {both, both}; }                                     \
    inline H##2 __floats2##name##2_rn(float low, float high) { return {low, high}; }                          \
    inline H##2 __float22##name##2_rn(float2 pair) { return {pair.x, pair.y}; }                               \
    inline float2 __##name##22float2(H##2 pair) { return {pair.x, pair.y}; }                                  \
    inline float __low2float(H##2 pair) { return pair.x; }                                                    \
    inline float __high2float(H##2 pair) { return pair.y; }                                                   \
    inline H __low2##name(H##2 pair) { return pair.x; }                                                       \
    inline H __high2##name(H##2 pair) { return pair.y; }
