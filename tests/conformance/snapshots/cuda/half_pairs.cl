// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// __half2 packing, lane selection and packed arithmetic.

// launch: grid=2,1,1 block=64,1,1 shared=0

// tolerance: 1e-3

typedef struct {
    ushort __x;
} kp_half;

typedef struct __attribute__((aligned(4))) {
    kp_half x;
    kp_half y;
} kp_half2;

static inline float kp_sum_error(float a, float b, float sum) {
    float moved = sum - a;
    return (isinf(sum) != 0) && (isfinite(a) != 0) && (isfinite(b) != 0) ? -sum : a - (sum - moved) + (b - moved);
}

static inline float kp_widen_half(ushort bits) {
    float x;
#ifdef __NV_CL_C_VERSION
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
#else
    {
        uint magnitude = bits & 0x7fff;
        uint bias = magnitude < 0x7c00 ? 112 : 224;
        x = magnitude < 0x400 ? magnitude * 0x1p-24f : as_float((magnitude << 13) + (bias << 23));
        x = bits >> 15 ? -x : x;
    }
#endif
    return x;
}

static inline uint kp_narrow(float x, int exponent_bits, int mantissa_bits, int away) {
    uint magnitude = as_uint(x) & 0x7fffffff;
    uint mantissa = magnitude < 0x800000 ? magnitude : (magnitude & 0x7fffff) | 0x800000;
    int exponent = max((int)(magnitude >> 23), 1) - 128 + (1 << (exponent_bits - 1));
    int shift = min(23 - mantissa_bits + max(1 - exponent, 0), 25);
    uint kept = (max(exponent - 1, 0) << mantissa_bits) + (mantissa >> shift);
    uint lost = mantissa & ((1u << shift) - 1);
    return kept + (away < 0 ? lost + (kept & 1) > 1u << (shift - 1) : away && lost);
}

static inline ushort kp_narrow_half(float x) {
    ushort bits;
#ifdef __NV_CL_C_VERSION
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
#else
    bits = (isnan(x) != 0) ? 0x7fff : ((signbit(x) != 0) << 15) | min(kp_narrow(x, 5, 10, -1), 0x7c00u);
#endif
    return bits;
}

static inline float kp_odd(float truncated, bool inexact) {
    return as_float(as_uint(truncated) | inexact);
}

static inline float kp_to_odd(long x) {
    return kp_odd(convert_float_rtz(x), convert_long_sat_rtz(convert_float_rtz(x)) != x);
}

static inline float kp_narrow_fma(float a, float b, float c) {
    float product = a * b;
    if (!(isfinite(product) != 0)) {
        return fma(a, b, c);
    }
    float sum = product + c;
    float error = kp_sum_error(product, c, sum);
    if (!(isfinite(sum) != 0) || error == 0) {
        return sum;
    }
    return kp_odd(as_float(as_uint(sum) - ((error < 0) != (sum < 0))), true);
}

static inline kp_half kp_half_new(float x) {
    kp_half self;
    self.__x = kp_narrow_half(x);
    return self;
}

static inline float kp_half_to_float(kp_half self) {
    float x = kp_widen_half(self.__x);
    return x;
}

static inline kp_half2 kp_half2_new(kp_half x, kp_half y) {
    kp_half2 self;
    self.x = x;
    self.y = y;
    return self;
}

static inline ushort kp_half_as_ushort(kp_half h) {
    return h.__x;
}

static inline uint kp_pack(kp_half2 pair) {
    return pair.x.__x | ((uint)pair.y.__x << 16);
}

static inline kp_half2 kp_unpack_half(uint bits) {
    kp_half2 pair;
    pair.x.__x = bits;
    pair.y.__x = bits >> 16;
    return pair;
}

static inline float kp_half2float(kp_half h) {
    return kp_widen_half(h.__x);
}

static inline kp_half kp_float2half(float x) {
    return kp_half_new(x);
}

static inline kp_half kp_float2half_rn(float x) {
    return kp_half_new(x);
}

static inline kp_half kp_int2half_rn(int x) {
    return kp_float2half_rn(kp_to_odd((long)x));
}

static inline kp_half2 kp_halves2half2(kp_half low, kp_half high) {
    return kp_half2_new(low, high);
}

static inline kp_half2 kp_floats2half2_rn(float low, float high) {
    return kp_half2_new(kp_half_new(low), kp_half_new(high));
}

static inline kp_half2 kp_float2half2_rn(float x) {
    return kp_half2_new(kp_half_new(x), kp_half_new(x));
}

static inline float2 kp_half22float2(kp_half2 pair) {
    return (float2)(kp_half_to_float(pair.x), kp_half_to_float(pair.y));
}

static inline float kp_low2float(kp_half2 pair) {
    return kp_half_to_float(pair.x);
}

static inline float kp_high2float(kp_half2 pair) {
    return kp_half_to_float(pair.y);
}

static inline kp_half2 kp_lowhigh2highlow(kp_half2 pair) {
    return kp_half2_new(pair.y, pair.x);
}

static inline kp_half kp_hadd(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("add.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new(kp_half2float(a) + kp_half2float(b));
#endif
    return a;
}

static inline kp_half2 kp_hadd2(kp_half2 a, kp_half2 b) {
#ifdef __NV_CL_C_VERSION
    uint bits = kp_pack(a);
    asm("add.f16x2 %0, %0, %1;" : "+r"(bits) : "r"(kp_pack(b)));
    return kp_unpack_half(bits);
#else
    return kp_half2_new(kp_hadd(a.x, b.x), kp_hadd(a.y, b.y));
#endif
}

static inline kp_half kp_hmul(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("mul.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new(kp_half2float(a) * kp_half2float(b));
#endif
    return a;
}

static inline kp_half2 kp_hmul2(kp_half2 a, kp_half2 b) {
#ifdef __NV_CL_C_VERSION
    uint bits = kp_pack(a);
    asm("mul.f16x2 %0, %0, %1;" : "+r"(bits) : "r"(kp_pack(b)));
    return kp_unpack_half(bits);
#else
    return kp_half2_new(kp_hmul(a.x, b.x), kp_hmul(a.y, b.y));
#endif
}

static inline kp_half2 kp_operator_mul(kp_half2 a, kp_half2 b) {
    return kp_hmul2(a, b);
}

static inline kp_half kp_hfma(kp_half a, kp_half b, kp_half c) {
#ifdef __NV_CL_C_VERSION
    asm("fma.rn.f16 %0, %0, %1, %2;" : "+h"(a.__x) : "h"(b.__x), "h"(c.__x));
#else
    a = kp_half_new(kp_narrow_fma(kp_half_to_float(a), kp_half_to_float(b), kp_half_to_float(c)));
#endif
    return a;
}

static inline kp_half2 kp_hfma2(kp_half2 a, kp_half2 b, kp_half2 c) {
#ifdef __NV_CL_C_VERSION
    uint bits = kp_pack(a);
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(bits) : "r"(kp_pack(b)), "r"(kp_pack(c)));
    return kp_unpack_half(bits);
#else
    return kp_half2_new(kp_hfma(a.x, b.x, c.x), kp_hfma(a.y, b.y, c.y));
#endif
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    kp_half2 a = kp_floats2half2_rn(fi[i], fi[i + 128]);
    kp_half2 b = kp_halves2half2(kp_int2half_rn(ii[i] % 16), kp_float2half(0.5f));
    kp_half2 c = kp_float2half2_rn(fi[i + 256]);
    kp_half2 fused = kp_hfma2(a, b, c);
    kp_half2 sum = kp_hadd2(a, kp_lowhigh2highlow(b));
    float2 product = kp_half22float2(kp_operator_mul(a, c));
    fo[4 * i] = kp_low2float(fused);
    fo[4 * i + 1] = kp_high2float(fused);
    fo[4 * i + 2] = product.x;
    fo[4 * i + 3] = product.y;
    ((__global kp_half2 *)io)[i] = sum;
    io[128 + i] = kp_half_as_ushort(a.y) + (int)sizeof(kp_half2);
}
