// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// Dynamic shared memory is carved into double, int, short and byte arrays beside a static one.
// launch: grid=2,1,1 block=64,1,1 shared=960
__kernel void k(
    __global const int *ii,
    __global const float *fi,
    __global int *io,
    __global float *fo,
    __local uint4 *kp_dynamic_shared) {
    __local uchar *arena = KP_OPAQUE((__local uchar *)kp_dynamic_shared);
    __local int fixed_storage[64] __attribute__((aligned(8)));
    __local int *fixed = KP_OPAQUE(fixed_storage);
    __local double *weights = (__local double *)arena;
    __local int *keys = (__local int *)&weights[(uint)get_local_size(0)];
    __local short *ranks = (__local short *)(keys + (uint)get_local_size(0));
    __local uchar *flags = arena + 14 * (uint)get_local_size(0);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    weights[t] = fi[i] * 0.5;
    keys[t] = ii[i];
    ranks[t] = (short)ii[i + 128];
    flags[t] = (uchar)ii[i + 256];
    fixed[t] = ii[i + 384];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[i] = keys[63 - t] + 3 * ranks[t ^ 1] + 7 * flags[t ^ 33] - fixed[t ^ 2];
    fo[i] = (float)(weights[(t + 1) % 64] + weights[0]);
}
