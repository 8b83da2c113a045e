// With empty KPORT_CACHE and POCL_CACHE_DIR, `ktune app` on PoCL must tune `hot`: compiling `setup` is not kernel time.
#include <cstdio>
__global__ void setup(float *t) {
    float x = threadIdx.x + 1;
    t[threadIdx.x] = sinf(x) + logf(x) + tanhf(x) + powf(x, .3f) + erff(x) + atan2f(x, 2) + cbrtf(x);
}
__global__ void hot(float *o, const int *a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    o[i] = 0;
    for (int k = 0; k < 256; k++) o[i] += a[k * n + i] & 1;
}
int main() {
    const int n = 2048;
    float *o, *t, h;
    int *a;
    cudaMalloc(&o, n * 4);
    cudaMalloc(&t, 128);
    cudaMalloc(&a, n * 1024);
    cudaMemset(a, 1, n * 1024);
    cudaMemset(t, 0, 128);
    setup<<<1, 32>>>(t);
    for (int r = 0; r < 2; r++) cudaMemset(o, 0, n * 4), hot<<<n / 128, 128>>>(o, a, n);
    cudaMemcpy(&h, o, 4, cudaMemcpyDeviceToHost);
    printf("%g\n", h);
}
