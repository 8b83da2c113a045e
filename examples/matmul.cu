// A plain CUDA program, with nothing prepared for porting or tuning.
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void matmul(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n || column >= n) return;
    c[row * n + column] = 0;
    for (int k = 0; k < n; ++k) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

int main() {
    const int n = 512;
    const size_t bytes = sizeof(float) * n * n;
    std::vector<float> host(n * n);
    for (int i = 0; i < n * n; ++i) host[i] = i % 7;

    float *a, *b, *c;
    for (float **matrix : {&a, &b, &c}) {
        cudaMalloc(matrix, bytes);
        cudaMemcpy(*matrix, host.data(), bytes, cudaMemcpyHostToDevice);
    }

    // The first launch also loads the kernel, so the second is the one shown.
    std::chrono::duration<double, std::milli> time;
    for (int launch = 0; launch < 2; ++launch) {
        auto start = std::chrono::steady_clock::now();
        matmul<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(a, b, c, n);
        cudaDeviceSynchronize();
        time = std::chrono::steady_clock::now() - start;
    }

    if (cudaError_t error = cudaMemcpy(host.data(), c, bytes, cudaMemcpyDeviceToHost)) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    double sum = 0;
    for (float value : host) sum += value;
    printf("sum %.0f in %.3f ms\n", sum, time.count());
}
