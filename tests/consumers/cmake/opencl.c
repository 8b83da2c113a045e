/* Multiplies two matrices on every OpenCL device, and checks the results: consumer_opencl [N] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "kernels.h"
#include "matrices.h"

/* The other kinds of argument: a vector and a struct by value. Local memory is the runtime's job. */
static void check_blend(cl_context context, cl_device_id device, cl_command_queue queue) {
    const struct { float step; int32_t count; } bias = {0.5f, 4};
    float in[] = {1, 10}, scale[] = {1, 2, 3, 4}, out[8], expected[] = {3, 4, 5, 6, 12, 22, 32, 42};
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof in, in, NULL);
    cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, NULL);
    blend_opencl blend;
    REQUIRE(blend_opencl_load(&blend, context, device, 2) == KTUNE_OK, blend.choice.message);
    REQUIRE(blend_opencl_launch(&blend, queue, input, input, scale, (const uint8_t *)&bias, 2, NULL) == KTUNE_BAD_ARGUMENT,
            "a short buffer was accepted");
    REQUIRE(blend_opencl_launch(&blend, queue, output, input, scale, (const uint8_t *)&bias, 2, NULL) == KTUNE_OK,
            blend.choice.message);
    REQUIRE(!clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL), "cannot read");
    REQUIRE(!memcmp(out, expected, sizeof out), "the blend is wrong");
    blend_opencl_release(&blend);
    clReleaseMemObject(input);
    clReleaseMemObject(output);
}

/* The mean of the values is 1.5, and both steps scale it. */
static void check_pipeline(cl_context context, cl_device_id device, cl_command_queue queue) {
    float in[4096], out = 0;
    for (int i = 0; i < 4096; i++) in[i] = i < 4095 ? 1 : 2049;
    sum_opencl sum;
    REQUIRE(sum_opencl_load(&sum, context, device, 4096) == KTUNE_OK, sum.choice.message);
    cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_READ_WRITE, ktune_buffer_bytes(&sum.choice, "partial"), NULL, NULL),
                        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof in, in, NULL),
                        clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, NULL)};
    REQUIRE(sum_opencl_launch(&sum, queue, buffers[0], buffers[1], 4096, 3, buffers[2], NULL) == KTUNE_OK, sum.choice.message);
    REQUIRE(!clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof out, &out, 0, NULL, NULL), "cannot read");
    REQUIRE(out == 13.5f, "the sum is wrong");
    sum_opencl_release(&sum);
    for (int i = 0; i < 3; i++) clReleaseMemObject(buffers[i]);
}

static void multiply(cl_device_id device, size_t n) {
    char name[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(queue, "cannot open the device");

    gemm_opencl gemm;
    REQUIRE(gemm_opencl_load(&gemm, context, device, n) == KTUNE_OK, gemm.choice.message);
    printf("OpenCL, %s: %s\n", name, gemm.choice.message);

    float *host[] = {matrix(n, 5), matrix(n, 7), matrix(n, 11)};
    size_t bytes = n * n * sizeof(float);
    cl_mem buffers[3];
    for (int i = 0; i < 3; i++) buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host[i], NULL);
    REQUIRE(gemm_opencl_launch(&gemm, queue, buffers[0], buffers[1], buffers[2], (int)n + 1, NULL) == KTUNE_BAD_ARGUMENT,
            "a size other than the loaded one was accepted");
    REQUIRE(gemm_opencl_launch(&gemm, queue, buffers[0], buffers[1], buffers[2], (int)n, NULL) == KTUNE_OK,
            gemm.choice.message);
    REQUIRE(!clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, bytes, host[0], 0, NULL, NULL), "cannot read");
    check(host[0], host[1], host[2], n);
    check_blend(context, device, queue);
    check_pipeline(context, device, queue);

    for (int i = 0; i < 3; i++) {
        clReleaseMemObject(buffers[i]);
        free(host[i]);
    }
    gemm_opencl_release(&gemm);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(int argc, char **argv) {
    cl_platform_id platforms[16];
    cl_device_id devices[16];
    cl_uint platform_count = 0, total = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 16, devices, &count);
        for (cl_uint d = 0; d < count && d < 16; d++, total++)
            multiply(devices[d], argc > 1 ? strtoul(argv[1], NULL, 10) : 256);
    }
    REQUIRE(total, "there is no device");
    return 0;
}
