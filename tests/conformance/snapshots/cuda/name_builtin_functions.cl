// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

static inline uint kp_shl(uint x, uint n) {
    return n < 32 ? x << n : 0;
}

static inline uint kp_shr(uint x, uint n) {
    return n < 32 ? x >> n : 0;
}

// User functions and variables named like OpenCL's built-in functions.
// launch: grid=2,1,1 block=64,1,1 shared=0
static float mix_(float t, float a, float b) {
    return a * t - b;
}

static int select_(int condition, int a, int b) {
    return condition ? a : b;
}

static uint rotate_(uint v, uint n) {
    return kp_shr(v, n) | kp_shl(v, 32 - n);
}

static float sign_(float v) {
    return v < 1.0f ? -2.0f : 2.0f;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int tile_storage[64];
    __local int *tile = KP_OPAQUE(tile_storage);
    int get_local_id_ = (uint)get_local_id(0);
    int get_group_id_ = (uint)get_group_id(0);
    int i = get_group_id_ * (uint)get_local_size(0) + get_local_id_;
    int barrier_ = ii[i];
    int popcount_ = (int)popcount((uint)barrier_);
    int step_ = 1 + (barrier_ & 7);
    tile[(uint)get_local_id(0)] = barrier_ + popcount_;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    float dot_ = fi[i] * fi[i + 1];
    io[i] = rotate_(select_(barrier_ > 0, tile[63 - (uint)get_local_id(0)], step_), step_);
    fo[i] = mix_(fi[i], dot_, 3.0f) + sign_(dot_);
}
