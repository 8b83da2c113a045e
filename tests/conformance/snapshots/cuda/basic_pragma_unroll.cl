// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// The bare, counted, constant-expression and _Pragma forms of loop unrolling.
// launch: grid=2,1,1 block=64,1,1 shared=0
enum { kTaps = 8 };

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float window[kTaps];
#pragma unroll
    for (int t = 0; t < kTaps; ++t) {
        window[t] = fi[i + t];
    }
    float sum = 0.0f;
#pragma unroll (kTaps / 2)
    for (int t = 0; t < kTaps; ++t) {
        sum += window[t] * (t + 1);
    }
    int total = 0;
#pragma unroll 4
    for (int t = 0; t < (ii[i] & 15); ++t) {
        total += ii[i + t];
    }
#pragma unroll 1
    for (int t = 1; t < 4; ++t) {
        total = total * 3 + t;
    }
#pragma unroll
    for (int t = 0; t < 2; ++t) {
        total -= ii[512 + i + t];
    }
    io[i] = total;
    fo[i] = sum;
}
