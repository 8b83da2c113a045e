// Launches the embedded winner of guess_lengths.cl at the size on the command line, on buffers of the true lengths.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "mv.h"

int main(int count, char **words) {
    const int n = count > 1 ? atoi(words[1]) : 1;
    cl_platform_id platforms[8];
    cl_uint found = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(8, platforms, &found);
    for (cl_uint index = 0; index < found && !device; index++)
        clGetDeviceIDs(platforms[index], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    float *ones = malloc(sizeof(float) * n * n);
    for (int i = 0; i < n * n; i++) ones[i] = 1;
    cl_mem a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float) * n * n, ones, NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float) * n, ones, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float) * n, ones, NULL);

    mv_opencl mv;
    if (mv_opencl_load(&mv, context, device, n) || mv_opencl_launch(&mv, queue, a, x, y, n, NULL)) {
        fprintf(stderr, "%s\n", mv.choice.message);
        return 1;
    }
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof(float) * n, ones, 0, NULL, NULL);
    int wrong = 0;
    for (int i = 0; i < n; i++) wrong += ones[i] != n;
    printf("derived %s, wrong %d\n", ktune_param(&mv.choice, "KP_DERIVED"), wrong);
    return 0;
}
