// CUB device-wide reductions, scans, selection and radix sort, each sized by a first call.
#include <cstdio>
#include <cub/cub.cuh>

struct IsOdd {
    __host__ __device__ bool operator()(int v) const { return v & 1; }
};
struct Xor {
    __host__ __device__ int operator()(int a, int b) const { return a ^ b; }
};

template <class Call> void withStorage(Call call) {
    void *storage = nullptr;
    size_t bytes = 0;
    call(storage, bytes);
    cudaMalloc(&storage, bytes);
    if (call(storage, bytes) != cudaSuccess) printf("call failed\n");
    cudaDeviceSynchronize();
    cudaFree(storage);
}

unsigned digest(const int *values, int n) {
    unsigned hash = 0;
    for (int i = 0; i < n; i++) hash = hash * 31 + values[i];
    return hash;
}

int main() {
    const int n = 1013;
    int *in, *out, *index, *moved, *result;
    char *flags;
    for (int **p : {&in, &out, &index, &moved, &result}) cudaMallocManaged(p, n * sizeof(int));
    cudaMallocManaged(&flags, n);
    for (int i = 0; i < n; i++) in[i] = i * 197 % 331 - 120, index[i] = i, flags[i] = i % 7 == 2;

    withStorage([&](void *t, size_t &b) { return cub::DeviceReduce::Sum(t, b, in, result, n); });
    withStorage([&](void *t, size_t &b) { return cub::DeviceReduce::Min(t, b, in, result + 1, n); });
    withStorage(
        [&](void *t, size_t &b) { return cub::DeviceReduce::Reduce(t, b, in, result + 2, n, Xor(), 64); });
    printf("sum %d min %d xor %d\n", result[0], result[1], result[2]);
    withStorage([&](void *t, size_t &b) { return cub::DeviceScan::ExclusiveSum(t, b, in, out, n); });
    printf("exclusive %u\n", digest(out, n));
    withStorage([&](void *t, size_t &b) { return cub::DeviceScan::InclusiveScan(t, b, in, out, Xor(), n); });
    printf("inclusive %u\n", digest(out, n));
    withStorage(
        [&](void *t, size_t &b) { return cub::DeviceSelect::Flagged(t, b, in, flags, out, result, n); });
    printf("flagged %d hash %u\n", *result, digest(out, *result));
    withStorage([&](void *t, size_t &b) { return cub::DeviceSelect::If(t, b, in, out, result, n, IsOdd()); });
    printf("odd %d hash %u\n", *result, digest(out, *result));
    withStorage(
        [&](void *t, size_t &b) { return cub::DeviceRadixSort::SortPairs(t, b, in, out, index, moved, n); });
    printf("sorted keys %u values %u\n", digest(out, n), digest(moved, n));
    return 0;
}
