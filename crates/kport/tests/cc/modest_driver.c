/* Preloaded, it makes the installed driver answer as a modest GPU's may. FLAW=NAME adds a reason not to use it. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))
#define ANSWER(type, number) return *(type *)value = (number), CL_SUCCESS

enum { MAX_ALLOCATION = 128 << 20 };

static int has_flaw(const char *name) { return getenv("FLAW") && !strcmp(getenv("FLAW"), name); }

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t bytes, void *value, size_t *written) {
    cl_int status = REAL(clGetDeviceInfo)(device, query, bytes, value, written);
    if (status || !value) return status;
    switch (query) {
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: ANSWER(size_t, 256);
    case CL_DEVICE_LOCAL_MEM_SIZE: ANSWER(cl_ulong, 32 << 10);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: ANSWER(cl_ulong, MAX_ALLOCATION);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: ANSWER(size_t, 0);
    case CL_DEVICE_SVM_CAPABILITIES: return CL_INVALID_VALUE;
    case CL_DEVICE_AVAILABLE: ANSWER(cl_bool, !has_flaw("absent"));
    case CL_DEVICE_COMPILER_AVAILABLE: ANSWER(cl_bool, !has_flaw("compiler"));
    case CL_DEVICE_VERSION: return has_flaw("old") ? (memcpy(value, "OpenCL 1.1", 10), status) : status;
    default: return status;
    }
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query, size_t bytes, void *value, size_t *written) {
    if (query == CL_KERNEL_WORK_GROUP_SIZE) ANSWER(size_t, 128);
    cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, query, bytes, value, written);
    char name[256] = "";
    REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    /* PoCL 5 does not count a kernel's own arrays. */
    if (query == CL_KERNEL_LOCAL_MEM_SIZE && strstr(name, "full") && !*(cl_ulong *)value) ANSWER(cl_ulong, 33 << 10);
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info query, size_t bytes, void *value, size_t *written) { ANSWER(cl_ulong, 0); }

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *status) {
    if (bytes > MAX_ALLOCATION) return *status = CL_INVALID_BUFFER_SIZE, NULL;
    return REAL(clCreateBuffer)(context, flags, bytes, host, status);
}
