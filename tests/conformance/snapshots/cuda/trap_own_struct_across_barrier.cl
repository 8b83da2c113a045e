// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// A thread's own struct changes on both sides of a barrier.

// Reduced from a random kernel, so its result is the host compiler's.

// launch: grid=2,1,1 block=16,4,1 shared=0

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

#define THREADS 64u

typedef struct __attribute__((aligned(4))) {
    long v1;
    uchar v2;
    ulong v3[3];
    long v4;
    ushort bits;
    uint bits_2;
} S;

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

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

void kp_warp_exchange(uint mask, uint word, __local uint *kp_words) {
    kp_block_exchange(word, kp_words);
}

static inline uint kp_arrived(void) {
    return 0xffffffffu >> (32 - kp_warp_lanes());
}

uint kp_word_of(uint lane, __local uint *kp_words) {
    return lane < kp_warp_lanes() ? kp_words[kp_warp_start() + lane] : 0;
}

uint kp_lanes_with(uint word, __local uint *kp_words) {
    uint lanes = 0;
    for (uint lane = 0; lane < kp_warp_lanes(); ++lane) {
#ifdef cl_intel_vec_len_hint
        __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
        lanes |= (uint)(kp_word_of(lane, kp_words) == word) << lane;
    }
    return lanes;
}

