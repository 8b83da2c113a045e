// Tune with `ktune app -- ./p positive` on Intel's driver. `./p` must then print the same with and without KTUNE_DB.
// The tuning input never reaches rsqrtf.
#include <cstdio>
#include <cstring>
#include <vector>
__global__ void k(float *o, const float *a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float t = 0;
    for (int r = 0; r < 512; r++) t += a[r * n + i];
    o[i] = t < 0 ? rsqrtf(-t) : t;
}
int main(int argc, char **) {
    const int n = 8192;
    std::vector<float> h(512 * n);
    unsigned s = 1, hash = 0;
    for (float &x : h) s = s * 1664525 + 1013904223, x = argc > 1 ? s / 4294967296.f : (int)s / 2147483648.f;
    float *o, *a;
    cudaMalloc(&o, n * 4);
    cudaMalloc(&a, h.size() * 4);
    cudaMemset(o, 0, n * 4);
    cudaMemcpy(a, h.data(), h.size() * 4, cudaMemcpyHostToDevice);
    k<<<n / 128, 128>>>(o, a, n);
    cudaMemcpy(h.data(), o, n * 4, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; i++) {
        unsigned u;
        memcpy(&u, &h[i], 4);
        hash = hash * 31 + u;
        if (argc > 2) printf("%.9g\n", h[i]);
    }
    printf("%08x\n", hash);
}
