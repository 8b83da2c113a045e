// Translated from CUDA by kport. Launch with global = grid * block and local = block.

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

static inline int kp_sar(int x, uint n) {
    return x >> min(n, 31u);
}

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
}

static inline uint kp_threads(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

int kp_syncthreads_count(int predicate, __local uint *kp_words) {
    int count = 0;
#ifdef __NV_CL_C_VERSION
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }" : "=r"(count) : "r"(predicate) : "memory");
#else
    kp_block_exchange(predicate != 0, kp_words);
    for (uint thread = 0; thread < kp_threads(); ++thread) {
        count += kp_words[thread];
    }
#endif
    return count;
}

int kp_syncthreads_or(int predicate, __local uint *kp_words) {
    return kp_syncthreads_count(predicate, kp_words) != 0;
}

int kp_syncthreads_and(int predicate, __local uint *kp_words) {
    return kp_syncthreads_count(!predicate, kp_words) == 0;
}

// __syncthreads_count, _and and _or combine a predicate and also order shared memory.
// launch: grid=3,1,1 block=96,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    __local int tile_storage[96];
    __local int *tile = KP_OPAQUE(tile_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    tile[t] = ii[i];
    int counted = kp_syncthreads_count(ii[i] & 6, kp_words);
    int mirrored = KP_LOAD_NOW(tile[95 - t]);
    int every = kp_syncthreads_and(ii[i] < 800 || (uint)get_group_id(0) == 1, kp_words);
    int some = kp_syncthreads_or(ii[i] > 800 && (uint)get_group_id(0) == 2, kp_words);
    int remaining = kp_sar((int)abs(ii[i]), 2 * (uint)get_group_id(0));
    int rounds = 0;
    while (kp_syncthreads_or(remaining, kp_words)) {
        remaining /= 2;
        ++rounds;
    }
    io[2 * i] = counted * 10000 + mirrored;
    io[2 * i + 1] = rounds * 4 + (every != 0) * 2 + (some != 0);
}
