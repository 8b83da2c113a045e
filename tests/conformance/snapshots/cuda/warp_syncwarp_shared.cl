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

static inline uint kp_thread(void) {
    return ((uint)get_local_id(2) * (uint)get_local_size(1) + (uint)get_local_id(1)) * (uint)get_local_size(0) + (uint)get_local_id(0);
}

void kp_block_exchange(uint word, __local uint *kp_words) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    kp_words[kp_thread()] = word;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

void kp_warp_exchange(uint mask, uint word, __local uint *kp_words) {
    kp_block_exchange(word, kp_words);
}

void kp_syncwarp(uint mask, __local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
#else
    kp_warp_exchange(mask, 0, kp_words);
#endif
}

// Lanes exchange values through per-warp shared memory ordered only by __syncwarp.
// launch: grid=2,1,1 block=128,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_OPAQUE(kp_words_storage);
    __local int scratch_storage[4][32];
    __local int (*scratch)[32] = KP_OPAQUE(scratch_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int lane = (uint)get_local_id(0) & 31;
    __local int *mine = scratch[(uint)get_local_id(0) >> 5];
    mine[lane] = ii[i];
    kp_syncwarp(0xffffffffu, kp_words);
    for (int phase = 0; phase < 6; ++phase) {
        int partner = (lane + phase) % 2 == 0 ? lane + 1 : lane - 1;
        int v = KP_LOAD_NOW(mine[lane]);
        if (partner >= 0 && partner < 32) {
            v = partner > lane ? min(v, KP_LOAD_NOW(mine[partner])) : max(v, KP_LOAD_NOW(mine[partner]));
        }
        kp_syncwarp(0xffffffffu, kp_words);
        mine[lane] = v;
        kp_syncwarp(0xffffffffu, kp_words);
    }
    io[i] = mine[31 - lane];
}
