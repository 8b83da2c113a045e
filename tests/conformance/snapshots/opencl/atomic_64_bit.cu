// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// The atom_ functions on long and ulong, and their older 32-bit spelling.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    long long n = ii[g] * 5000000011LL;
    long long *wide = (long long *)io;
    (long long)atomicAdd((kp_ulong *)wide, (kp_ulong)n);
    (long long)atomicAdd((kp_ulong *)(wide + 1), 0 - (kp_ulong)(n / 3));
    (long long)atomicAdd((kp_ulong *)(wide + 2 + (ii[g] & 1)), ~0ULL);
    atomicMin(wide + 4, n);
    atomicMax((kp_ulong *)wide + 5, (kp_ulong)n);
    (long long)atomicXor((kp_ulong *)(wide + 6), (kp_ulong)n);
    atomicAdd(io + 14, ii[g]);
    atomicAdd(io + 15, (int)1);
    long long *own = wide + 16 + 2 * g;
    kp_as<long long>(atomicExch((kp_ulong *)own, kp_as<kp_ulong>(n | 0xffffffffLL)));
    long long before = (long long)atomicAdd((kp_ulong *)own, 1ULL);
    own[1] = (long long)atomicCAS((kp_ulong *)own, (kp_ulong)(before + (g & 1)), (kp_ulong)-n);
}

}  // namespace opencl
