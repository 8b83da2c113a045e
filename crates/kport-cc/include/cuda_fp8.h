// The 8-bit floats for host code. Their definitions are the device's, and these are what those build on.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

// The magnitude of x in a narrower format, rounded to nearest. It may overflow the format.
inline unsigned __kp_narrow(double x, int exponent_bits, int mantissa_bits, int) {
    if (x == 0 || isinf(x)) return x == 0 ? 0 : ~0u;
    int least = 2 - (1 << (exponent_bits - 1)), exponent = ilogb(x) < least ? least : ilogb(x);
    return ((exponent - least) << mantissa_bits) + (int)nearbyint(ldexp(fabs(x), mantissa_bits - exponent));
}

#define __KP_FP8_SOURCE double
#define __KP_FP8_FROM_DOUBLE(x) (x)
#include "kport/fp8.h"
