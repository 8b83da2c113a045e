// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

static inline float kp_rcbrtf(float x) {
    return 1 / cbrt(x);
}

static inline float kp_norm3df(float x, float y, float z) {
    return hypot(hypot(x, y), z);
}

// pow with integer exponents and negative bases, and reciprocal and cube roots.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float x = fi[i];
    float positive = fabs(x) + 0.5f;
    int n = ii[i] % 4;
    __global float *out = fo + 8 * i;
    out[0] = pown((double)-positive, n);
    out[1] = pow(x, 3.0f);
    out[2] = pow(positive, fi[i + 1]);
    out[3] = rsqrt(positive);
    out[4] = (float)rsqrt((double)positive + 1.0);
    out[5] = cbrt(x) * 2.0f + kp_rcbrtf(positive);
    out[6] = hypot(x, fi[i + 2]) + kp_norm3df(x, 1.0f, positive);
    out[7] = exp10(x * 0.25f) + log2(positive);
}
