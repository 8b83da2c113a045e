// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// One device function is called with global, shared, constant and private pointers.
// launch: grid=2,1,1 block=64,1,1 shared=0
__constant float kRamp[4] = {1.0f, -2.0f, 3.0f, 0.5f};

void add_scaled_private_global(float *dst, __global const float *src, float scale) {
    for (int j = 0; j < 4; ++j) {
        dst[j] += scale * src[j];
    }
}

void add_scaled_private_constant(float *dst, __constant float *src, float scale) {
    for (int j = 0; j < 4; ++j) {
        dst[j] += scale * src[j];
    }
}

void add_scaled_local_private(__local float *dst, const float *src, float scale) {
    for (int j = 0; j < 4; ++j) {
        dst[j] += scale * src[j];
    }
}

void add_scaled_global_local(__global float *dst, __local const float *src, float scale) {
    for (int j = 0; j < 4; ++j) {
        dst[j] += scale * src[j];
    }
}

void add_scaled_global_global(__global float *dst, __global const float *src, float scale) {
    for (int j = 0; j < 4; ++j) {
        dst[j] += scale * src[j];
    }
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    __local float tile_storage[256];
    __local float *tile = KP_OPAQUE(tile_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __local float *row = tile + 4 * (uint)get_local_id(0);
    float regs[4] = {0};
    for (int j = 0; j < 4; ++j) {
        row[j] = ii[i];
    }
    add_scaled_private_global(regs, fi + 4 * i, 2.0f);
    add_scaled_private_constant(regs, kRamp, fi[i]);
    add_scaled_local_private(row, regs, 0.5f);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    add_scaled_global_local(fo + 4 * i, tile + 4 * (63 - (uint)get_local_id(0)), 1.0f);
    add_scaled_global_global(fo + 4 * i, fi + 512 + i, -3.0f);
}
