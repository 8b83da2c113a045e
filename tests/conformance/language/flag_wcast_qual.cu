// A kernel with __restrict__ parameters, under a warning flag of the host compiler.
// flags: -Xcompiler -Wcast-qual
#include <cstdio>
__global__ void twice(const int *__restrict__ in, int *__restrict__ out) {
    out[threadIdx.x] = 2 * in[threadIdx.x];
}
int main() {
    int h[2] = {3, 4}, *a, *b;
    cudaMalloc(&a, 8);
    cudaMalloc(&b, 8);
    cudaMemcpy(a, h, 8, cudaMemcpyHostToDevice);
    twice<<<1, 2>>>(a, b);
    cudaMemcpy(h, b, 8, cudaMemcpyDeviceToHost);
    printf("%d %d\n", h[0], h[1]);
}
