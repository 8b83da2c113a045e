// Calls that change only speed under CUDA, and that OpenCL has nothing for. Their arguments are checked.
#include "runtime.h"

static cudaError_t hint_for_device() { return api([] { selected_device(); }); }
static cudaError_t hint_for_kernel(const void *address) { return api([&] { kernel_at(address); }); }
static cudaError_t hint_for_stream(cudaStream_t stream) { return api([&] { stream_of(stream); }); }

static cudaError_t hint_for_memory(const void *pointer, cudaMemLocation place) {
    return api([&] {
        Allocation *allocation = allocation_at(pointer);
        require(allocation ? allocation->type == cudaMemoryTypeManaged : selected_device().sharing == Sharing::system);
        if (place.type == cudaMemLocationTypeDevice) device_number(place.id);
    });
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, cudaFuncCache) { return hint_for_kernel(kernel); }
cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, cudaSharedMemConfig) { return hint_for_kernel(kernel); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return hint_for_device(); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache) { return hint_for_device(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return hint_for_device(); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache *cache) { return api([&] { result(cache) = cudaFuncCachePreferNone; }); }
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig *banks) { return api([&] { result(banks) = cudaSharedMemBankSizeFourByte; }); }
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t, cudaMemLocation place, unsigned, cudaStream_t) { return hint_for_memory(pointer, place); }
cudaError_t cudaMemAdvise(const void *pointer, size_t, cudaMemoryAdvise, cudaMemLocation place) { return hint_for_memory(pointer, place); }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void *pointer, size_t, unsigned) { return hint_for_memory(pointer, {}); }
cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID, const cudaStreamAttrValue *) { return hint_for_stream(stream); }
cudaError_t cudaCtxResetPersistingL2Cache() { return hint_for_device(); }
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int ordinal) { return api([&] { result(pool) = cudaMemPool_t(&device_number(ordinal)); }); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void *value) { return api([&] { require(pool && value); }); }
cudaError_t cudaProfilerStart() { return hint_for_device(); }
cudaError_t cudaProfilerStop() { return hint_for_device(); }
