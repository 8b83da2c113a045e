// The runtime's C++ interface.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "library_types.h"

#ifdef __cplusplus
extern "C++" {

#include "kport/graph_overloads.h"
#include "kport/textures.h"

template <class T> cudaError_t cudaMalloc(T **pointer, size_t bytes) { return cudaMalloc((void **)(void *)pointer, bytes); }
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream) { return cudaMallocAsync((void **)(void *)pointer, bytes, stream); }
template <class T> cudaError_t cudaMallocFromPoolAsync(T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) { return cudaMallocFromPoolAsync((void **)(void *)pointer, bytes, pool, stream); }
template <class T> cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) { return cudaMallocFromPoolAsync(pointer, bytes, pool, stream); }
template <class T> cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height) { return cudaMallocPitch((void **)(void *)pointer, pitch, width, height); }
template <class T> cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal) { return cudaMallocManaged((void **)(void *)pointer, bytes, flags); }
template <class T> cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = 0) { return cudaHostAlloc((void **)(void *)pointer, bytes, flags); }
template <class T> cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags) { return cudaHostAlloc((void **)(void *)pointer, bytes, flags); }
template <class T> cudaError_t cudaHostGetDevicePointer(T **pointer, void *host, unsigned flags) { return cudaHostGetDevicePointer((void **)(void *)pointer, host, flags); }
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

// Before CUDA 13 these took a device's number.
inline cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t bytes, int device, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(pointer, bytes, cudaMemLocation{device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device}, 0, stream);
}
inline cudaError_t cudaMemAdvise(const void *pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(pointer, bytes, advice, cudaMemLocation{device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device});
}

#define __KPORT_ADDRESS(symbol) ((const void *)__builtin_addressof(symbol))
template <class T> cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return cudaMemcpyToSymbol(__KPORT_ADDRESS(symbol), from, bytes, offset, kind);
}
template <class T> cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return cudaMemcpyFromSymbol(to, __KPORT_ADDRESS(symbol), bytes, offset, kind);
}
template <class T> cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return cudaMemcpyToSymbolAsync(__KPORT_ADDRESS(symbol), from, bytes, offset, kind, stream);
}
template <class T> cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return cudaMemcpyFromSymbolAsync(to, __KPORT_ADDRESS(symbol), bytes, offset, kind, stream);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) { return cudaGetSymbolAddress(address, __KPORT_ADDRESS(symbol)); }
template <class T> cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol) { return cudaGetSymbolSize(bytes, __KPORT_ADDRESS(symbol)); }
#undef __KPORT_ADDRESS

template <class T> cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class T> cudaError_t cudaLaunchCooperativeKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class... Parameters, class... Arguments> cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *configuration, void (*kernel)(Parameters...), Arguments &&...arguments) {
    return [&](Parameters... values) {
        void *addresses[] = {(void *)__builtin_addressof(values)..., 0};
        return cudaLaunchKernelExC(configuration, (const void *)kernel, addresses);
    }(static_cast<Arguments &&>(arguments)...);
}
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) { return cudaFuncGetAttributes(attributes, (const void *)kernel); }
template <class T> cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value) { return cudaFuncSetAttribute((const void *)kernel, attribute, value); }
template <class T> cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache cache) { return cudaFuncSetCacheConfig((const void *)kernel, cache); }
template <class T> cudaError_t cudaFuncSetSharedMemConfig(T *kernel, cudaSharedMemConfig banks) { return cudaFuncSetSharedMemConfig((const void *)kernel, banks); }

template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, T kernel, int threads, size_t shared, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}
template <class T> cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, T *kernel, int blocks, int threads) {
    return cudaOccupancyAvailableDynamicSMemPerBlock(shared, (const void *)kernel, blocks, threads);
}

// The largest block among those that keep the most threads resident.
template <class T, class SharedOf>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int *grid, int *block, T kernel, SharedOf shared_of, int limit = 0) {
    cudaFuncAttributes attributes;
    int device = 0, units = 0;
    cudaError_t status = grid && block ? cudaFuncGetAttributes(&attributes, (const void *)kernel) : cudaErrorInvalidValue;
    if (status || (status = cudaGetDevice(&device)) || (status = cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device))) return status;
    *grid = *block = 0;
    for (int threads = limit > 0 && limit < attributes.maxThreadsPerBlock ? limit : attributes.maxThreadsPerBlock; threads > 0; threads = (threads - 1) / 32 * 32) {
        int blocks = 0;
        if ((status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void *)kernel, threads, shared_of(threads)))) return status;
        if (blocks * units * threads > *grid * *block) *grid = blocks * units, *block = threads;
    }
    return cudaSuccess;
}
template <class T> cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t shared = 0, int limit = 0) {
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid, block, kernel, [shared](int) { return shared; }, limit);
}
template <class T> cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, T kernel, size_t shared = 0, int limit = 0, unsigned = 0) {
    return cudaOccupancyMaxPotentialBlockSize(grid, block, kernel, shared, limit);
}

}

#ifdef __CUDACC__
#include "kport/lambdas.h"
#include "kport/math.h"
#include "kport/stubs.h"
#endif
#endif

#endif
