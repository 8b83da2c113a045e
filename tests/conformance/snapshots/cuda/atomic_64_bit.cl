// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// 64-bit atomics carry into and compare the high word, in shared and global memory.
// launch: grid=4,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local ulong sums_storage[4];
    __local ulong *sums = KP_OPAQUE(sums_storage);
    __local long lowest_storage;
    __local long *lowest = KP_OPAQUE(&lowest_storage);
    __global ulong *out = (__global ulong *)io;
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    if (t < 4) {
        sums[t] = 0;
    }
    if (t == 0) {
        *lowest = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ulong keyed = ((ulong)(ii[i] + 1000) << 32) | (uint)i;
    atom_add(&sums[t & 3], (ulong)(uint)ii[i]);
    atom_min(lowest, ii[i] * 10000000000L);
    atom_max(&out[0], keyed);
    atom_xor(&out[1], keyed * 0x9E3779B97F4A7C15UL);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (t < 4) {
        atom_add(&out[2 + t], sums[t]);
    }
    if (t == 0) {
        atom_xchg(&out[8 + (uint)get_group_id(0)], (ulong)*lowest);
    }
    atom_cmpxchg(&out[16 + i], (ulong)(ii[i] & 1) << 40, keyed);
}
