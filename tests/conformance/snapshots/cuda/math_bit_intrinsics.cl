// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static inline int kp_ffs(uint x) {
    return 32 - clz((int)(x & -x));
}

static inline int kp_ffsll(ulong x) {
    return 64 - (int)clz((long)(x & -x));
}

static inline uint kp_brev(uint x) {
#ifdef __NV_CL_C_VERSION
    asm("brev.b32 %0, %0;" : "+r"(x));
    return x;
#else
    x = ((x & 0x55555555) << 1) | ((x >> 1) & 0x55555555);
    x = ((x & 0x33333333) << 2) | ((x >> 2) & 0x33333333);
    x = ((x & 0x0f0f0f0f) << 4) | ((x >> 4) & 0x0f0f0f0f);
    x = ((x & 0x00ff00ff) << 8) | ((x >> 8) & 0x00ff00ff);
    return (x << 16) | (x >> 16);
#endif
}

static inline ulong kp_brevll(ulong x) {
    return upsample(kp_brev(x), kp_brev(x >> 32));
}

static inline uint kp_funnelshift_l(uint low, uint high, uint n) {
    return upsample(high, low) << (n & 31) >> 32;
}

static inline uint kp_funnelshift_lc(uint low, uint high, uint n) {
    return upsample(high, low) << min(n, 32u) >> 32;
}

static inline uint kp_funnelshift_r(uint low, uint high, uint n) {
    return upsample(high, low) >> (n & 31);
}

static inline uint kp_funnelshift_rc(uint low, uint high, uint n) {
    return upsample(high, low) >> min(n, 32u);
}

static inline uint kp_ptx_prmt_b32(uint low, uint high, uint selectors) {
    uint result = 0;
#ifdef __NV_CL_C_VERSION
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selectors));
#else
    for (int i = 0; i < 4; ++i, selectors >>= 4) {
        uint byte = (upsample(high, low) >> (8 * (selectors & 7))) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
    }
#endif
    return result;
}

static inline uint kp_byte_perm(uint low, uint high, uint selectors) {
    return kp_ptx_prmt_b32(low, high, selectors & 0x7777);
}

// Bit counting, reversal, byte permutation and funnel shifts, including zero inputs.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uint a = (uint)ii[i] * 2654435761u;
    uint b = (uint)ii[i + 128] * 40503u;
    int sparse = i % 9 == 0 ? 0 : ii[i] * 16;
    ulong wide = (ulong)(uint)sparse << (i % 32);
    __global int *out = io + 8 * i;
    out[0] = (int)popcount(a) + 100 * (int)popcount(wide);
    out[1] = clz(sparse) + 100 * (int)clz((long)wide);
    out[2] = kp_ffs(sparse) + 100 * kp_ffsll(wide);
    out[3] = kp_brev(a) ^ (uint)(kp_brevll(wide) >> 20);
    out[4] = kp_byte_perm(a, b, ii[i + 1] & 0x7777) ^ kp_byte_perm(b, a, 0x5140);
    out[5] = kp_funnelshift_l(a, b, i);
    out[6] = kp_funnelshift_r(a, b, i);
    out[7] = kp_funnelshift_lc(a, b, i % 40) + 3 * kp_funnelshift_rc(a, b, i % 40);
}
