// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Conditional compilation selects the device branch on __CUDA_ARCH__ and __CUDACC__.

// launch: grid=2,1,1 block=64,1,1 shared=0

#ifndef BIAS
#define BIAS 17
#endif

static int scaled(int v) {
    return v * 3 + BIAS;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    io[i] = scaled(ii[i]);
    fo[i] = fi[i] + 8.0f;
}
