// guess: local = [192]
#include <algorithm>
__device__ int gid() { return blockIdx.x * 192 + threadIdx.x; }
__global__ void k(float *y, const float *x, int n) {
    const int i = gid();
    if (i < n) y[i] = __ldg(x + std::min(i + 1, n - 1));
}
