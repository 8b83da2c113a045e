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

// A value that is loaded before a barrier stays the same when the memory changes after it.
// launch: grid=1,1,1 block=128,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int s_storage[128];
    __local int *s = KP_OPAQUE(s_storage);
    ulong t = (uint)get_local_id(0);
    s[t] = ii[t];
    io[t] = ii[t + 128];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int from_shared = KP_LOAD_NOW(s[t ^ 2]);
    int from_global = KP_LOAD_NOW(io[t ^ 4]);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    s[t ^ 1] = 5;
    io[t ^ 1] = 6;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[t + 128] = from_shared;
    io[t + 256] = from_global;
    io[t + 384] = s[0];
}
