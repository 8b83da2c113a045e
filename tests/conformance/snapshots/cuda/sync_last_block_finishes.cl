// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

static inline void kp_threadfence(void) {
#ifdef __NV_CL_C_VERSION
    asm volatile("membar.gl;" : : : "memory");
#else
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}

// Blocks publish partial sums behind __threadfence, and the last to arrive combines them.
// launch: grid=8,1,1 block=128,1,1 shared=0
// oclgrind: no, since it cannot see the fence
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local int sums_storage[128];
    __local int *sums = KP_OPAQUE(sums_storage);
    __local bool is_last_storage;
    __local bool *is_last = KP_OPAQUE(&is_last_storage);
    __global volatile int *partials = io + 16;
    __global uint *arrivals = (__global uint *)(io + 1);
    int t = (uint)get_local_id(0);
    sums[t] = ii[(uint)get_group_id(0) * (uint)get_local_size(0) + t];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int span = 64; span > 0; span >>= 1) {
        if (t < span) {
            sums[t] += sums[t + span];
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    if (t == 0) {
        partials[(uint)get_group_id(0)] = sums[0];
        kp_threadfence();
        *is_last = atomic_add(arrivals, 1u) == (uint)get_num_groups(0) - 1;
        kp_threadfence();
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (*is_last && t == 0) {
        int total = 0;
        for (int b = 0; b < (uint)get_num_groups(0); ++b) {
            total += partials[b] * (b + 1);
        }
        io[0] = total;
    }
}
