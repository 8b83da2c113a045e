// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// Variables, members and parameters named like OpenCL's qualifiers, beside their underscored forms.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    int local_;
    int global_;
} Range;

int apply(__global const int *kernel_, int constant_, int read_only_) {
    return kernel_[0] * constant_ + kernel_[1] - read_only_;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int local__storage[64];
    __local int *local_ = KP_OPAQUE(local__storage);
    int global_ = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int global_2 = global_ + 128;
    int private_ = ii[global_2];
    int local_2 = 3;
    float half_ = fi[global_] * 0.5f;
    local_[(uint)get_local_id(0)] = ii[global_];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    Range generic_ = {local_[63 - (uint)get_local_id(0)], global_};
    int restrict_ = apply(ii + generic_.global_, local_2, private_);
    int pipe_ = restrict_ + generic_.local_;
    int write_only_ = pipe_ * 2;
    io[global_] = write_only_;
    fo[global_] = half_ + global_2;
}
