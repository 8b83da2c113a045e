// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

__device__ inline kp_ulong kp_get_local_id(unsigned axis) {
    return axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : axis == 2 ? threadIdx.z : 0;
}

__device__ inline kp_ulong kp_get_local_size(unsigned axis) {
    return axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : axis == 2 ? blockDim.z : 1;
}

__device__ inline kp_ulong kp_get_group_id(unsigned axis) {
    return axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : axis == 2 ? blockIdx.z : 0;
}

__device__ inline kp_ulong kp_get_num_groups(unsigned axis) {
    return axis == 0 ? gridDim.x : axis == 1 ? gridDim.y : axis == 2 ? gridDim.z : 1;
}

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

#ifndef KP_OFFSET_Y
#define KP_OFFSET_Y 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_y() { return (kp_ulong)blockIdx.y * blockDim.y + threadIdx.y + KP_OFFSET_Y; }

#ifndef KP_OFFSET_Z
#define KP_OFFSET_Z 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_z() { return (kp_ulong)blockIdx.z * blockDim.z + threadIdx.z + KP_OFFSET_Z; }

__device__ inline kp_ulong kp_get_global_id(unsigned axis) {
    return axis == 0 ? kp_global_x() : axis == 1 ? kp_global_y() : axis == 2 ? kp_global_z() : 0;
}

__device__ inline kp_ulong kp_get_global_size(unsigned axis) { return kp_get_num_groups(axis) * kp_get_local_size(axis); }

// Every CUDA launch has three axes, so trailing ones of size 1 do not count, unless -DKP_WORK_DIM says so.
__device__ inline unsigned kp_get_work_dim() {
#ifdef KP_WORK_DIM
    return KP_WORK_DIM;
#else
    return kp_get_global_size(2) > 1 ? 3 : kp_get_global_size(1) > 1 ? 2 : 1;
#endif
}

// Beyond the last dimension, ids are 0 and sizes are 1.
// launch: grid=2,2,2 block=2,2,2 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x() + 4 * kp_global_y() + 16 * kp_global_z();
    unsigned d = 3 + (ii[g] & 3);
    int *out = io + 8 * g;
    out[0] = ii[g] + kp_get_global_id(d);
    out[1] = ii[g] + kp_get_local_id(d);
    out[2] = ii[g] + kp_get_group_id(d);
    out[3] = ii[g] * (int)kp_get_global_size(d);
    out[4] = ii[g] * (int)kp_get_local_size(d);
    out[5] = ii[g] * (int)kp_get_num_groups(d);
    out[6] = 10 * kp_get_local_size(3u) + kp_get_global_id(3u);
    out[7] = kp_get_work_dim();
}

}  // namespace opencl
