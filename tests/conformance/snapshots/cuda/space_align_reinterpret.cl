// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Pointers are aligned through uintptr_t and reinterpreted as float4, int2 and char.

// launch: grid=2,1,1 block=64,1,1 shared=0

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

__local float *align_up_local_local(__local float *p, ulong boundary) {
    ulong address = (ulong)p | 0x100000000000000ul;
    return (__local float *)((address + boundary - 1) & ~(boundary - 1) & 0xfffffffffffffful);
}

__global const float *align_up_global_global(__global const float *p, ulong boundary) {
    ulong address = (ulong)p;
    return (__global const float *)((address + boundary - 1) & ~(boundary - 1));
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local float raw_storage[260] __attribute__((aligned(16)));
    __local float *raw = KP_OPAQUE(raw_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    __local float4 *quads = (__local float4 *)align_up_local_local(raw + 1, 16);
    quads[t] = *(__global const float4 *)align_up_global_global(fi + 3 * i, 16);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ((__global float4 *)fo)[i] = quads[63 - t];
    int2 pair = ((__global const int2 *)ii)[i];
    const char *own_bytes = (const char *)&pair;
    io[i] = pair.x + 1000 * own_bytes[4];
    ((__global char *)(io + 128))[i] = ((__global const char *)ii)[4 * i];
}
