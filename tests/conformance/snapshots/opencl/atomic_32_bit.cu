// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

// Global and local atomics, with inc and dec that wrap only at 32 bits and a cmpxchg loop.
// launch: grid=4,1,1 block=64,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int counts[8];
    int g = kp_global_x();
    int l = (int)threadIdx.x;
    int n = ii[g];
    volatile unsigned *words = (volatile unsigned *)io;
    if (l < 8) {
        counts[l] = 0;
    }
    __syncthreads();
    atomicAdd(&counts[n & 7], (int)1);
    atomicSub((unsigned *)&words[n & 3], (unsigned)1);
    atomicAdd(io + 4, n);
    atomicSub(io + 5, n * g);
    atomicMin(io + 6, n);
    atomicMax((unsigned *)(words + 7), (unsigned)n);
    atomicOr(io + 8, 1 << (n & 22));
    atomicXor(io + 9, n);
    int expected = 0;
    int found;
    while ((found = atomicCAS(io + 10, expected, expected + (n & 63))) != expected) {
        expected = found;
    }
    int *own = io + 256 + g;
    atomicExch(own, n);
    int first = atomicAdd(own, (int)1);
    io[512 + g] = 3 * first + atomicAnd(own, 0x5f5);
    atomicExch(fo + g, fi[g]);
    fo[256 + g] = atomicExch(fo + g, 1.5f);
    __syncthreads();
    if (l < 8) {
        io[32 + 8 * (kp_ulong)blockIdx.x + l] = counts[l];
    }
}

}  // namespace opencl
