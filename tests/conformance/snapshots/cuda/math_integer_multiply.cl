// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static inline uint kp_umul24(uint a, uint b) {
    return (a & 0xffffff) * (b & 0xffffff);
}

static inline int kp_mul24(uint a, uint b) {
    return (uint)((int)(a << 8) >> 8) * (uint)((int)(b << 8) >> 8);
}

static inline uint kp_sad(int a, int b, uint c) {
    return (uint)max(a, b) - min(a, b) + c;
}

static inline int kp_dp4a_int_int_int(int a, int b, int sum) {
#ifdef __NV_CL_C_VERSION
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int i = 0; i < 32; i += 8) {
        sum = (uint)sum + (char)(a >> i) * (char)(b >> i);
    }
#endif
    return sum;
}

static inline uint kp_dp4a_uint_uint_uint(uint a, uint b, uint sum) {
#ifdef __NV_CL_C_VERSION
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int i = 0; i < 32; i += 8) {
        sum = sum + (uchar)(a >> i) * (uchar)(b >> i);
    }
#endif
    return sum;
}

// 24-bit and high-half multiplies, halving adds and byte dot products.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uint a = (uint)ii[i] * 2654435761u;
    uint b = (uint)ii[i + 128] * 2246822519u;
    long p = ii[i] * 9000000000000037L;
    long q = ii[i + 1] * 7000000000000003L;
    __global int *out = io + 8 * i;
    out[0] = kp_mul24((int)a, ii[i + 1] % 100);
    out[1] = kp_umul24(a, b);
    out[2] = mul_hi(a, b);
    out[3] = mul_hi((int)a, (int)b);
    out[4] = (int)(mul_hi(p, q) >> 32) ^ (int)(mul_hi((ulong)p, (ulong)q) >> 16);
    out[5] = kp_dp4a_int_int_int((int)a, (int)b, ii[i]);
    out[6] = kp_dp4a_uint_uint_uint(a, b, 5u);
    out[7] = hadd((int)a, (int)b) ^ kp_sad(ii[i], ii[i + 1], 3u);
}
