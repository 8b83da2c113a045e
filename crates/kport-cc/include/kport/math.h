// The functions that nvcc gives host code beyond the C library's.
#pragma once

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <assert.h>
#include <stdio.h>

#include <cmath>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

#define __KPORT_EXTREMES(Result, A, B)                                                                        \
    inline Result min(A a, B b) { return (Result)b < (Result)a ? b : a; }                                     \
    inline Result max(A a, B b) { return (Result)a < (Result)b ? b : a; }
#define __KPORT_INTEGERS(T)                                                                                   \
    __KPORT_EXTREMES(T, T, T)                                                                                 \
    __KPORT_EXTREMES(unsigned T, unsigned T, unsigned T)                                                      \
    __KPORT_EXTREMES(unsigned T, T, unsigned T)                                                               \
    __KPORT_EXTREMES(unsigned T, unsigned T, T)
#define __KPORT_FLOATS(Result, A, B)                                                                          \
    inline Result min(A a, B b) { return std::fmin(a, b); }                                                   \
    inline Result max(A a, B b) { return std::fmax(a, b); }

__KPORT_INTEGERS(int)
__KPORT_INTEGERS(long)
__KPORT_INTEGERS(long long)
__KPORT_FLOATS(float, float, float)
__KPORT_FLOATS(double, double, double)
__KPORT_FLOATS(double, float, double)
__KPORT_FLOATS(double, double, float)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

#define __KPORT_FUNCTION(name, result)                                                                        \
    inline double name(double x) { return result; }                                                           \
    inline float name##f(float x) { return (float)name(x); }
#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 42
__KPORT_FUNCTION(rsqrt, 1 / sqrt(x))
#endif
__KPORT_FUNCTION(rcbrt, 1 / cbrt(x))
__KPORT_FUNCTION(normcdf, erfc(-x * M_SQRT1_2) / 2)
inline double erfcinv(double y) {
    if (!(y > 0 && y < 2)) return y == 0 ? HUGE_VAL : y == 2 ? -HUGE_VAL : NAN;
    if (y > 1) return -erfcinv(2 - y);
    // Newton's method on the logarithm, which is concave.
    double x = sqrt(-log(y));
    for (int step = 0; step < 12 && erfc(x) > 0; step++) x += log(erfc(x) / y) * erfc(x) / (M_2_SQRTPI * exp(-x * x));
    return x;
}
inline float erfcinvf(float y) { return (float)erfcinv(y); }
inline double erfinv(double y) {
    double x = copysign(erfcinv(1 - fabs(y)), y);
    // The subtraction lost the digits of a small argument.
    return fabs(y) < 0.5 ? x - (erf(x) - y) / (M_2_SQRTPI * exp(-x * x)) : x;
}
inline float erfinvf(float y) { return (float)erfinv(y); }
__KPORT_FUNCTION(normcdfinv, -M_SQRT2 * erfcinv(2 * x))
// Newer C libraries have these.
#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 41
__KPORT_FUNCTION(sinpi, x == floor(x) ? 0 * x : sin(M_PI * remainder(x, 2)))
__KPORT_FUNCTION(cospi, sinpi(0.5 - fabs(remainder(x, 2))))
#endif
inline void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }

#undef __KPORT_EXTREMES
#undef __KPORT_INTEGERS
#undef __KPORT_FLOATS
#undef __KPORT_FUNCTION
