// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// The value of an increment is used after a barrier.

// Reduced from a random kernel, so its result is the host compiler's.

// launch: grid=2,1,1 block=32,1,1 shared=0

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// PoCL 7 would repeat these loads after a barrier, when the memory may have changed.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_LOAD_NOW(object) (*(volatile __typeof__(object) *)&(object))
#else
#define KP_LOAD_NOW(object) (object)
#endif

#define THREADS 32u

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

uint kp_ballot_sync(uint mask, int predicate, __local uint *kp_words) {
    uint lanes;
#ifdef __NV_CL_C_VERSION
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(lanes) : "r"(predicate), "r"(mask));
#else
    kp_warp_exchange(mask, predicate != 0, kp_words);
    lanes = kp_lanes_with(1, kp_words) & mask;
#endif
    return lanes;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    const uint t = (uint)get_local_id(0);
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
    long v16 = ii[8 * id + 1] % 3;
    sum += KP_LOAD_NOW(row[(uint)137 % 2])++;
    {
        bool vote18 = (((uchar)v16 + 3u) & 2) != 0u;
        uint mask19 = kp_ballot_sync(0xffffffffu, vote18, kp_words);
        uint mask21 = 0xffffffffu & ~mask19;
    }
    row[0] ^= sum;
    row[1] += (sum >> 32) ^ u ^ w;
}
