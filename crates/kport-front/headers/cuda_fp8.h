#pragma once
#include <cuda_bf16.h>

#define __KP_FP8_SOURCE float
#define __KP_FP8_FROM_DOUBLE __kp_to_odd
#include <kport/fp8.h>
