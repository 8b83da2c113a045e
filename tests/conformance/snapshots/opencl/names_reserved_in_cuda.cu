// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

// Identifiers that are keywords in C++ or built-in names in CUDA.
// launch: grid=2,1,1 block=32,1,1 shared=0
struct dim3_ {
    int class_;
    int this_;
    float operator_;
};

__device__ inline int template_(int new__, int delete_) {
    return new__ * 3 - delete_;
}

__device__ inline int make_int2(int namespace_) {
    return namespace_ + 11;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int threadIdx_ = kp_global_x();
    int blockDim_ = ii[threadIdx_];
    int warpSize_ = blockDim_ % 7;
    int blockIdx_ = (kp_ulong)blockIdx.x + 5;
    dim3_ gridDim_ = {blockDim_, warpSize_, fi[threadIdx_]};
    int new_ = 2;
    int new__ = template_(gridDim_.class_, gridDim_.this_);
    int and_ = new__ & 15;
    int virtual_ = make_int2(and_);
    io[4 * threadIdx_] = new__ * new_;
    io[4 * threadIdx_ + 1] = virtual_ * blockIdx_;
    io[4 * threadIdx_ + 2] = (kp_ulong)blockDim.x * warpSize_ + (kp_ulong)threadIdx.x + (kp_ulong)gridDim.x;
    fo[threadIdx_] = gridDim_.operator_ * 2;
}

}  // namespace opencl
