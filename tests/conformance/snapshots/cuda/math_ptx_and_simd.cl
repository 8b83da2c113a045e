// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static inline uint kp_shl(uint x, uint n) {
    return n < 32 ? x << n : 0;
}

static inline uint kp_shr(uint x, uint n) {
    return n < 32 ? x >> n : 0;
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

static inline int kp_dp2a_lo_int_int_int(int a, int b, int sum) {
    return (uint)sum + (short)a * (char)b + (short)(a >> 16) * (char)(b >> 8);
}

static inline uint kp_dp2a_lo_uint_uint_uint(uint a, uint b, uint sum) {
    return sum + (ushort)a * (uchar)b + (ushort)(a >> 16) * (uchar)(b >> 8);
}

static inline uint kp_dp2a_hi(uint a, uint b, uint sum) {
    return kp_dp2a_lo_uint_uint_uint(a, b >> 16, sum);
}

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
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

static inline uint kp_ptx_laneid(void) {
    return kp_lane();
}

static inline uint kp_ptx_lanemask_lt(void) {
    return (1u << kp_lane()) - 1;
}

static inline uint kp_ptx_bfe_u32(uint a, uint b, uint c) {
    return kp_shr(a, b & 255) & (kp_shl(1, c & 255) - 1);
}

static inline uint kp_ptx_bfi_b32(uint field, uint base, uint start, uint length_) {
    uint mask = kp_shl(kp_shl(1, length_ & 255) - 1, start & 255);
    return (base & ~mask) | (kp_shl(field, start & 255) & mask);
}

static inline uint kp_ptx_lop3_b32(uint a, uint b, uint c, uint table) {
    uint result = 0;
    for (int row = 0; row < 8; ++row) {
        if ((table >> row) & 1) {
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
        }
    }
    return result;
}

// Inline PTX one-liners and the SIMD intrinsics.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uint a = ii[i] * 2654435761u;
    uint b = ii[i + 1] * 2246822519u;
    __global int *out = io + 8 * i;
    uint lane = kp_ptx_laneid();
    uint below = kp_ptx_lanemask_lt();
    uint field = kp_ptx_bfe_u32(a, lane, i % 40);
    uint inserted = kp_ptx_bfi_b32(a, b, lane, 9);
    uint logic = kp_ptx_lop3_b32(a, b, below, 0xE4);
    uint bytes = kp_ptx_prmt_b32(a, b, a >> 7);
    out[0] = field + lane;
    out[1] = inserted;
    out[2] = logic;
    out[3] = bytes;
    out[4] = as_uint(sub_sat(as_char4(a), as_char4(b))) ^ as_uint(add_sat(as_ushort2(a), as_ushort2(b)));
    out[5] = as_uint(as_char4(a) > as_char4(b)) ^ as_uint(abs_diff(as_uchar4(a), as_uchar4(b))) ^ as_uint(rhadd(as_ushort2(a), as_ushort2(b)));
    out[6] = as_uint(as_uchar4(a) - as_uchar4(b)) + as_uint(max(as_short2(a), as_short2(b)));
    out[7] = kp_dp2a_lo_int_int_int((int)a, (int)b, 3) + kp_dp2a_hi(a, b, 1u);
}
