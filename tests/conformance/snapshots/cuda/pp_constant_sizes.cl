// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

enum { kBlock = 64 };
enum { kRadius = 2 };
enum { kWidth = 2 * kRadius + 1 };
enum { kLevels = 6 };
enum { kPadded = kBlock + kWidth - 1 };

__constant float kWeights[kWidth] = {0.125f, 0.25f, 1.0f, -0.5f, 2.0f};

__constant int kPrimes[kLevels] = {2, 3, 5, 7, 11, 13};

#ifndef POCL_DEVICE_ADDRESS_BITS
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local float line_storage[kPadded];
    __local float *line = KP_OPAQUE(line_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    for (int j = (uint)get_local_id(0); j < kPadded; j += kBlock) {
        line[j] = fi[(uint)get_group_id(0) * kBlock + j];
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int t = 0; t < kWidth; ++t) {
        fo[i] += kWeights[t] * line[(uint)get_local_id(0) + t];
    }
    int products[kLevels];
    for (int l = 0; l < kLevels; ++l) {
        products[l] = ii[i + l] * kPrimes[l];
    }
    io[i] = products[i % kLevels] + (int)sizeof(int [kLevels]);
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local float line_storage[kPadded];
    __local float *line = KP_OPAQUE(line_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = 0;
    int products[kLevels] = {0};
    volatile uint kp_site = 0u;
    do {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        switch (kp_site) {
        case 2u:
            goto kp_resume_2;
        }
        i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
        for (int j = (uint)get_local_id(0); j < kPadded; j += kBlock) {
            line[j] = fi[(uint)get_group_id(0) * kBlock + j];
        }
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        for (int t = 0; t < kWidth; ++t) {
            fo[i] += kWeights[t] * line[(uint)get_local_id(0) + t];
        }
        for (int l = 0; l < kLevels; ++l) {
            products[l] = ii[i + l] * kPrimes[l];
        }
        io[i] = products[i % kLevels] + (int)sizeof(int [kLevels]);
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif
