// Multiplies two matrices on the first CUDA device, and checks the result: consumer_cuda [N]
#include <cuda.h>
#include <nvrtc.h>

#include "kernels.h"
#include "matrices.h"

// The mean of the values is 1.5, and both steps scale it.
static void check_pipeline() {
    float in[4096], out = 0;
    for (int i = 0; i < 4096; i++) in[i] = i < 4095 ? 1 : 2049;
    sum_cuda sum;
    CUdeviceptr partial, input, output;
    REQUIRE(sum_cuda_load(&sum, 4096) == KTUNE_OK, sum.choice.message);
    REQUIRE(!cuMemAlloc(&partial, ktune_buffer_bytes(&sum.choice, "partial")) && !cuMemAlloc(&output, sizeof out) &&
            !cuMemAlloc(&input, sizeof in) && !cuMemcpyHtoD(input, in, sizeof in), "cannot write");
    REQUIRE(sum_cuda_launch(&sum, nullptr, partial, input, 4096, 3, output) == KTUNE_OK, sum.choice.message);
    REQUIRE(!cuMemcpyDtoH(&out, output, sizeof out) && out == 13.5f, "the sum is wrong");
    printf("  the pipeline is right: %s\n", sum.choice.message);
    sum_cuda_release(&sum);
}

int main(int argc, char **argv) {
    const size_t n = argc > 1 ? strtoul(argv[1], nullptr, 10) : 256, bytes = n * n * sizeof(float);
    CUdevice device;
    CUcontext context;
    REQUIRE(!cuInit(0) && !cuDeviceGet(&device, 0), "there is no device");
    REQUIRE(!cuDevicePrimaryCtxRetain(&context, device) && !cuCtxSetCurrent(context), "cannot open the device");

    gemm_cuda gemm;
    REQUIRE(gemm_cuda_load(&gemm, n) == KTUNE_OK, gemm.choice.message);
    printf("CUDA: %s\n", gemm.choice.message);

    float *host[] = {matrix(n, 5), matrix(n, 7), matrix(n, 11)};
    CUdeviceptr buffers[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(!cuMemAlloc(&buffers[i], bytes) && !cuMemcpyHtoD(buffers[i], host[i], bytes), "cannot write");
    REQUIRE(gemm_cuda_launch(&gemm, nullptr, buffers[0], buffers[1], buffers[2], int(n)) == KTUNE_OK,
            gemm.choice.message);
    REQUIRE(!cuMemcpyDtoH(host[0], buffers[0], bytes), "cannot read");
    check(host[0], host[1], host[2], n);
    check_pipeline();

    for (float *values : host) free(values);
    gemm_cuda_release(&gemm);
    cuDevicePrimaryCtxRelease(device);
}
