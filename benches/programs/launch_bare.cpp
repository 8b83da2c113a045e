// launch.cu with OpenCL alone: launch_bare PLATFORM [TRAIT...], on the first platform whose name holds PLATFORM.
// Each trait is one thing that the runtime asks of the driver: svm, 3d, profiling and flush.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

int main(int argument_count, char **arguments) {
    auto has = [&](const char *trait) { return std::any_of(arguments + 2, arguments + argument_count, [&](char *given) { return !strcmp(given, trait); }); };
    const bool svm = has("svm"), flushes = has("flush");
    const cl_uint axes = has("3d") ? 3 : 1;
    cl_platform_id platforms[16];
    cl_device_id device = nullptr;
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint index = 0; index < count && !device; index++) {
        char name[256] = "";
        clGetPlatformInfo(platforms[index], CL_PLATFORM_NAME, sizeof name, name, nullptr);
        if (strcasestr(name, arguments[1]))
            clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    }
    const char *source = "kernel void advance(global float *data, global const float *more, int count) {"
                         "data[get_local_id(0)] += more[get_local_id(0)] + count; }";
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, has("profiling") ? CL_QUEUE_PROFILING_ENABLE : 0, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "advance", nullptr);
    static float zeros[1 << 18];
    cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, nullptr);
    cl_mem more = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, nullptr);
    for (cl_uint index = 0; index < 2 && svm; index++) {
        void *pointer = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof zeros, 0);
        if (!pointer || clEnqueueSVMMemcpy(queue, CL_TRUE, pointer, zeros, sizeof zeros, 0, nullptr, nullptr) || clSetKernelArgSVMPointer(kernel, index, pointer))
            return 1;
    }
    const size_t threads[] = {32, 1, 1};
    for (int round = 0; round < 12; round++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < 1000; i++) {
            if (!svm)
                clSetKernelArg(kernel, 0, sizeof data, &data), clSetKernelArg(kernel, 1, sizeof more, &more);
            clSetKernelArg(kernel, 2, sizeof i, &i);
            if (clEnqueueNDRangeKernel(queue, kernel, axes, nullptr, threads, threads, 0, nullptr, nullptr) != CL_SUCCESS)
                return 1;
            if (flushes && i % 64 == 0)
                clFlush(queue);
        }
        clFinish(queue);
        printf("%f\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
}
