// One thread passes a guard and then uses its index, which Intel's CPU compiler gets wrong if it sees the guard.
#include <cstdio>
#include <initializer_list>

#define KEEP(out) { unsigned kept[3]; kept[out[51]] = out[threadIdx.x + 20] + threadIdx.x + 3; out[0] = kept[out[50]]; }

__device__ unsigned lane() { return threadIdx.x; }
__device__ void unless(int thread, unsigned *out) { if (thread != 2) return; KEEP(out) }

__global__ void equal(unsigned *out) { if (threadIdx.x == 3) KEEP(out) }
__global__ void last(unsigned *out) { unsigned t = threadIdx.x; if (t != blockDim.x - 1) return; KEEP(out) }
__global__ void first(unsigned *out) { if (!threadIdx.x) KEEP(out) }
__global__ void below(unsigned *out) { if (blockIdx.x == 0 && lane() < 1) KEEP(out) }
__global__ void inner(unsigned *out) { unless(threadIdx.x, out); }
__global__ void global(unsigned *out) { if (blockIdx.x * blockDim.x + threadIdx.x == 5) KEEP(out) }

int main() {
    unsigned *out, host;
    cudaMalloc(&out, 256);
    for (auto kernel : {equal, last, first, below, inner, global}) {
        cudaMemset(out, 0, 256);
        kernel<<<1, 8>>>(out);
        cudaMemcpy(&host, out, 4, cudaMemcpyDeviceToHost);
        printf("%u\n", host);
    }
}
