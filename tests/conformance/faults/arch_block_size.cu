// flags: -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
// A tile size chosen by __CUDA_ARCH__ in the kernel and by the device's capability on the host.
#include <cstdio>
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TILE 256
#else
#define TILE 128
#endif
__global__ void mark(int *v, int n) {
    int i = blockIdx.x * TILE + threadIdx.x;
    if (i < n) v[i] = 1;
}
int main() {
    cudaDeviceProp p;
    int *v, h[1024], sum = 0;
    cudaGetDeviceProperties(&p, 0);
    int tile = p.major >= 9 ? 256 : 128;
    cudaMalloc(&v, sizeof h);
    cudaMemset(v, 0, sizeof h);
    mark<<<1024 / tile, tile>>>(v, 1024);
    cudaMemcpy(h, v, sizeof h, cudaMemcpyDeviceToHost);
    for (int x : h) sum += x;
    printf("written %d of 1024\n", sum);
}
