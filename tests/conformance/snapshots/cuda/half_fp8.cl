// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Every fp8 value widens, and floats narrow with and without saturation.

// launch: grid=2,1,1 block=128,1,1 shared=0

typedef struct {
    ushort x;
} kp_half_raw;

typedef struct {
    ushort __x;
} kp_half;

typedef struct {
    uchar __x;
} kp_nv_fp8_e4m3;

typedef struct {
    uchar __x;
} kp_nv_fp8_e5m2;

static inline int kp_cuda_arch(void) {
    return 0;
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

static inline kp_half kp_half_new_half_raw(kp_half_raw raw) {
    kp_half self;
    self.__x = raw.x;
    return self;
}

static inline kp_half_raw kp_half_to_half_raw(kp_half self) {
    return (kp_half_raw){self.__x};
}

static inline kp_half kp_half_new_float(float x) {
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

static inline float kp_half2float(kp_half h) {
    return kp_widen_half(h.__x);
}

static inline kp_half kp_float2half(float x) {
    return kp_half_new_float(x);
}

static inline uchar kp_to_fp8(float x, int saturation, int format) {
    if (saturation == 1) {
#ifdef __NV_CL_C_VERSION
        if (kp_cuda_arch() >= 890) {
            ushort narrow;
            uint wide;
            if (format == 0) {
                asm("cvt.rn.satfinite.e4m3x2.f32 %0, 0f00000000, %1;" : "=h"(narrow) : "f"(x));
            } else {
                asm("cvt.rn.satfinite.e5m2x2.f32 %0, 0f00000000, %1;" : "=h"(narrow) : "f"(x));
            }
            return narrow;
        }
#endif
    }
    if ((isnan(x) != 0)) {
        return 0x7f;
    }
    uint magnitude = format == 0 ? kp_narrow(x, 4, 3, -1) : kp_narrow(x, 5, 2, -1);
    uint largest = (format == 0 ? 0x7e : 0x7b) + (saturation == 0);
    return ((signbit(x) != 0) ? 0x80 : 0) | (magnitude < largest ? magnitude : largest);
}

static inline uchar kp_nv_cvt_float_to_fp8(float x, int saturation, int format) {
    return kp_to_fp8(x, saturation, format);
}

static inline kp_half_raw kp_nv_cvt_fp8_to_halfraw(uchar bits, int format) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 890) {
        ushort narrow;
        uint wide;
        if (format == 0) {
            asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(wide) : "h"((ushort)bits));
        } else {
            asm("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(wide) : "h"((ushort)bits));
        }
        return (kp_half_raw){(ushort)wide};
    }
#endif
    uint magnitude = bits & 0x7f;
    if (magnitude > (format == 0 ? 0x7eu : 0x7cu)) {
        return (kp_half_raw){0x7fff};
    }
    if (format == 1) {
        return (kp_half_raw){(ushort)(bits << 8)};
    }
    return kp_half_to_half_raw(kp_float2half(256 * kp_half2float(kp_ushort_as_half(((bits & 0x80) << 8) | (magnitude << 7)))));
}

static inline kp_nv_fp8_e4m3 kp_nv_fp8_e4m3_new_float(float x) {
    kp_nv_fp8_e4m3 self;
    self.__x = kp_to_fp8(x, 1, 0);
    return self;
}

static inline kp_nv_fp8_e4m3 kp_nv_fp8_e4m3_new_half(kp_half x) {
    kp_nv_fp8_e4m3 self;
    self.__x = kp_to_fp8(kp_half_to_float(x), 1, 0);
    return self;
}

static inline kp_nv_fp8_e4m3 kp_nv_fp8_e4m3_new_int(int x) {
    kp_nv_fp8_e4m3 self;
    self.__x = kp_to_fp8((float)x, 1, 0);
    return self;
}

static inline float kp_nv_fp8_e4m3_to_float(kp_nv_fp8_e4m3 self) {
    return kp_half2float(kp_half_new_half_raw(kp_nv_cvt_fp8_to_halfraw(self.__x, 0)));
}

static inline kp_nv_fp8_e5m2 kp_nv_fp8_e5m2_new(float x) {
    kp_nv_fp8_e5m2 self;
    self.__x = kp_to_fp8(x, 1, 1);
    return self;
}

static inline float kp_nv_fp8_e5m2_to_float(kp_nv_fp8_e5m2 self) {
    return kp_half2float(kp_half_new_half_raw(kp_nv_cvt_fp8_to_halfraw(self.__x, 1)));
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    kp_nv_fp8_e4m3 a;
    kp_nv_fp8_e5m2 b;
    a.__x = b.__x = i;
    float x = fi[i] * exp2((float)(i % 32 - 14));
    fo[i] = kp_nv_fp8_e4m3_to_float(a);
    fo[256 + i] = kp_nv_fp8_e5m2_to_float(b);
    io[i] = kp_nv_fp8_e4m3_new_float(x).__x | (kp_nv_fp8_e5m2_new(x).__x << 8);
    io[256 + i] = (kp_nv_cvt_float_to_fp8(x, 0, 0) & 0x7f) | (kp_nv_cvt_float_to_fp8(x, 0, 1) << 8);
    io[512 + i] = kp_nv_fp8_e4m3_new_int(ii[i]).__x + 256 * kp_nv_fp8_e4m3_new_half(kp_float2half(fi[i])).__x;
}
