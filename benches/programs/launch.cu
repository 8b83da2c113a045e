// The time of one launch through the runtime, in microseconds. launch_bare.cpp does the same with OpenCL alone.
#include <chrono>
#include <cstdio>

__global__ void step(float *data, const float *more, int count) {
    data[threadIdx.x] += more[threadIdx.x] + count;
}

int main() {
    float *data, *more;
    cudaMalloc(&data, 1 << 20), cudaMalloc(&more, 1 << 20);
    cudaMemset(data, 0, 1 << 20), cudaMemset(more, 0, 1 << 20);
    for (int round = 0; round < 12; round++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < 1000; i++)
            step<<<1, 32>>>(data, more, i);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
}
