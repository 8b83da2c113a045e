// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Directed and subnormal rounding, fused products and 16-bit atomics.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

typedef struct {
    ushort __x;
} kp_half;

typedef struct __attribute__((aligned(4))) {
    kp_half x;
    kp_half y;
} kp_half2;

typedef struct {
    ushort __x;
} kp_nv_bfloat16;

static inline float kp_div(float a, float b) {
#ifdef __NV_CL_C_VERSION
    asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
#else
    a /= b;
#endif
    return a;
}

static inline float kp_sum_error(float a, float b, float sum) {
    float moved = sum - a;
    return (isinf(sum) != 0) && (isfinite(a) != 0) && (isfinite(b) != 0) ? -sum : a - (sum - moved) + (b - moved);
}

ushort kp_atomicCAS(__global ushort *address, ushort compare, ushort value) {
    uint shift = 8 * ((ulong)address & 2);
    uint mask = 0xffffu << shift;
    __global uint *word = (__global uint *)(address - shift / 16);
    uint expected;
    uint seen = 0;
    do {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        expected = (seen & ~mask) | ((uint)compare << shift);
        seen = atomic_cmpxchg(word, expected, (expected & ~mask) | ((uint)value << shift));
    } while (seen != expected && (seen & mask) == (expected & mask));
    return seen >> shift;
}

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
}

