// A warp relies on lock-step after a loop so long that an optimiser takes what follows for cold code.
// The result is that of true lock-step. nvcc 13.0 misses it, and prints 200000.
#include <cstdio>

__global__ void count(const int *in, int *out) {
    __shared__ int sums[32];
    int t = threadIdx.x, own = 0;
    for (int i = 0; i < 200000; i++) own += in[(i + t) & 255] & 1;
    sums[t] = own;
    for (int distance = 16; distance; distance >>= 1)
        if (t < distance) sums[t] += sums[t + distance];
    if (!t) out[0] = sums[0];
}

int main() {
    int *in, *out, total;
    cudaMalloc(&in, 1024);
    cudaMalloc(&out, 4);
    cudaMemset(in, 1, 1024);
    count<<<1, 32>>>(in, out);
    cudaMemcpy(&total, out, 4, cudaMemcpyDeviceToHost);
    printf("%d\n", total);
}
