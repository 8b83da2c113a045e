// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

__device__ inline kp_ulong kp_get_local_linear_id() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline unsigned kp_group_size() { return blockDim.x * blockDim.y * blockDim.z; }

// The group shares the copy, and meets in kp_wait_group_events.
template <class Num> __device__ int kp_async_copy(Num *to, const volatile void *from, kp_ulong count, int event) {
    for (kp_ulong i = kp_get_local_linear_id(); i < count; i += kp_group_size()) to[i] = ((const Num *)from)[i];
    return event;
}

__device__ inline void kp_wait_group_events(int, const volatile void *) { __syncthreads(); }

__device__ inline void kp_prefetch(const volatile void *, kp_ulong) {}

__device__ constexpr float4 kp_wzyx(float4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }

// async_work_group_copy to and from local memory, with counts unlike the group size.
// launch: grid=2,1,1 block=8,4,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int numbers[75];
    __shared__ float4 vectors[20];
    int group = (int)blockIdx.x;
    int l = (kp_ulong)threadIdx.y * 8 + (kp_ulong)threadIdx.x;
    int events[2];
    kp_prefetch(ii, 64ULL);
    events[0] = kp_async_copy<int>(numbers, ii + 100 * group + 1, 75ULL, 0);
    events[1] = kp_async_copy<float4>(vectors, (const float4 *)fi + 20 * group, 20ULL, 0);
    kp_wait_group_events(2, events);
    numbers[74 - l] += numbers[l] * 3;
    if (l < 20) {
        vectors[19 - l] = kp_wzyx(vectors[19 - l]) * (float)l;
    }
    __syncthreads();
    int done = kp_async_copy<int>(io + 80 * group, numbers, 75ULL, 0);
    done = kp_async_copy<float4>((float4 *)fo + 20 * group, vectors, 20ULL, done);
    kp_wait_group_events(1, &done);
}

}  // namespace opencl
