// Multiplies two matrices on the first CUDA device, and checks the result: consumer_cuda [N]
#include <cuda.h>
#include <nvrtc.h>

#include "kernels.h"
#include "matrices.h"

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

    for (float *values : host) free(values);
    gemm_cuda_release(&gemm);
    cuDevicePrimaryCtxRelease(device);
}
