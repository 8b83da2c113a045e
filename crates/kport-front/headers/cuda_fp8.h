#pragma once
#include <cuda_bf16.h>

#define __KP_FP8_SOURCE float
#define __KP_FP8_FROM_DOUBLE __kp_to_odd
#define __KP_FP8_BY_PTX(e4m3, e5m2, result)                                                                  \
    if (__kport_has_ptx) {                                                                                   \
        if (__kp_cuda_arch() >= 890) {                                                                       \
            unsigned short narrow;                                                                           \
            unsigned wide;                                                                                   \
            if (format == __NV_E4M3)                                                                         \
                e4m3;                                                                                        \
            else                                                                                             \
                e5m2;                                                                                        \
            return result;                                                                                   \
        }                                                                                                    \
    }
#include <kport/fp8.h>
