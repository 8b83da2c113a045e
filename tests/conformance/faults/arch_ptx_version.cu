// flags: -arch=sm_75
// The host asks which architecture a kernel was built for, as CUB does.
#include <cstdio>
__global__ void look(int *out) {
#ifdef __CUDA_ARCH__
    *out = __CUDA_ARCH__;
#endif
}
int main() {
    int *out, h;
    cudaFuncAttributes f;
    cudaMalloc(&out, 4);
    look<<<1, 1>>>(out);
    cudaMemcpy(&h, out, 4, cudaMemcpyDeviceToHost);
    cudaFuncGetAttributes(&f, look);
    printf("%d %d\n", h, f.ptxVersion);
}
