// Times CUB's device-wide primitives on 32-bit integers. Build it with nvcc and with kport cc, and compare.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <random>
#include <vector>

struct IsOdd {
    __host__ __device__ bool operator()(int v) const { return v & 1; }
};

// Prints the best time of several batches of calls.
template <class Call> void measure(const char *name, int size, Call call) {
    void *storage = nullptr;
    size_t bytes = 0;
    call(storage, bytes);
    cudaMalloc(&storage, bytes);
    const int calls = size < 1000000 ? 50 : 2;
    double best = 1e30;
    for (int batch = 0; batch < 5; batch++) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < calls; i++) call(storage, bytes);
        if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
        best = std::min(
            best,
            std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                calls);
    }
    printf("%-10s %9d items %10.1f us\n", name, size, best);
    cudaFree(storage);
}

int main() {
    for (int size : {50000, 30000000}) {
        std::vector<int> host(size);
        std::generate(host.begin(), host.end(), std::mt19937());
        int *in, *out, *count;
        cudaMalloc(&in, size * sizeof(int)), cudaMalloc(&out, size * sizeof(int)),
            cudaMalloc(&count, sizeof(int));
        cudaMemcpy(in, host.data(), size * sizeof(int), cudaMemcpyDefault);
        measure("reduce", size, [&](void *s, size_t &b) { cub::DeviceReduce::Sum(s, b, in, out, size); });
        measure("scan", size,
                [&](void *s, size_t &b) { cub::DeviceScan::ExclusiveSum(s, b, in, out, size); });
        measure("select", size,
                [&](void *s, size_t &b) { cub::DeviceSelect::If(s, b, in, out, count, size, IsOdd()); });
        measure("radix sort", size,
                [&](void *s, size_t &b) { cub::DeviceRadixSort::SortKeys(s, b, in, out, size); });
        cudaFree(in), cudaFree(out), cudaFree(count);
    }
}