static inline uint kp_threads(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

static inline uint kp_warp_start(void) {
    return kp_thread() & ~31u;
}

static inline uint kp_warp_lanes(void) {
    return min(32u, kp_threads() - kp_warp_start());
}

static inline uint kp_lane(void) {
    uint lane;
#ifdef __NV_CL_C_VERSION
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
#else
    lane = kp_thread() & 31;
#endif
    return lane;
}

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

void kp_warp_exchange(uint mask, uint word, __local uint *kp_words) {
    kp_block_exchange(word, kp_words);
}

uint kp_word_of(uint lane, __local uint *kp_words) {
    return lane < kp_warp_lanes() ? kp_words[kp_warp_start() + lane] : 0;
}

uint kp_shfl_xor_sync_uint(uint mask, uint value, int operand, int width, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("shfl.sync.bfly.b32 %0, %0, %1, %2, %3;" : "+r"(value) : "r"(operand), "r"(((32 - width) << 8) | 31), "r"(mask));
    return value;
#else
    kp_warp_exchange(mask, value, kp_words);
    int lane = kp_lane();
    int first = lane & -width;
    int from = lane ^ (operand & 31);
    return from < first + width ? kp_word_of(from, kp_words) : value;
#endif
}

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

static inline float kp_odd(float truncated, bool inexact) {
    return as_float(as_uint(truncated) | inexact);
}

static inline float kp_to_odd_double(double x) {
    return kp_odd(convert_float_rtz(x), convert_float_rtz(x) != x);
}

static inline float kp_to_odd_long(long x) {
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

static inline kp_half kp_half_new_float(float x) {
    kp_half self;
    self.__x = kp_narrow_half(x);
    return self;
}

static inline kp_half kp_half_new_double(double x) {
    kp_half self;
    self.__x = kp_narrow_half(kp_to_odd_double(x));
    return self;
}

static inline kp_half kp_half_new_int(int x) {
    kp_half self;
    self.__x = kp_narrow_half(kp_to_odd_long((long)x));
    return self;
}

static inline float kp_half_to_float(kp_half self) {
    float x = kp_widen_half(self.__x);
    return x;
}

static inline int kp_half_to_int(kp_half self) {
    float x = kp_widen_half(self.__x);
    return convert_int_sat_rtz(x);
}

static inline uchar kp_half_to_uchar(kp_half self) {
    float x = kp_widen_half(self.__x);
    return min(convert_uint_sat_rtz(x), 255u);
}

static inline kp_half2 kp_half2_new(kp_half x, kp_half y) {
    kp_half2 self;
    self.x = x;
    self.y = y;
    return self;
}

static inline kp_half kp_ushort_as_half(ushort bits) {
    kp_half h;
    h.__x = bits;
    return h;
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

static inline kp_half kp_double2half(double x) {
    return kp_half_new_double(x);
}

static inline kp_half kp_directed_half(float x, bool away) {
    if (!(isfinite(x) != 0)) {
        return kp_half_new_float(x);
    }
    return kp_ushort_as_half(((signbit(x) != 0) << 15) | min(kp_narrow(x, 5, 10, away), (uint)((((1 << 5) - 1) << 10) - !away)));
}

static inline kp_half kp_float2half_ru(float x) {
    return kp_directed_half(x, x > 0);
}

static inline kp_half kp_float2half_rd(float x) {
    return kp_directed_half(x, x < 0);
}

static inline kp_half2 kp_floats2half2_rn(float low, float high) {
    return kp_half2_new(kp_half_new_float(low), kp_half_new_float(high));
}

static inline kp_half kp_hadd_half_half(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("add.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new_float(kp_half2float(a) + kp_half2float(b));
#endif
    return a;
}

static inline kp_half2 kp_hadd2(kp_half2 a, kp_half2 b) {
#ifdef __NV_CL_C_VERSION
    uint bits = kp_pack(a);
    asm("add.f16x2 %0, %0, %1;" : "+r"(bits) : "r"(kp_pack(b)));
    return kp_unpack_half(bits);
#else
    return kp_half2_new(kp_hadd_half_half(a.x, b.x), kp_hadd_half_half(a.y, b.y));
#endif
}

static inline kp_half kp_operator_add_half_half(kp_half a, kp_half b) {
    return kp_hadd_half_half(a, b);
}

static inline kp_half2 kp_operator_add_half2_half2(kp_half2 a, kp_half2 b) {
    return kp_hadd2(a, b);
}

static inline kp_half kp_hmul(kp_half a, kp_half b) {
#ifdef __NV_CL_C_VERSION
    asm("mul.f16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
#else
    a = kp_half_new_float(kp_half2float(a) * kp_half2float(b));
#endif
    return a;
}

static inline kp_half kp_operator_mul(kp_half a, kp_half b) {
    return kp_hmul(a, b);
}

static inline kp_half kp_hfma_half_half_half(kp_half a, kp_half b, kp_half c) {
#ifdef __NV_CL_C_VERSION
    asm("fma.rn.f16 %0, %0, %1, %2;" : "+h"(a.__x) : "h"(b.__x), "h"(c.__x));
#else
    a = kp_half_new_float(kp_narrow_fma(kp_half_to_float(a), kp_half_to_float(b), kp_half_to_float(c)));
#endif
    return a;
}

static inline int kp_hisinf(kp_half h) {
    return (h.__x & 0x7fff) != ((1 << 5) - 1) << 10 ? 0 : h.__x >> 15 ? -1 : 1;
}

static inline bool kp_operator_lt(kp_half a, kp_half b) {
    return kp_half2float(a) < kp_half2float(b);
}

kp_half kp_shfl_xor_sync_half(uint mask, kp_half h, int operand, int width, __local uint *kp_words) {
    return kp_ushort_as_half(kp_shfl_xor_sync_uint(mask, (uint)h.__x, operand, width, kp_words));
}

kp_half kp_atomicAdd_half_ptr_half(__global kp_half *address, kp_half value) {
    ushort expected;
    ushort seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    do {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        expected = seen;
        seen = kp_atomicCAS(&address->__x, expected, kp_operator_add_half_half(kp_ushort_as_half(expected), value).__x);
    } while (seen != expected);
    return kp_ushort_as_half(seen);
}

kp_half2 kp_atomicAdd_half2_ptr_half2(__global kp_half2 *address, kp_half2 value) {
    uint expected;
    uint seen = 0;
    do {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        expected = seen;
        seen = atomic_cmpxchg((__global uint *)address, expected, kp_pack(kp_operator_add_half2_half2(kp_unpack_half(expected), value)));
    } while (seen != expected);
    return kp_unpack_half(seen);
}

static inline ushort kp_narrow_bfloat16(float x) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 800) {
        ushort narrow;
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
        return narrow;
    }
#endif
    uint bits = as_uint(x);
    return (isnan(x) != 0) ? 0x7fff : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

static inline kp_nv_bfloat16 kp_nv_bfloat16_new_float(float x) {
    kp_nv_bfloat16 self;
    self.__x = kp_narrow_bfloat16(x);
    return self;
}

static inline kp_nv_bfloat16 kp_nv_bfloat16_new_int(int x) {
    kp_nv_bfloat16 self;
    self.__x = kp_narrow_bfloat16(kp_to_odd_long((long)x));
    return self;
}

static inline float kp_nv_bfloat16_to_float(kp_nv_bfloat16 self) {
    float x = as_float((uint)self.__x << 16);
    return x;
}

static inline kp_nv_bfloat16 kp_ushort_as_bfloat16(ushort bits) {
    kp_nv_bfloat16 h;
    h.__x = bits;
    return h;
}

static inline ushort kp_bfloat16_as_ushort(kp_nv_bfloat16 h) {
    return h.__x;
}

static inline float kp_bfloat162float(kp_nv_bfloat16 h) {
    return as_float((uint)h.__x << 16);
}

static inline kp_nv_bfloat16 kp_directed_bfloat16(float x, bool away) {
    if (!(isfinite(x) != 0)) {
        return kp_nv_bfloat16_new_float(x);
    }
    return kp_ushort_as_bfloat16(((signbit(x) != 0) << 15) | min(kp_narrow(x, 8, 7, away), (uint)((((1 << 8) - 1) << 7) - !away)));
}

static inline kp_nv_bfloat16 kp_float2bfloat16_rn(float x) {
    return kp_nv_bfloat16_new_float(x);
}

static inline kp_nv_bfloat16 kp_float2bfloat16_rz(float x) {
    return kp_directed_bfloat16(x, false);
}

static inline kp_nv_bfloat16 kp_int2bfloat16_rn(int x) {
    return kp_float2bfloat16_rn(kp_to_odd_long((long)x));
}

static inline kp_nv_bfloat16 kp_hadd_nv_bfloat16_nv_bfloat16(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        asm("add.bf16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
    } else {
        a = kp_nv_bfloat16_new_float(kp_bfloat162float(a) + kp_bfloat162float(b));
    }
#else
    a = kp_nv_bfloat16_new_float(kp_bfloat162float(a) + kp_bfloat162float(b));
#endif
    return a;
}

static inline kp_nv_bfloat16 kp_operator_add_nv_bfloat16_nv_bfloat16(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
    return kp_hadd_nv_bfloat16_nv_bfloat16(a, b);
}

static inline kp_nv_bfloat16 kp_hfma_nv_bfloat16_nv_bfloat16_nv_bfloat16(
    kp_nv_bfloat16 a,
    kp_nv_bfloat16 b,
    kp_nv_bfloat16 c) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        asm("fma.rn.bf16 %0, %0, %1, %2;" : "+h"(a.__x) : "h"(b.__x), "h"(c.__x));
    } else {
        a = kp_nv_bfloat16_new_float(kp_narrow_fma(kp_nv_bfloat16_to_float(a), kp_nv_bfloat16_to_float(b), kp_nv_bfloat16_to_float(c)));
    }
#else
    a = kp_nv_bfloat16_new_float(kp_narrow_fma(kp_nv_bfloat16_to_float(a), kp_nv_bfloat16_to_float(b), kp_nv_bfloat16_to_float(c)));
#endif
    return a;
}

kp_nv_bfloat16 kp_atomicAdd_nv_bfloat16_ptr_nv_bfloat16(
    __global kp_nv_bfloat16 *address,
    kp_nv_bfloat16 value) {
    ushort expected;
    ushort seen = 0;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    do {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        expected = seen;
        seen = kp_atomicCAS(&address->__x, expected, kp_operator_add_nv_bfloat16_nv_bfloat16(kp_ushort_as_bfloat16(expected), value).__x);
    } while (seen != expected);
    return kp_ushort_as_bfloat16(seen);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 6 * i;
    float x = fi[i] * exp2((float)(i % 44 - 27));
    kp_half a = kp_half_new_float(fi[i] * 9);
    kp_half b = kp_half_new_float(kp_div(fi[i + 1], 3));
    kp_half c = kp_half_new_float(x);
    kp_nv_bfloat16 p = kp_nv_bfloat16_new_float(fi[i] * 9);
    kp_nv_bfloat16 q = kp_nv_bfloat16_new_float(kp_div(fi[i + 1], 3));
    kp_nv_bfloat16 r = kp_nv_bfloat16_new_float(x);
    out[0] = kp_half_as_ushort(c) | (kp_half_as_ushort(kp_float2half_ru(x)) << 16);
    out[1] = kp_half_as_ushort(kp_float2half_rd(x)) | (kp_half_as_ushort(kp_double2half(1 + 0x1p-11 + x * 1e-9)) << 16);
    out[2] = kp_half_as_ushort(kp_hfma_half_half_half(a, b, c)) | (kp_bfloat16_as_ushort(kp_hfma_nv_bfloat16_nv_bfloat16_nv_bfloat16(p, q, r)) << 16);
    out[3] = kp_bfloat16_as_ushort(kp_float2bfloat16_rz(x)) | (kp_bfloat16_as_ushort(kp_int2bfloat16_rn(ii[i] * 1000003)) << 16);
    out[4] = kp_half_to_int(a) + 100 * kp_operator_lt(a, b) + 1000 * kp_hisinf(c) + kp_half_to_uchar(kp_operator_mul(a, a));
    out[5] = kp_half_as_ushort(kp_shfl_xor_sync_half(~0u, a, 3, 32, kp_words));
    kp_atomicAdd_half_ptr_half((__global kp_half *)(io + 800) + i % 5, kp_half_new_int(ii[i] % 8));
    kp_atomicAdd_nv_bfloat16_ptr_nv_bfloat16((__global kp_nv_bfloat16 *)(io + 810) + i % 7, kp_nv_bfloat16_new_int(ii[i] % 4));
    kp_atomicAdd_half2_ptr_half2((__global kp_half2 *)(io + 820), kp_floats2half2_rn(1, ii[i] & 1));
    fo[i] = kp_half_to_float(c);
}
