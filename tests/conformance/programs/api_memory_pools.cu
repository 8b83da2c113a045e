// A pool gives a stream back what it has just freed, counts its bytes, and keeps what its threshold allows.
#include <cstdint>
#include <cstdio>

__global__ void scale(int *values, int by) { values[threadIdx.x] = threadIdx.x * by; }

static uint64_t count(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    uint64_t bytes = 7;
    return cudaMemPoolGetAttribute(pool, attribute, &bytes), bytes;
}

int main() {
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned, properties.location = {cudaMemLocationTypeDevice, 0};
    cudaMemPool_t pool, usual, current;
    cudaStream_t stream;
    cudaMemPoolCreate(&pool, &properties), cudaDeviceGetDefaultMemPool(&usual, 0), cudaStreamCreate(&stream);
    uint64_t all = UINT64_MAX;
    cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);

    int *first, *second, last = 0;
    cudaMallocFromPoolAsync(&first, 1 << 20, pool, stream), cudaFreeAsync(first, stream);
    cudaDeviceSetMemPool(0, pool), cudaMallocAsync(&second, 1 << 20, stream);
    printf("reused %d, used %d\n", first == second, int(count(pool, cudaMemPoolAttrUsedMemCurrent)));

    cudaLaunchConfig_t configuration = {};
    configuration.gridDim = 1, configuration.blockDim = 32, configuration.stream = stream;
    cudaLaunchKernelEx(&configuration, scale, second, 3.5);
    cudaMemcpyAsync(&last, second + 31, sizeof last, cudaMemcpyDeviceToHost, stream);
    cudaFreeAsync(second, stream), cudaStreamSynchronize(stream);
    printf("last %d, used %d, kept %d\n", last, int(count(pool, cudaMemPoolAttrUsedMemCurrent)),
           count(pool, cudaMemPoolAttrReservedMemCurrent) > 0);
    cudaMemPoolTrimTo(pool, 0);
    printf("kept %d, most %d\n", count(pool, cudaMemPoolAttrReservedMemCurrent) > 0,
           int(count(pool, cudaMemPoolAttrUsedMemHigh)));
    cudaMemPoolDestroy(pool), cudaDeviceGetMemPool(&current, 0);
    printf("the default is back: %d, and stays: %s\n", current == usual,
           cudaGetErrorName(cudaMemPoolDestroy(usual)));
}
