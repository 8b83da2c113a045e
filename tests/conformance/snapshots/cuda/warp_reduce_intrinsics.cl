// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

static inline int kp_ffs(uint x) {
    return 32 - clz((int)(x & -x));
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

static inline uint kp_arrived(void) {
    return 0xffffffffu >> (32 - kp_warp_lanes());
}

uint kp_word_of(uint lane, __local uint *kp_words) {
    return lane < kp_warp_lanes() ? kp_words[kp_warp_start() + lane] : 0;
}

int kp_reduce_add_sync(uint mask, int value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.add.s32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        int other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = (uint)value + other;
    }
#endif
    return value;
}

int kp_reduce_min_sync_int(uint mask, int value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.min.s32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        int other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = min(value, other);
    }
#endif
    return value;
}

uint kp_reduce_min_sync_uint(uint mask, uint value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.min.u32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        uint other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = min(value, other);
    }
#endif
    return value;
}

int kp_reduce_max_sync(uint mask, int value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.max.s32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        int other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = max(value, other);
    }
#endif
    return value;
}

uint kp_reduce_and_sync(uint mask, uint value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.and.b32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        uint other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = value & other;
    }
#endif
    return value;
}

uint kp_reduce_or_sync(uint mask, uint value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.or.b32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        uint other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = value | other;
    }
#endif
    return value;
}

uint kp_reduce_xor_sync(uint mask, uint value, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("redux.sync.xor.b32 %0, %0, %1;" : "+r"(value) : "r"(mask));
#else
    kp_warp_exchange(mask, value, kp_words);
    for (uint rest = kp_arrived() & mask & ~(1u << kp_lane()); rest; rest &= rest - 1) {
        uint other = kp_word_of(kp_ffs(rest) - 1, kp_words);
        value = value ^ other;
    }
#endif
    return value;
}

// The __reduce_*_sync family on signed and unsigned values.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    const uint all_ = 0xffffffffu;
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int v = ii[i];
    uint bit = 1u << (v & 31);
    __global int *out = io + 7 * i;
    out[0] = kp_reduce_add_sync(all_, v, kp_words) - v;
    out[1] = kp_reduce_min_sync_int(all_, v, kp_words);
    out[2] = kp_reduce_max_sync(all_, v, kp_words);
    out[3] = kp_reduce_min_sync_uint(all_, (uint)v, kp_words);
    out[4] = kp_reduce_or_sync(all_, v > 0 ? bit : 0u, kp_words);
    out[5] = kp_reduce_and_sync(all_, v < 0 ? ~bit : all_, kp_words);
    out[6] = kp_reduce_xor_sync(all_, (uint)v, kp_words);
}
