// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

__device__ inline void scale_body(const int *in, int *out, int factor) {
    kp_ulong g = kp_global_x();
    out[g] = in[g] * factor + (kp_ulong)blockIdx.x;
}

extern "C" __global__ void scale(const int *in, int *out, int factor) {
    scale_body(in, out, factor);
}

__device__ inline void reverse_body(int *data, int *scratch) {
    scratch[threadIdx.x] = data[kp_global_x()];
    __syncthreads();
    data[kp_global_x()] = scratch[31 - (kp_ulong)threadIdx.x];
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int scratch[32];
    scale_body(ii, io, 3);
    reverse_body(io, scratch);
    if (ii[kp_global_x()] > 0) {
        scale_body(io, io + 64, -2);
    }
}

extern "C" __global__ void reverse(int *data) {
    extern __shared__ __align__(128) unsigned char kp_shared[];
    int *scratch = (int *)kp_shared;
    reverse_body(data, scratch);
}

}  // namespace opencl
