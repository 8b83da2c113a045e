#pragma once
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__
#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// e4m3 has no infinity, and overflows to NaN unless it saturates.
__device__ unsigned char __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {
    if (isnan(x)) return 0x7f;
    unsigned magnitude = format == __NV_E4M3 ? __kp_narrow(x, 4, 3, -1) : __kp_narrow(x, 5, 2, -1);
    unsigned largest = format == __NV_E4M3 ? 0x7e : 0x7b;
    return signbit(x) << 7 | min(magnitude, largest + (saturation == __NV_NOSAT));
}

#define __KP_TO_FP8(word, T, value)                                                                                      \
    __device__ unsigned char __nv_cvt_##word##_to_fp8(T x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
        return __nv_cvt_float_to_fp8(value, saturation, format);                                                         \
    }
__KP_TO_FP8(double, double, __kp_to_odd(x))
__KP_TO_FP8(halfraw, __half_raw, __kp_widen_half(x.x))
__KP_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __kp_widen_bfloat16(x.x))

__device__ unsigned short __nv_cvt_float2_to_fp8x2(float2 pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {
    return __nv_cvt_float_to_fp8(pair.x, saturation, format) | __nv_cvt_float_to_fp8(pair.y, saturation, format) << 8;
}

__device__ __half_raw __nv_cvt_fp8_to_halfraw(unsigned char bits, __nv_fp8_interpretation_t format) {
    unsigned magnitude = bits & 0x7f;
    if (magnitude > (format == __NV_E4M3 ? 0x7e : 0x7c)) return {0x7fff};
    if (format == __NV_E5M2) return {(unsigned short)(bits << 8)};
    return {__kp_narrow_half(256 * __kp_widen_half((bits & 0x80) << 8 | magnitude << 7))};
}

__device__ __half2_raw __nv_cvt_fp8x2_to_halfraw2(unsigned short bits, __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw(bits, format).x, __nv_cvt_fp8_to_halfraw(bits >> 8, format).x};
}

#define __KP_FP8_FROM(Fp8, format, T, value) __device__ explicit Fp8(T x) : __x(__nv_cvt_float_to_fp8(value, __NV_SATFINITE, format)) {}
#define __KP_FP8_TO(format, T) __device__ explicit operator T() const { return (T)__half(__nv_cvt_fp8_to_halfraw(__x, format)); }
#define __KP_FP8(Fp8, Pair, format)                                                                                      \
    struct Fp8 {                                                                                                         \
        unsigned char __x;                                                                                               \
        Fp8() = default;                                                                                                 \
        __KP_FP8_FROM(Fp8, format, float, x) __KP_FP8_FROM(Fp8, format, double, __kp_to_odd(x))                          \
        __KP_FP8_FROM(Fp8, format, __half, x) __KP_FP8_FROM(Fp8, format, __nv_bfloat16, x)                               \
        __KP_FP8_FROM(Fp8, format, short, x) __KP_FP8_FROM(Fp8, format, unsigned short, x)                               \
        __KP_FP8_FROM(Fp8, format, int, x) __KP_FP8_FROM(Fp8, format, unsigned, x) __KP_FP8_FROM(Fp8, format, long, x)   \
        __KP_FP8_FROM(Fp8, format, unsigned long, x) __KP_FP8_FROM(Fp8, format, long long, x)                            \
        __KP_FP8_FROM(Fp8, format, unsigned long long, x)                                                                \
        __KP_FP8_TO(format, float) __KP_FP8_TO(format, double) __KP_FP8_TO(format, __half) __KP_FP8_TO(format, bool)     \
        __KP_FP8_TO(format, char) __KP_FP8_TO(format, signed char) __KP_FP8_TO(format, unsigned char)                    \
        __KP_FP8_TO(format, short) __KP_FP8_TO(format, unsigned short) __KP_FP8_TO(format, int)                          \
        __KP_FP8_TO(format, unsigned) __KP_FP8_TO(format, long) __KP_FP8_TO(format, unsigned long)                       \
        __KP_FP8_TO(format, long long) __KP_FP8_TO(format, unsigned long long)                                           \
        __device__ explicit operator __nv_bfloat16() const { return (float)*this; }                                      \
    };                                                                                                                   \
    struct alignas(2) Pair {                                                                                             \
        unsigned short __x;                                                                                              \
        Pair() = default;                                                                                                \
        __device__ explicit Pair(float2 pair) : __x(__nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, format)) {}           \
        __device__ explicit operator __half2() const { return __nv_cvt_fp8x2_to_halfraw2(__x, format); }                 \
        __device__ explicit operator float2() const { return __half22float2((__half2)*this); }                           \
    };
__KP_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __NV_E4M3)
__KP_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __NV_E5M2)
