// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

// A pointer refers to shared or global memory depending on the data.
// launch: grid=2,1,1 block=64,1,1 shared=0
float pair_sum(ulong p) {
    return ((p >> 56) == 1 ? ((__local const float *)(p & 0xfffffffffffffful))[0] : ((__global const float *)p)[0]) + 2.0f * ((p >> 56) == 1 ? ((__local const float *)(p & 0xfffffffffffffful))[1] : ((__global const float *)p)[1]);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int value;
    __local float cache_storage[65];
    __local float *cache = KP_HIDDEN(cache_storage);
    __local int spill_storage[64];
    __local int *spill = KP_HIDDEN(spill_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    cache[t] = 10.0f + fi[i];
    spill[t] = 7;
    if (t == 0) {
        cache[64] = 20.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ulong source = ii[i] > 0 ? (ulong)&cache[t] | 0x100000000000000ul : (ulong)&fi[i + 500];
    fo[i] = pair_sum(source);
    ulong target = (ulong)(io + 256 + i);
    if (ii[i] & 1) {
        target = (ulong)(spill + t) | 0x100000000000000ul;
    }
    value = ii[i];
    (target >> 56) == 1 ? (*(__local int *)(target & 0xfffffffffffffful) += value) : (*(__global int *)target += value);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[i] = spill[63 - t];
}
