// A kernel template that launches itself, from a device function, with a struct, streams and shared memory.
// flags: -rdc=true
#include <cstdio>

struct Range {
    int *values;
    short first, count;
};

template <class T> __global__ void split(Range range, T depth);
template <class T> __device__ void spawn(Range range, T depth) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    split<<<1, range.count> 8 ? 8 : range.count, range.count * sizeof(int)>> 0, stream >>> (range, depth);
    cudaStreamDestroy(stream);
}

__global__ void total(Range range) {
    int sum = 0;
    for (int i = 0; i < range.count; i++) sum += range.values[i] * (i + 1);
    printf("total %d\n", sum);
}

template <class T> __global__ void split(Range range, T depth) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < range.count; i += blockDim.x) staged[i] = range.values[range.first + i];
    __syncthreads();
    for (int i = threadIdx.x; i < range.count; i += blockDim.x)
        range.values[range.first + i] = staged[range.count - 1 - i] + depth * i;
    __syncthreads();
    short half = range.count / 2;
    if (depth == 1 && threadIdx.x == 0) total<<<1, 1, 0, cudaStreamTailLaunch>>>(range);
    if (half > 1 && threadIdx.x < 2)
        spawn<T>({range.values, short(range.first + threadIdx.x * half), half}, depth + 1);
}

int main() {
    int *values;
    cudaMalloc(&values, 32 * sizeof(int));
    cudaMemset(values, 0, 32 * sizeof(int));
    split<<<1, 8, 32 * sizeof(int)>>>(Range{values, 0, 32}, 1L);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    return 0;
}
