// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// Macros that expand to thread indices, shared declarations and barriers.
static inline uint mirrored(void) {
    return (uint)get_local_size(0) - 1 - (uint)get_local_id(0);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int keys_storage[64];
    __local int *keys = KP_OPAQUE(keys_storage);
    keys[(uint)get_local_id(0)] = ii[(uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    __local float values_storage[64];
    __local float *values = KP_OPAQUE(values_storage);
    values[(uint)get_local_id(0)] = fi[(uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[(uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0)] = keys[mirrored()] + ((uint)get_group_id(1) * (uint)get_local_size(1) + (uint)get_local_id(1));
    fo[(uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0)] = values[keys[(uint)get_local_id(0)] & 63];
}
