// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// CPU drivers misjudge which pointers lead to a local variable, unless they cannot tell which variable it is.
#ifdef cl_intel_vec_len_hint
#define KP_HIDDEN(pointer) ((__typeof__(&*(pointer)) volatile){pointer})
#elif defined(POCL_DEVICE_ADDRESS_BITS)
#define KP_HIDDEN(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_HIDDEN(pointer) (pointer)
#endif

// Arrays of pointers to global rows and to shared planes are indexed at run time.
// launch: grid=2,1,1 block=64,1,1 shared=0
#ifndef POCL_DEVICE_ADDRESS_BITS
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    ulong pointer;
    __local int red_storage[64];
    __local int *red = KP_HIDDEN(red_storage);
    __local int green_storage[64];
    __local int *green = KP_HIDDEN(green_storage);
    __local int blue_storage[64];
    __local int *blue = KP_HIDDEN(blue_storage);
    __local ulong bands_storage[4];
    __local ulong *bands = KP_HIDDEN(bands_storage);
    int t = (uint)get_local_id(0);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
    __local int *planes[3] = {red, green, blue};
    __global const int *rows[3];
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int c = 0; c < 3; ++c) {
        rows[c] = ii + 256 * c;
    }
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    for (int c = 0; c < 3; ++c) {
        planes[c][t] = rows[(c + t) % 3][i];
    }
    if (t < 4) {
        bands[t] = (ulong)(fi + 200 * (3 - t));
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[i] = planes[(ii[i] + 1000) % 3][63 - t] + 2 * green[t];
    pointer = bands[ii[i] & 3];
    fo[i] = (pointer >> 56) == 1 ? ((__local const float *)(pointer & 0xfffffffffffffful))[i] : (pointer >> 56) == 2 ? ((__constant float *)(pointer & 0xfffffffffffffful))[i] : (pointer >> 56) == 3 ? ((const float *)(pointer & 0xfffffffffffffful))[i] : ((__global const float *)pointer)[i];
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int red_storage[64];
    __local int *red = KP_HIDDEN(red_storage);
    __local int green_storage[64];
    __local int *green = KP_HIDDEN(green_storage);
    __local int blue_storage[64];
    __local int *blue = KP_HIDDEN(blue_storage);
    __local ulong bands_storage[4];
    __local ulong *bands = KP_HIDDEN(bands_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    ulong pointer = 0;
    int t = 0;
    int i = 0;
    __local int *planes[3] = {0};
    __global const int *rows[3] = {0};
    volatile uint kp_site = 0u;
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        }
        t = (uint)get_local_id(0);
        i = (uint)get_group_id(0) * (uint)get_local_size(0) + t;
        {
            __local int *kp_values[3] = {red, green, blue};
            for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(__local int *); ++kp_i)
                ((__local int **)planes)[kp_i] = ((__local int **)kp_values)[kp_i];
        }
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        for (int c = 0; c < 3; ++c) {
            rows[c] = ii + 256 * c;
        }
#ifdef cl_intel_vec_len_hint
#pragma clang loop vectorize(disable)
#endif
        for (int c = 0; c < 3; ++c) {
            planes[c][t] = rows[(c + t) % 3][i];
        }
        if (t < 4) {
            bands[t] = (ulong)(fi + 200 * (3 - t));
        }
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        io[i] = planes[(ii[i] + 1000) % 3][63 - t] + 2 * green[t];
        pointer = bands[ii[i] & 3];
        fo[i] = (pointer >> 56) == 1 ? ((__local const float *)(pointer & 0xfffffffffffffful))[i] : (pointer >> 56) == 2 ? ((__constant float *)(pointer & 0xfffffffffffffful))[i] : (pointer >> 56) == 3 ? ((const float *)(pointer & 0xfffffffffffffful))[i] : ((__global const float *)pointer)[i];
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif
