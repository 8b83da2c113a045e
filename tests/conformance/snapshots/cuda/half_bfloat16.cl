// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// __nv_bfloat16 keeps float's range, rounds to eight bits and packs in pairs.

// launch: grid=2,1,1 block=64,1,1 shared=0

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

typedef struct {
    ushort __x;
} kp_nv_bfloat16;

typedef struct __attribute__((aligned(4))) {
    kp_nv_bfloat16 x;
    kp_nv_bfloat16 y;
} kp_nv_bfloat162;

static inline int kp_cuda_arch(void) {
    return 0;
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

static inline kp_nv_bfloat16 kp_nv_bfloat16_new(float x) {
    kp_nv_bfloat16 self;
    self.__x = kp_narrow_bfloat16(x);
    return self;
}

static inline float kp_nv_bfloat16_to_float(kp_nv_bfloat16 self) {
    float x = as_float((uint)self.__x << 16);
    return x;
}

static inline kp_nv_bfloat162 kp_nv_bfloat162_new(kp_nv_bfloat16 x, kp_nv_bfloat16 y) {
    kp_nv_bfloat162 self;
    self.x = x;
    self.y = y;
    return self;
}

static inline ushort kp_bfloat16_as_ushort(kp_nv_bfloat16 h) {
    return h.__x;
}

static inline uint kp_pack(kp_nv_bfloat162 pair) {
    return pair.x.__x | ((uint)pair.y.__x << 16);
}

static inline kp_nv_bfloat162 kp_unpack_bfloat16(uint bits) {
    kp_nv_bfloat162 pair;
    pair.x.__x = bits;
    pair.y.__x = bits >> 16;
    return pair;
}

static inline float kp_bfloat162float(kp_nv_bfloat16 h) {
    return as_float((uint)h.__x << 16);
}

static inline kp_nv_bfloat16 kp_float2bfloat16(float x) {
    return kp_nv_bfloat16_new(x);
}

static inline kp_nv_bfloat16 kp_float2bfloat16_rn(float x) {
    return kp_nv_bfloat16_new(x);
}

static inline kp_nv_bfloat162 kp_floats2bfloat162_rn(float low, float high) {
    return kp_nv_bfloat162_new(kp_nv_bfloat16_new(low), kp_nv_bfloat16_new(high));
}

static inline float kp_low2float(kp_nv_bfloat162 pair) {
    return kp_nv_bfloat16_to_float(pair.x);
}

static inline kp_nv_bfloat16 kp_hadd(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        asm("add.bf16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
    } else {
        a = kp_nv_bfloat16_new(kp_bfloat162float(a) + kp_bfloat162float(b));
    }
#else
    a = kp_nv_bfloat16_new(kp_bfloat162float(a) + kp_bfloat162float(b));
#endif
    return a;
}

static inline kp_nv_bfloat162 kp_hadd2(kp_nv_bfloat162 a, kp_nv_bfloat162 b) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        uint bits = kp_pack(a);
        asm("add.bf16x2 %0, %0, %1;" : "+r"(bits) : "r"(kp_pack(b)));
        return kp_unpack_bfloat16(bits);
    } else {
        return kp_nv_bfloat162_new(kp_hadd(a.x, b.x), kp_hadd(a.y, b.y));
    }
#else
    return kp_nv_bfloat162_new(kp_hadd(a.x, b.x), kp_hadd(a.y, b.y));
#endif
}

static inline kp_nv_bfloat16 kp_hsub(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        asm("sub.bf16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
    } else {
        a = kp_nv_bfloat16_new(kp_bfloat162float(a) - kp_bfloat162float(b));
    }
#else
    a = kp_nv_bfloat16_new(kp_bfloat162float(a) - kp_bfloat162float(b));
#endif
    return a;
}

static inline kp_nv_bfloat16 kp_operator_sub(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
    return kp_hsub(a, b);
}

static inline kp_nv_bfloat16 kp_hmul(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
#ifdef __NV_CL_C_VERSION
    if (kp_cuda_arch() >= 900) {
        asm("mul.bf16 %0, %0, %1;" : "+h"(a.__x) : "h"(b.__x));
    } else {
        a = kp_nv_bfloat16_new(kp_bfloat162float(a) * kp_bfloat162float(b));
    }
#else
    a = kp_nv_bfloat16_new(kp_bfloat162float(a) * kp_bfloat162float(b));
#endif
    return a;
}

static inline bool kp_operator_gt(kp_nv_bfloat16 a, kp_nv_bfloat16 b) {
    return kp_bfloat162float(a) > kp_bfloat162float(b);
}

static inline kp_nv_bfloat162 kp_bfloat162bfloat162(kp_nv_bfloat16 h) {
    return kp_nv_bfloat162_new(h, h);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local kp_nv_bfloat16 tile_storage[64];
    __local kp_nv_bfloat16 *tile = KP_OPAQUE(tile_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    tile[t] = kp_float2bfloat16(fi[i]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_nv_bfloat16 a = tile[63 - t];
    kp_nv_bfloat16 b = kp_float2bfloat16_rn(ii[i] * 4096.0f);
    kp_nv_bfloat162 pair = kp_floats2bfloat162_rn(fi[i + 1], fi[i + 2]);
    pair = kp_hadd2(pair, kp_bfloat162bfloat162(a));
    io[2 * i] = kp_bfloat16_as_ushort(a);
    io[2 * i + 1] = kp_bfloat16_as_ushort(b) + 65536 * kp_operator_gt(a, tile[t]);
    fo[4 * i] = kp_bfloat162float(kp_hmul(a, b));
    fo[4 * i + 1] = kp_nv_bfloat16_to_float(kp_operator_sub(a, tile[t]));
    fo[4 * i + 2] = kp_low2float(pair);
    fo[4 * i + 3] = kp_bfloat162float(pair.y);
}
