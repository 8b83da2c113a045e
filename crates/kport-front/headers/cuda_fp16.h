#pragma once
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

// The GPU's own architecture where NVRTC compiles for it, and otherwise 0.
__device__ int __kp_cuda_arch() { return 0; }

__device__ unsigned __kp_narrow(float x, int exponent_bits, int mantissa_bits, int away);

__device__ float __kp_widen_half(unsigned short bits) {
    float x;
    if (__kport_has_ptx) {
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    } else {
        unsigned magnitude = bits & 0x7fff, bias = magnitude < 0x7c00 ? 112 : 224;
        x = magnitude < 0x400 ? magnitude * 0x1p-24f : __uint_as_float((magnitude << 13) + (bias << 23));
        x = bits >> 15 ? -x : x;
    }
    return x;
}

__device__ unsigned short __kp_narrow_half(float x) {
    unsigned short bits;
    if (__kport_has_ptx) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    else bits = isnan(x) ? 0x7fff : signbit(x) << 15 | min(__kp_narrow(x, 5, 10, -1), 0x7c00u);
    return bits;
}

#define __KP_H __half
#define __KP_H2 __half2
#define __KP_RAW __half_raw
#define __KP_RAW2 __half2_raw
#define __KP_NAME(before, after) before##half##after
#define __KP_EXPONENT 5
#define __KP_MANTISSA 10
#define __KP_WIDEN __kp_widen_half
#define __KP_NARROW __kp_narrow_half
#define __KP_PTX_TYPE ".f16"
#define __KP_NATIVE(statement, otherwise) if (__kport_has_ptx) { statement; } else { otherwise; }
#include <kport/float16.h>

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;
__device__ __half2 __half2half2(__half h) { return {h, h}; }
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