uint kp_match(uint mask, uint word, __local uint *kp_words) {
    uint lanes;
#ifdef __NV_CL_C_VERSION
    asm volatile("match.any.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(word), "r"(mask));
#else
    kp_warp_exchange(mask, word, kp_words);
    lanes = kp_lanes_with(word, kp_words) & kp_arrived() & mask;
#endif
    return lanes;
}

uint kp_match_any_sync(uint mask, uint value, __local uint *kp_words) {
    return kp_match(mask, value, kp_words);
}

static long folded(void) {
    return 0l;
}

void exchange(S *a, S *b) {
    S kept = *a;
    *a = *b;
    *b = kept;
}

long S_step(S *self) {
    uint sum = 0;
    sum += self->v3[0x80000000 % 3]++;
    return sum ^ (!self->v1 - (char)167 * (char)self->v4);
}

#ifndef POCL_DEVICE_ADDRESS_BITS
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    const uint t = (uint)get_local_id(0) + (uint)get_local_size(0) * ((uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2));
    const uint lane = t % 32;
    const uint id = (uint)get_group_id(0) * THREADS + t;
    __global uint *row = (__global uint *)io + 2 * id;
    __global uint *totals = (__global uint *)io + 1000;
    ulong sum = 0;
    uint u = ii[300 + (uint)get_group_id(0)];
    uint w = ii[400 + t / 32];
    __local uint s_storage[THREADS];
    __local uint *s = KP_OPAQUE(s_storage);
    __local uint ws_storage[THREADS];
    __local uint *ws = KP_OPAQUE(ws_storage);
    s[t] = ws[t] = t;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    uint v23 = ii[8 * id + 0];
    long v24 = ii[8 * id + 1];
    uchar v25 = ii[8 * id + 2] % 3;
    bool v26 = ii[8 * id + 3] * 0x9e3779b97f4a7c15ul != 0ul;
    S v29 = {(long)(214 >> (v26 & 31)), (uchar)(row[(uint)97 % 2] * v23), {(ulong)v24}, (long)(v25 > v24), (ushort)((uint)0 & 0xffu) | ((0u & 0xffu) << 8), 0u & 0x1ffffu};
    {
        uint v30 = ((uint)get_group_id(0) + (uint)get_group_id(0)) & 3;
        do {
#ifdef cl_intel_vec_len_hint
            __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
            sum ^= S_step(&v29);
        } while (++v30 < 3);
    }
    sum = sum * 31 + kp_match_any_sync(0xffffffffu, ((((int)((uint)v29.bits << 24) >> 24) + 108) % (((v23 - (int)(v29.bits_2 & 0x1ffffu)) & 63) + 1) + t) % 3, kp_words);
    {
        char v31 = !folded() & 3;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        while (v31-- > 0) {
            exchange(&v29, &v29);
        }
    }
    sum ^= S_step(&v29);
    {
        ulong (*range)[3] = &v29.v3;
        ulong *cursor = *range;
        ulong *end = *range + 3;
        for (; cursor != end; ++cursor) {
            ulong element = *cursor;
            sum = sum * 1000003 + element;
        }
    }
    row[0] ^= sum;
    row[1] += (sum >> 32) ^ u ^ w;
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint s_storage[THREADS];
    __local uint *s = KP_OPAQUE(s_storage);
    __local uint ws_storage[THREADS];
    __local uint *ws = KP_OPAQUE(ws_storage);
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    uint t = 0u;
    uint lane = 0u;
    uint id = 0u;
    __global uint *row = 0;
    __global uint *totals = 0;
    ulong sum = 0ul;
    uint u = 0u;
    uint w = 0u;
    uint v23 = 0u;
    long v24 = 0l;
    uchar v25 = 0;
    bool v26 = false;
    S v29 = {0};
    ulong operand = 0ul;
    uint match_any_sync = 0u;
    uint mask = 0u;
    uint value = 0u;
    uint kp_match_2 = 0u;
    uint mask_2 = 0u;
    uint word = 0u;
    uint lanes = 0u;
    uint mask_3 = 0u;
    uint word_2 = 0u;
    uint word_3 = 0u;
    volatile uint kp_site = 0u;
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        case 4u:
            goto kp_resume_4;
        case 6u:
            goto kp_resume_6;
        }
        t = (uint)get_local_id(0) + (uint)get_local_size(0) * ((uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2));
        lane = t % 32;
        id = (uint)get_group_id(0) * THREADS + t;
        row = (__global uint *)io + 2 * id;
        totals = (__global uint *)io + 1000;
        sum = 0;
        u = ii[300 + (uint)get_group_id(0)];
        w = ii[400 + t / 32];
        s[t] = ws[t] = t;
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        v23 = ii[8 * id + 0];
        v24 = ii[8 * id + 1];
        v25 = ii[8 * id + 2] % 3;
        v26 = ii[8 * id + 3] * 0x9e3779b97f4a7c15ul != 0ul;
        v29 = (S){(long)(214 >> (v26 & 31)), (uchar)(row[(uint)97 % 2] * v23), {(ulong)v24}, (long)(v25 > v24), (ushort)((uint)0 & 0xffu) | ((0u & 0xffu) << 8), 0u & 0x1ffffu};
        {
            uint v30 = ((uint)get_group_id(0) + (uint)get_group_id(0)) & 3;
            do {
#ifdef cl_intel_vec_len_hint
                __builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.
#endif
                sum ^= S_step(&v29);
            } while (++v30 < 3);
        }
        operand = sum * 31;
        mask = 0xffffffffu;
        value = ((((int)((uint)v29.bits << 24) >> 24) + 108) % (((v23 - (int)(v29.bits_2 & 0x1ffffu)) & 63) + 1) + t) % 3;
        mask_2 = mask;
        word = value;
        mask_3 = mask_2;
        word_2 = word;
        word_3 = word_2;
        kp_site = 4u;
        goto kp_pause;
    kp_resume_4:
        kp_words[kp_thread()] = word_3;
        kp_site = 6u;
        goto kp_pause;
    kp_resume_6:
        lanes = kp_lanes_with(word, kp_words) & kp_arrived() & mask_2;
        kp_match_2 = lanes;
        match_any_sync = kp_match_2;
        sum = operand + match_any_sync;
        {
            char v31 = !folded() & 3;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
            while (v31-- > 0) {
                exchange(&v29, &v29);
            }
        }
        sum ^= S_step(&v29);
        {
            ulong (*range)[3] = &v29.v3;
            ulong *cursor = *range;
            ulong *end = *range + 3;
            for (; cursor != end; ++cursor) {
                ulong element = *cursor;
                sum = sum * 1000003 + element;
            }
        }
        row[0] ^= sum;
        row[1] += (sum >> 32) ^ u ^ w;
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif
