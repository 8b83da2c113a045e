/* Preloaded, it gives the installed driver the name, the clFinish and the lack of 64-bit atomics of Mesa 22. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static int is_flushed;

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t bytes, void *value, size_t *written) {
    if (query != CL_PLATFORM_NAME) return REAL(clGetPlatformInfo)(platform, query, bytes, value, written);
    if (value) strcpy(value, "rusticl");
    if (written) *written = sizeof "rusticl";
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t bytes, void *value, size_t *written) {
    cl_int status = REAL(clGetDeviceInfo)(device, query, bytes, value, written);
    for (char *found; !status && value && query == CL_DEVICE_EXTENSIONS && (found = strstr(value, "int64"));) *found = '_';
    return status;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options, void (*done)(cl_program, void *), void *data) {
    char source[1 << 16] = "";
    REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL);
    return strstr(source, "int64") ? CL_BUILD_PROGRAM_FAILURE : REAL(clBuildProgram)(program, count, devices, options, done, data);
}

cl_int clFlush(cl_command_queue queue) { return is_flushed = 1, REAL(clFlush)(queue); }

cl_int clFinish(cl_command_queue queue) { return is_flushed ? CL_SUCCESS : REAL(clFinish)(queue); }

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *events, cl_event *event) {
    return is_flushed = 0, REAL(clEnqueueMarkerWithWaitList)(queue, count, events, event);
}
