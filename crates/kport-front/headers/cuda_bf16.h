#pragma once
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__
#include <cuda_fp16.h>

__opencl("as_float((uint)$0 << 16)") float __kp_widen_bfloat16(unsigned short);

__device__ unsigned short __kp_narrow_bfloat16(float x) {
        if (__kport_has_ptx) {
        if (__kp_cuda_arch() >= 800) {
            unsigned short narrow;
            asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
            return narrow;
        }
    }
    unsigned bits = __float_as_uint(x);
    return isnan(x) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define __KP_H __nv_bfloat16
#define __KP_H2 __nv_bfloat162
#define __KP_RAW __nv_bfloat16_raw
#define __KP_RAW2 __nv_bfloat162_raw
#define __KP_NAME(before, after) before##bfloat16##after
#define __KP_EXPONENT 8
#define __KP_MANTISSA 7
#define __KP_WIDEN __kp_widen_bfloat16
#define __KP_NARROW __kp_narrow_bfloat16
#define __KP_PTX_TYPE ".bf16"
#define __KP_NATIVE(statement, otherwise)                                                                    \
    if (__kport_has_ptx) { if (__kp_cuda_arch() >= 900) { statement; } else { otherwise; } } else { otherwise; }
#include <kport/float16.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
__device__ __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 h) { return {h, h}; }
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
