#pragma once

#define __KP_COMPLEX(Name, T, f)                                                                                    \
    typedef T##2 Name;                                                                                              \
    __device__ Name make_##Name(T real, T imaginary) { return make_##T##2(real, imaginary); }                       \
    __device__ T cuCreal##f(Name z) { return z.x; }                                                                 \
    __device__ T cuCimag##f(Name z) { return z.y; }                                                                 \
    __device__ T cuCabs##f(Name z) { return hypot(z.x, z.y); }                                                      \
    __device__ Name cuConj##f(Name z) { return {z.x, -z.y}; }                                                       \
    __device__ Name cuCadd##f(Name a, Name b) { return {a.x + b.x, a.y + b.y}; }                                    \
    __device__ Name cuCsub##f(Name a, Name b) { return {a.x - b.x, a.y - b.y}; }                                    \
    __device__ Name cuCmul##f(Name a, Name b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }            \
    __device__ Name cuCdiv##f(Name a, Name b) {                                                                     \
        T scale = fabs(b.x) + fabs(b.y);                                                                            \
        Name top = cuCmul##f({a.x / scale, a.y / scale}, {b.x / scale, -b.y / scale});                              \
        T bottom = (b.x / scale) * (b.x / scale) + (b.y / scale) * (b.y / scale);                                   \
        return {top.x / bottom, top.y / bottom};                                                                    \
    }
__KP_COMPLEX(cuFloatComplex, float, f)
__KP_COMPLEX(cuDoubleComplex, double, )
typedef cuFloatComplex cuComplex, cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;
typedef float cufftReal;
typedef double cufftDoubleReal;
#define make_cuComplex make_cuFloatComplex
