// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// Each instantiation of a template has its own __shared__ array.
// launch: grid=2,1,1 block=64,1,1 shared=0
__local int *storage_int_0(__local int *slots) {
    return slots;
}

// Each instantiation of a template has its own __shared__ array.
// launch: grid=2,1,1 block=64,1,1 shared=0
__local int *storage_int_1(__local int *slots) {
    return slots;
}

// Each instantiation of a template has its own __shared__ array.
// launch: grid=2,1,1 block=64,1,1 shared=0
__local float *storage_float_0(__local float *slots) {
    return slots;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int slots_storage[64];
    __local int *slots = KP_OPAQUE(slots_storage);
    __local int slots_2_storage[64];
    __local int *slots_2 = KP_OPAQUE(slots_2_storage);
    __local float slots_3_storage[64];
    __local float *slots_3 = KP_OPAQUE(slots_3_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    storage_int_0(slots)[t] = ii[i];
    storage_int_1(slots_2)[t] = ii[i + 128];
    storage_float_0(slots_3)[t] = fi[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[i] = storage_int_0(slots)[63 - t] * 5 - storage_int_1(slots_2)[t ^ 7];
    fo[i] = storage_float_0(slots_3)[(t + 9) % 64];
}
