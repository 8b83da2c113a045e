// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Packed structs, wide vectors and offsets.

// launch: grid=2,1,1 block=64,1,1 shared=0

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct __attribute__((aligned(16))) {
    double x;
    double y;
    double z;
    double w;
} kp_double4;

typedef struct __attribute__((packed)) {
    char tag __attribute__((aligned(1)));
    int value __attribute__((aligned(2)));
    short rest __attribute__((aligned(2)));
} Tight;

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} Bytes;

typedef struct {
    uchar flag;
    kp_double4 quad_;
    uchar flags[3];
} Wide;

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    __global int *out = io + 4 * i;
    __global const Tight *tight = &((__global const Tight *)ii)[i];
    out[0] = tight->value + tight->rest + ((__global const Bytes *)ii)[i].value;
    Wide wide = {ii[i] > 0, {1, 2, fi[i], 4}, {0}};
    bool *second = (bool *)&wide.flags[1];
    *second = (ii[i] & 4) != 0;
    out[1] = sizeof(Tight) + 100 * sizeof(Bytes) + 10000 * sizeof(Wide) + 1000000 * 48ul;
    out[2] = wide.flag + 2 * wide.flags[1];
    fo[i] = wide.quad_.z;
}
