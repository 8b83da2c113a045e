// An ordinary OpenCL application, which prints a digest. The argument `gated` adds a launch that waits for the host, and
// with `aliased` the kernel reads its output buffer, though no further than its own element.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 200, HEIGHT = 90 };

static const char *source =
    "__kernel void blur(__global const float *in, __global float *out, int width, float2 weights) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    for (int k = -RADIUS; k <= RADIUS; k++) sum += in[y * width + clamp(x + k, 0, width - 1)];\n"
    "    out[y * width + x] = sum * weights.x + weights.y;\n"
    "}\n";

int main(int count, char **words) {
    static float data[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++) data[i] = (float)(i * 7 % 13);
    cl_platform_id platforms[8];
    cl_uint found = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(8, platforms, &found);
    for (cl_uint i = 0; i < found && !device; i++) clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    const char *mode = count > 1 ? words[1] : "";
    const int is_aliased = strcmp(mode, "aliased") == 0;
    if (clBuildProgram(program, 0, NULL, is_aliased ? "-D RADIUS=0" : "-D RADIUS=4 -I . -cl-denorms-are-zero", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "blur", NULL);
    clReleaseProgram(program);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, NULL);
    const int width = WIDTH;
    const float weights[] = {0.25f, 1};
    const size_t range[] = {WIDTH, HEIGHT};
    clSetKernelArg(kernel, 0, sizeof in, is_aliased ? &out : &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    clSetKernelArg(kernel, 2, sizeof width, &width);
    clSetKernelArg(kernel, 3, sizeof weights, weights);
    // A small launch, the real one, and repeats that change nothing.
    const size_t corner[] = {2, 2};
    int status = 0;
    for (int round = 0; round < 5; round++) status |= clEnqueueNDRangeKernel(queue, kernel, 2, NULL, round ? range : corner, NULL, 0, NULL, NULL);
    if (strcmp(mode, "gated") == 0) {
        cl_event gate = clCreateUserEvent(context, NULL);
        status |= clEnqueueNDRangeKernel(queue, kernel, 2, NULL, range, NULL, 1, &gate, NULL);
        clSetUserEventStatus(gate, CL_COMPLETE);
    }
    status |= clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);
    double digest = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) digest += data[i] * (i % 101 + 1);
    printf("%.2f\n", digest);
    return status != 0;
}
