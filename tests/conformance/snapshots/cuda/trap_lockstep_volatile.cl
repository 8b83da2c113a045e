// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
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

void kp_converge(__local uint *kp_words) {
#ifdef __NV_CL_C_VERSION
    asm volatile("{ .reg .b32 m; activemask.b32 m; bar.warp.sync m; }" : : : "memory");
#else
    kp_warp_exchange(0, 0, kp_words);
#endif
}

// A last-warp reduction over volatile shared memory with no barrier relies on lock-step.
// launch: grid=2,1,1 block=128,1,1 shared=0
#ifdef __NV_CL_C_VERSION
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local uint kp_words_storage[1024];
    __local uint *kp_words = KP_HIDDEN(kp_words_storage);
    int stored;
    int stored_2;
    int stored_3;
    int stored_4;
    int stored_5;
    int stored_6;
    __local int sums_storage[128];
    __local int *sums = KP_HIDDEN(sums_storage);
    uint tid = (uint)get_local_id(0);
    sums[tid] = ii[(uint)get_group_id(0) * 128 + tid];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tid < 64) {
        sums[tid] += sums[tid + 64];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (tid < 32) {
        __local volatile int *v = sums;
        stored = v[tid];
        stored += v[tid + 32];
        kp_converge(kp_words);
        v[tid] = stored;
        kp_converge(kp_words);
        stored_2 = v[tid];
        stored_2 += v[tid + 16];
        kp_converge(kp_words);
        v[tid] = stored_2;
        kp_converge(kp_words);
        stored_3 = v[tid];
        stored_3 += v[tid + 8];
        kp_converge(kp_words);
        v[tid] = stored_3;
        kp_converge(kp_words);
        stored_4 = v[tid];
        stored_4 += v[tid + 4];
        kp_converge(kp_words);
        v[tid] = stored_4;
        kp_converge(kp_words);
        stored_5 = v[tid];
        stored_5 += v[tid + 2];
        kp_converge(kp_words);
        v[tid] = stored_5;
        kp_converge(kp_words);
        stored_6 = v[tid];
        stored_6 += v[tid + 1];
        kp_converge(kp_words);
        v[tid] = stored_6;
        kp_converge(kp_words);
    }
    if (tid == 0) {
        io[(uint)get_group_id(0)] = sums[0];
    }
}
#else
// Not all threads reach each barrier above. Here they do, and skip the work that is not theirs.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int sums_storage[128];
    __local int *sums = KP_HIDDEN(sums_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int stored = 0;
    int stored_2 = 0;
    int stored_3 = 0;
    int stored_4 = 0;
    int stored_5 = 0;
    int stored_6 = 0;
    uint tid = 0u;
    __local volatile int *volatile v = 0;
    volatile uint kp_skip = 0u;
    uint kp_round = 0u;
    if (kp_skip == 0u) {
        tid = (uint)get_local_id(0);
        sums[tid] = ii[(uint)get_group_id(0) * 128 + tid];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        if (tid < 64) {
            sums[tid] += sums[tid + 64];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        if (!(tid < 32)) {
            kp_skip = 1u;
            goto kp_end_3;
        }
        v = sums;
        stored = v[tid];
        stored += v[tid + 32];
    }
kp_end_3:
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        stored_2 = v[tid];
        stored_2 += v[tid + 16];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored_2;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        stored_3 = v[tid];
        stored_3 += v[tid + 8];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored_3;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        stored_4 = v[tid];
        stored_4 += v[tid + 4];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored_4;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        stored_5 = v[tid];
        stored_5 += v[tid + 2];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored_5;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        stored_6 = v[tid];
        stored_6 += v[tid + 1];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 0u) {
        v[tid] = stored_6;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (kp_skip == 1u) {
        kp_skip = 0u;
    }
    if (kp_skip == 0u) {
        if (tid == 0) {
            io[(uint)get_group_id(0)] = sums[0];
        }
    }
}
#endif
