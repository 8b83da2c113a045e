// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Pointers are aligned through uintptr_t and reinterpreted as float4, int2 and char.

// launch: grid=2,1,1 block=64,1,1 shared=0

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

__local float *align_up_local_local(__local float *p, ulong boundary) {
    ulong address = (ulong)p | 0x100000000000000ul;
    return (__local float *)((address + boundary - 1) & ~(boundary - 1) & 0xfffffffffffffful);
}

__global const float *align_up_global_global(__global const float *p, ulong boundary) {
    ulong address = (ulong)p;
    return (__global const float *)((address + boundary - 1) & ~(boundary - 1));
}

#ifndef POCL_DEVICE_ADDRESS_BITS
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local float raw_storage[260] __attribute__((aligned(16)));
    __local float *raw = KP_HIDDEN(raw_storage);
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
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local float raw_storage[260] __attribute__((aligned(16)));
    __local float *raw = KP_HIDDEN(raw_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int t = 0;
    int i = 0;
    __local float4 *volatile quads = 0;
    int2 pair = (int2)(0);
    const char *own_bytes = 0;
    volatile uint kp_site = 0u;
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        }
        t = (uint)get_local_id(0);
        i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
        quads = (__local float4 *)align_up_local_local(raw + 1, 16);
        quads[t] = *(__global const float4 *)align_up_global_global(fi + 3 * i, 16);
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        ((__global float4 *)fo)[i] = quads[63 - t];
        pair = ((__global const int2 *)ii)[i];
        own_bytes = (const char *)&pair;
        io[i] = pair.x + 1000 * own_bytes[4];
        ((__global char *)(io + 128))[i] = ((__global const char *)ii)[4 * i];
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif
