// The driver API, on top of the runtime's. Each device has one context, and modules come from NVRTC.
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#include "cuda_runtime_api.h"

#define CUDA_VERSION 13000
#define CUDAAPI
#define __KPORT_DRIVER static inline CUresult

// They have the numbers of the runtime's errors, and likewise the attributes below.
#define __KPORT_RESULTS(X)                                                                                   \
    X(CUDA_SUCCESS, 0)                                                                                       \
    X(CUDA_ERROR_INVALID_VALUE, 1) X(CUDA_ERROR_OUT_OF_MEMORY, 2) X(CUDA_ERROR_NOT_INITIALIZED, 3) X(        \
        CUDA_ERROR_DEINITIALIZED, 4) X(CUDA_ERROR_NO_DEVICE, 100) X(CUDA_ERROR_INVALID_DEVICE,               \
                                                                    101) X(CUDA_ERROR_INVALID_IMAGE, 200)    \
        X(CUDA_ERROR_INVALID_CONTEXT, 201) X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209) X(                           \
            CUDA_ERROR_INVALID_PTX, 218) X(CUDA_ERROR_INVALID_HANDLE, 400) X(CUDA_ERROR_ILLEGAL_STATE, 401)  \
            X(CUDA_ERROR_NOT_FOUND, 500) X(CUDA_ERROR_NOT_READY, 600) X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)     \
                X(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, 701) X(CUDA_ERROR_LAUNCH_TIMEOUT, 702) X(              \
                    CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704) X(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, 705)  \
                    X(CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE, 708) X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)        \
                        X(CUDA_ERROR_ASSERT, 710) X(CUDA_ERROR_TOO_MANY_PEERS,                               \
                                                    711) X(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, 712)   \
                            X(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, 713) X(CUDA_ERROR_HARDWARE_STACK_ERROR, \
                                                                            714)                             \
                                X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715) X(CUDA_ERROR_MISALIGNED_ADDRESS, 716) \
                                    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) X(CUDA_ERROR_INVALID_PC, 718)   \
                                        X(CUDA_ERROR_LAUNCH_FAILED, 719)                                     \
                                            X(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 720)                  \
                                                X(CUDA_ERROR_NOT_SUPPORTED, 801) X(CUDA_ERROR_UNKNOWN, 999)
#define __KPORT_RESULT(name, value) name = value,
typedef enum cudaError_enum { __KPORT_RESULTS(__KPORT_RESULT) } CUresult;
#undef __KPORT_RESULT

typedef enum CUdevice_attribute_enum {
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12,
    CU_DEVICE_ATTRIBUTE_REGISTERS_PER_BLOCK = 12,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT = 14,
    CU_DEVICE_ATTRIBUTE_GPU_OVERLAP = 15,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT = 17,
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
    CU_DEVICE_ATTRIBUTE_COMPUTE_MODE = 20,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH = 21,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH = 22,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT = 23,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH = 24,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT = 25,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH = 26,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH = 27,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT = 28,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS = 29,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_WIDTH = 27,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_HEIGHT = 28,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES = 29,
    CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT = 30,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS = 31,
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED = 32,
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33,
    CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34,
    CU_DEVICE_ATTRIBUTE_TCC_DRIVER = 35,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT = 40,
    CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH = 42,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS = 43,
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50,
    CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT = 51,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH = 52,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH = 55,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH = 56,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT = 57,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH = 58,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT = 59,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH = 60,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH = 69,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH = 70,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT = 71,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH = 72,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED = 78,
    CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED = 79,
    CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED = 80,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83,
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD = 84,
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID = 85,
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED = 86,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED = 90,
    CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM = 91,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH = 96,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99,
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES = 100,
    CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST = 101,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
    CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE = 108,
    CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE = 109,
    CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK = 111,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,
    CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH = 120
} CUdevice_attribute;
typedef enum CUfunction_attribute_enum {
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
    CU_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9
} CUfunction_attribute;
typedef enum CUjit_option_enum {
    CU_JIT_MAX_REGISTERS,
    CU_JIT_THREADS_PER_BLOCK,
    CU_JIT_WALL_TIME,
    CU_JIT_INFO_LOG_BUFFER,
    CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
    CU_JIT_ERROR_LOG_BUFFER,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    CU_JIT_OPTIMIZATION_LEVEL,
    CU_JIT_TARGET_FROM_CUCONTEXT,
    CU_JIT_TARGET
} CUjit_option;
enum {
    CU_CTX_SCHED_AUTO,
    CU_CTX_SCHED_SPIN,
    CU_CTX_SCHED_YIELD,
    CU_CTX_SCHED_BLOCKING_SYNC = 4,
    CU_CTX_MAP_HOST = 8
};
enum { CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING };
enum { CU_EVENT_DEFAULT, CU_EVENT_BLOCKING_SYNC, CU_EVENT_DISABLE_TIMING };
enum {
    CU_MEM_ATTACH_GLOBAL = 1,
    CU_MEM_ATTACH_HOST,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP
};

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef struct {
    void *affinities;
    int affinity_count;
    void *graphics;
} CUctxCreateParams;

#ifdef __cplusplus
extern "C" {
#endif
CUresult cuModuleLoadData(CUmodule *, const void *);
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *);
CUresult cuModuleGetGlobal(CUdeviceptr *, size_t *, CUmodule, const char *);
CUresult cuCtxPushCurrent(CUcontext);
CUresult cuCtxPopCurrent(CUcontext *);
CUresult __kport_fill(CUdeviceptr, unsigned value, size_t element_bytes, size_t count, CUstream);
#ifdef __cplusplus
}
#endif

__KPORT_DRIVER cuDriverGetVersion(int *version) { return (CUresult)cudaDriverGetVersion(version); }
__KPORT_DRIVER cuDeviceGetCount(int *count) { return (CUresult)cudaGetDeviceCount(count); }
__KPORT_DRIVER cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    return (CUresult)cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)which, device);
}
__KPORT_DRIVER cuDeviceGetPCIBusId(char *id, int size, CUdevice device) {
    return (CUresult)cudaDeviceGetPCIBusId(id, size, device);
}
__KPORT_DRIVER cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    return (CUresult)cudaDeviceCanAccessPeer(can, device, peer);
}
__KPORT_DRIVER cuDevicePrimaryCtxRelease(CUdevice device) { return (CUresult)cudaSuccess; }
__KPORT_DRIVER cuCtxDestroy(CUcontext context) { return (CUresult)cudaDeviceSynchronize(); }
__KPORT_DRIVER cuCtxSetCurrent(CUcontext context) {
    return (CUresult)(context ? cudaSetDevice((int)(intptr_t)context - 1) : cudaSuccess);
}
__KPORT_DRIVER cuCtxGetDevice(CUdevice *device) { return (CUresult)cudaGetDevice(device); }
__KPORT_DRIVER cuCtxSynchronize(void) { return (CUresult)cudaDeviceSynchronize(); }
__KPORT_DRIVER cuMemGetInfo(size_t *available, size_t *total) {
    return (CUresult)cudaMemGetInfo(available, total);
}
__KPORT_DRIVER cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    return (CUresult)cudaMalloc((void **)address, bytes);
}
__KPORT_DRIVER cuMemAllocPitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                               unsigned element_bytes) {
    return (CUresult)cudaMallocPitch((void **)address, pitch, width, height);
}
__KPORT_DRIVER cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
    return (CUresult)cudaMallocManaged((void **)address, bytes, flags);
}
__KPORT_DRIVER cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
    return (CUresult)cudaMallocAsync((void **)address, bytes, stream);
}
__KPORT_DRIVER cuMemAllocHost(void **address, size_t bytes) {
    return (CUresult)cudaMallocHost(address, bytes);
}
__KPORT_DRIVER cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    return (CUresult)cudaHostAlloc(address, bytes, flags);
}
__KPORT_DRIVER cuMemHostRegister(void *address, size_t bytes, unsigned flags) {
    return (CUresult)cudaHostRegister(address, bytes, flags);
}
__KPORT_DRIVER cuMemHostUnregister(void *address) { return (CUresult)cudaHostUnregister(address); }
__KPORT_DRIVER cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags) {
    return (CUresult)cudaHostGetDevicePointer((void **)address, host, flags);
}
__KPORT_DRIVER cuMemFree(CUdeviceptr address) { return (CUresult)cudaFree((void *)address); }
__KPORT_DRIVER cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
    return (CUresult)cudaFreeAsync((void *)address, stream);
}
__KPORT_DRIVER cuMemFreeHost(void *address) { return (CUresult)cudaFreeHost(address); }
__KPORT_DRIVER cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return (CUresult)cudaMemcpy((void *)to, (const void *)from, bytes, cudaMemcpyDefault);
}
__KPORT_DRIVER cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return (CUresult)cudaMemcpyAsync((void *)to, (const void *)from, bytes, cudaMemcpyDefault, stream);
}
__KPORT_DRIVER cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    return (CUresult)cudaMemcpy((void *)to, (const void *)from, bytes, cudaMemcpyHostToDevice);
}
__KPORT_DRIVER cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return (CUresult)cudaMemcpyAsync((void *)to, (const void *)from, bytes, cudaMemcpyHostToDevice, stream);
}
__KPORT_DRIVER cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    return (CUresult)cudaMemcpy((void *)to, (const void *)from, bytes, cudaMemcpyDeviceToHost);
}
__KPORT_DRIVER cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return (CUresult)cudaMemcpyAsync((void *)to, (const void *)from, bytes, cudaMemcpyDeviceToHost, stream);
}
__KPORT_DRIVER cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
    return (CUresult)cudaMemcpy((void *)to, (const void *)from, bytes, cudaMemcpyDeviceToDevice);
}
__KPORT_DRIVER cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return (CUresult)cudaMemcpyAsync((void *)to, (const void *)from, bytes, cudaMemcpyDeviceToDevice, stream);
}
__KPORT_DRIVER cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
    return (CUresult)__kport_fill(to, value, sizeof value, count, stream);
}
__KPORT_DRIVER cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
    return (CUresult)cuMemsetD8Async(to, value, count, 0);
}
__KPORT_DRIVER cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
    return (CUresult)__kport_fill(to, value, sizeof value, count, stream);
}
__KPORT_DRIVER cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
    return (CUresult)cuMemsetD16Async(to, value, count, 0);
}
__KPORT_DRIVER cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
    return (CUresult)__kport_fill(to, value, sizeof value, count, stream);
}
__KPORT_DRIVER cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
    return (CUresult)cuMemsetD32Async(to, value, count, 0);
}
__KPORT_DRIVER cuStreamCreate(CUstream *stream, unsigned flags) {
    return (CUresult)cudaStreamCreateWithFlags(stream, flags);
}
__KPORT_DRIVER cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    return (CUresult)cudaStreamCreateWithPriority(stream, flags, priority);
}
__KPORT_DRIVER cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    return (CUresult)cudaStreamWaitEvent(stream, event, flags);
}
__KPORT_DRIVER cuStreamDestroy(CUstream stream) { return (CUresult)cudaStreamDestroy(stream); }
__KPORT_DRIVER cuStreamQuery(CUstream stream) { return (CUresult)cudaStreamQuery(stream); }
__KPORT_DRIVER cuStreamSynchronize(CUstream stream) { return (CUresult)cudaStreamSynchronize(stream); }
__KPORT_DRIVER cuEventDestroy(CUevent event) { return (CUresult)cudaEventDestroy(event); }
__KPORT_DRIVER cuEventQuery(CUevent event) { return (CUresult)cudaEventQuery(event); }
__KPORT_DRIVER cuEventSynchronize(CUevent event) { return (CUresult)cudaEventSynchronize(event); }
__KPORT_DRIVER cuEventCreate(CUevent *event, unsigned flags) {
    return (CUresult)cudaEventCreateWithFlags(event, flags);
}
__KPORT_DRIVER cuEventRecord(CUevent event, CUstream stream) {
    return (CUresult)cudaEventRecord(event, stream);
}
__KPORT_DRIVER cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return (CUresult)cudaEventElapsedTime(milliseconds, start, end);
}
__KPORT_DRIVER cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options,
                                  void **values) {
    return (CUresult)cuModuleLoadData(module, image);
}
__KPORT_DRIVER cuModuleUnload(CUmodule module) { return (CUresult)cudaSuccess; }
__KPORT_DRIVER cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute which, int value) {
    return (CUresult)cudaFuncSetAttribute((const void *)kernel, (enum cudaFuncAttribute)which, value);
}
__KPORT_DRIVER cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction kernel, int threads,
                                                           size_t shared) {
    return (CUresult)cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads,
                                                                   shared);
}

__KPORT_DRIVER cuGetErrorName(CUresult result, const char **name) {
    *name = 0;
#define __KPORT_RESULT(known, value)                                                                         \
    if (result == known) *name = #known;
    __KPORT_RESULTS(__KPORT_RESULT)
#undef __KPORT_RESULT
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
__KPORT_DRIVER cuGetErrorString(CUresult result, const char **text) {
    return *text = cudaGetErrorString((cudaError_t)result), CUDA_SUCCESS;
}
__KPORT_DRIVER cuInit(unsigned flags) {
    int count;
    return flags ? CUDA_ERROR_INVALID_VALUE : cuDeviceGetCount(&count);
}
__KPORT_DRIVER cuDeviceGet(CUdevice *device, int ordinal) {
    int any;
    return *device = ordinal, cuDeviceGetAttribute(&any, CU_DEVICE_ATTRIBUTE_WARP_SIZE, ordinal);
}
__KPORT_DRIVER cuDeviceComputeCapability(int *major, int *minor, CUdevice device) {
    cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}
__KPORT_DRIVER cuDeviceGetName(char *name, int size, CUdevice device) {
    struct cudaDeviceProp found;
    CUresult result = (CUresult)cudaGetDeviceProperties(&found, device);
    if (!result && size > 0) *name = 0, __builtin_strncat(name, found.name, size - 1);
    return result;
}
__KPORT_DRIVER cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    struct cudaDeviceProp found;
    CUresult result = (CUresult)cudaGetDeviceProperties(&found, device);
    return result ? result : (*bytes = found.totalGlobalMem, result);
}

// A context is its device's ordinal plus one.
__KPORT_DRIVER cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return *context = (CUcontext)(intptr_t)(device + 1), cuDeviceGet(&device, device);
}
__KPORT_DRIVER cuCtxGetCurrent(CUcontext *context) {
    int device = -1;
    return cudaGetDevice(&device), cuDevicePrimaryCtxRetain(context, device);
}
__KPORT_DRIVER cuStreamGetCtx(CUstream stream, CUcontext *context) {
    int device;
    CUresult result = (CUresult)cudaStreamGetDevice(stream, &device);
    return result ? result : cuDevicePrimaryCtxRetain(context, device);
}
// CUDA 13 added a parameter, and programs are written for either form.
#define __KPORT_THIRD(first, second, third, ...) third
#define __KPORT_SECOND(first, second, ...) second
#define cuCtxCreate(context, ...)                                                                            \
    __kport_context(context, __KPORT_THIRD(__VA_ARGS__, __KPORT_SECOND(__VA_ARGS__, ), ))
__KPORT_DRIVER __kport_context(CUcontext *context, CUdevice device) {
    CUresult result = cuDevicePrimaryCtxRetain(context, device);
    return result ? result : cuCtxPushCurrent(*context);
}

__KPORT_DRIVER cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction kernel) {
    struct cudaFuncAttributes is;
    CUresult result = (unsigned)which > 9 ? CUDA_ERROR_INVALID_VALUE
                                          : (CUresult)cudaFuncGetAttributes(&is, (const void *)kernel);
    if (result) return result;
    int values[] = {is.maxThreadsPerBlock,
                    (int)is.sharedSizeBytes,
                    (int)is.constSizeBytes,
                    (int)is.localSizeBytes,
                    is.numRegs,
                    is.ptxVersion,
                    is.binaryVersion,
                    is.cacheModeCA,
                    is.maxDynamicSharedSizeBytes,
                    is.preferredShmemCarveout};
    return *value = values[which], result;
}
__KPORT_DRIVER cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                              void **arguments, void **extra) {
    dim3 grid = {grid_x, grid_y, grid_z}, block = {x, y, z};
    return extra ? CUDA_ERROR_NOT_SUPPORTED
                 : (CUresult)cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
__KPORT_DRIVER cuLaunchCooperativeKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                         unsigned x, unsigned y, unsigned z, unsigned shared, CUstream stream,
                                         void **arguments) {
    dim3 grid = {grid_x, grid_y, grid_z}, block = {x, y, z};
    return (CUresult)cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared,
                                                 stream);
}

#endif
