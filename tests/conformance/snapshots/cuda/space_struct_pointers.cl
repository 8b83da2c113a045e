// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// The same struct of pointer and pitch views global, shared and private memory.
// launch: grid=2,1,1 block=8,8,1 shared=0
typedef struct {
    __local float *data;
    int pitch;
} View_local;

// The same struct of pointer and pitch views global, shared and private memory.
// launch: grid=2,1,1 block=8,8,1 shared=0
typedef struct {
    float *data;
    int pitch;
} View_private;

// The same struct of pointer and pitch views global, shared and private memory.
// launch: grid=2,1,1 block=8,8,1 shared=0
typedef struct {
    __global float *data;
    int pitch;
} View_global;

__local float *cell_local_local(const View_local *v, int row, int col) {
    return &v->data[row * v->pitch + col];
}

float *cell_private_private(const View_private *v, int row, int col) {
    return &v->data[row * v->pitch + col];
}

__global float *cell_global_global(const View_global *v, int row, int col) {
    return &v->data[row * v->pitch + col];
}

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
    __local float tile_storage[72];
    __local float *tile = KP_OPAQUE(tile_storage);
    float scratch[4];
    View_local staged = {tile, 9};
    View_global output = {fo + 64 * (uint)get_group_id(0), 8};
    View_private own;
    own.data = scratch;
    own.pitch = 2;
    int x = (uint)get_local_id(0);
    int y = (uint)get_local_id(1);
    int i = 64 * (uint)get_group_id(0) + 8 * y + x;
    *cell_local_local(&staged, y, x) = fi[i];
    *cell_private_private(&own, 1, x & 1) = ii[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    *cell_global_global(&output, y, x) = *cell_local_local(&staged, x, y) + scratch[2 + (x & 1)];
}
#else
// PoCL miscompiles conditional barriers, so here the threads leave for one barrier and then resume.
// Intel's vectoriser goes wrong where work-items differ in how they use their own arrays.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local float tile_storage[72];
    __local float *tile = KP_OPAQUE(tile_storage);
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    float scratch[4] = {0};
    View_local staged = {0};
    View_global output = {0};
    View_private own = {0};
    int x = 0;
    int y = 0;
    int i = 0;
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
        staged = (View_local){tile, 9};
        output = (View_global){fo + 64 * (uint)get_group_id(0), 8};
        own.data = scratch;
        own.pitch = 2;
        x = (uint)get_local_id(0);
        y = (uint)get_local_id(1);
        i = 64 * (uint)get_group_id(0) + 8 * y + x;
        *cell_local_local(&staged, y, x) = fi[i];
        *cell_private_private(&own, 1, x & 1) = ii[i];
        kp_site = 2u;
        goto kp_pause;
    kp_resume_2:
        *cell_global_global(&output, y, x) = *cell_local_local(&staged, x, y) + scratch[2 + (x & 1)];
        kp_site = 4294967294u;
    kp_pause:
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    } while (kp_site != 4294967294u);
}
#endif
