// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// __half conversions round to nearest even, and each operation rounds to half precision.

// launch: grid=2,1,1 block=64,1,1 shared=0

typedef struct {
    ushort __x;
} kp_half;

static inline float kp_div(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
#else
    a /= b;
#endif
    return a;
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

static inline kp_half kp_half_new(float x) {
    kp_half self;
    self.__x = kp_narrow_half(x);
    return self;
}

static inline float kp_half_to_float(kp_half self) {
    float x = kp_widen_half(self.__x);
    return x;
}

static inline kp_half kp_ushort_as_half(ushort bits) {
    kp_half h;
    h.__x = bits;
    return h;
}

static inline ushort kp_half_as_ushort(kp_half h) {
    return h.__x;
}

static inline float kp_half2float(kp_half h) {
    return kp_widen_half(h.__x);
}

static inline kp_half kp_float2half(float x) {
    return kp_half_new(x);
}

static inline kp_half kp_directed_half(float x, bool away) {
    if (!(isfinite(x) != 0)) {
        return kp_half_new(x);
    }
    return kp_ushort_as_half(((signbit(x) != 0) << 15) | min(kp_narrow(x, 5, 10, away), (uint)((((1 << 5) - 1) << 10) - !away)));
}

static inline kp_half kp_float2half_rn(float x) {
    return kp_half_new(x);
}

static inline kp_half kp_float2half_rz(float x) {
    return kp_directed_half(x, false);
}

static inline kp_half kp_int2half_rn(int x) {
    return kp_float2half_rn(kp_to_odd((long)x));
}

static inline int kp_half2int_rz(kp_half h) {
    float x = kp_half2float(h);
    return convert_int_sat_rtz(x);
}

static inline kp_half kp_hadd(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("add.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new(kp_half2float(a) + kp_half2float(b));
#endif
    return a;
}

static inline kp_half kp_hmul(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("mul.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new(kp_half2float(a) * kp_half2float(b));
#endif
    return a;
}

static inline kp_half kp_operator_mul(kp_half a, kp_half b) {
    return kp_hmul(a, b);
}

static inline bool kp_hisnan(kp_half h) {
    return (h.__x & 0x7fff) > ((1 << 5) - 1) << 10;
}

static inline kp_half kp_hneg(kp_half h) {
    return kp_ushort_as_half(h.__x ^ 0x8000);
}

static inline kp_half kp_habs(kp_half h) {
    return kp_ushort_as_half(h.__x & 0x7fff);
}

static inline kp_half kp_hdiv(kp_half a, kp_half b) {
    return kp_half_new(kp_div(kp_half_to_float(a), kp_half_to_float(b)));
}

static inline kp_half kp_hmax(kp_half a, kp_half b) {
    return kp_half2float(a) == kp_half2float(b) ? kp_ushort_as_half(a.__x & b.__x) : kp_half_new(fmax(kp_half_to_float(a), kp_half_to_float(b)));
}

static inline kp_half kp_operator_div(kp_half a, kp_half b) {
    return kp_hdiv(a, b);
}

static inline bool kp_operator_lt(kp_half a, kp_half b) {
    return kp_half2float(a) < kp_half2float(b);
}

static inline bool kp_hgt(kp_half a, kp_half b) {
    return kp_half2float(a) > kp_half2float(b) && !kp_hisnan(a) && !kp_hisnan(b);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    kp_half a = kp_float2half(fi[i] * 37.0f);
    kp_half b = kp_int2half_rn(ii[i] * 9);
    kp_half c = kp_half_new(fi[i + 1]);
    kp_half sum = kp_hadd(a, b);
    kp_half product = kp_operator_mul(a, c);
    io[4 * i] = kp_half_as_ushort(a);
    io[4 * i + 1] = kp_half2int_rz(sum);
    io[4 * i + 2] = kp_hgt(a, c) + 2 * kp_operator_lt(b, a) + 4 * (int)sizeof(kp_half);
    io[4 * i + 3] = kp_half_as_ushort(kp_float2half_rz(fi[i] * 37.0f));
    fo[3 * i] = kp_half2float(product);
    fo[3 * i + 1] = kp_half_to_float(kp_hneg(kp_habs(a))) + kp_half_to_float(kp_hmax(a, c));
    fo[3 * i + 2] = kp_half2float(kp_operator_div(a, kp_ushort_as_half(0x4400)));
}
