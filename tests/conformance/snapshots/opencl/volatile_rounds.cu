// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// A volatile variable holds a rounded product, which no later sum is fused with.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float a = 1.0f + __fmul_rn((float)(ii[g] | 1), 0x1p-12f);
    volatile float square = __fmul_rn(a, a);
    io[g] = __float_as_int(square - 1.0f);
}

}  // namespace opencl
