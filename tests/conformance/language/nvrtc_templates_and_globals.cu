// NVRTC with a header, name expressions and a source that fails; a module's variables, streams and fills.
// flags: -lnvrtc -lcuda
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <nvrtc.h>
#include <string>

const char *header = "template <class T> __device__ T twice(T value) { return value + value; }";
const char *source = R"(
#include "math/twice.h"
__constant__ int offset = 5;
__device__ int launches;
namespace app {
template <class T, int Gain> __global__ void scale(T *values) {
    values[threadIdx.x] = twice(values[threadIdx.x]) * Gain + offset + threadIdx.x;
    if (threadIdx.x == 0)
        launches++;
}
}
)";

int main() {
    CUdevice device;
    CUcontext context;
    cuInit(0);
    cuDeviceGet(&device, 0);
    cuCtxCreate(&context, nullptr, 0, device);

    nvrtcProgram program;
    size_t size;
    nvrtcCreateProgram(&program, "__global__ void k() { absent(); }", "bad.cu", 0, nullptr, nullptr);
    printf("%s\n", nvrtcGetErrorString(nvrtcCompileProgram(program, 0, nullptr)));
    nvrtcGetProgramLogSize(program, &size);
    std::string log(size, 0);
    nvrtcGetProgramLog(program, &log[0]);
    printf("the log names it %d\n", strstr(log.c_str(), "absent") && strstr(log.c_str(), "bad.cu"));
    nvrtcDestroyProgram(&program);

    const char *name = "math/twice.h", *options[] = {"--gpu-architecture=compute_80", "--std=c++17"};
    const char *expressions[] = {"app::scale<int, 3>", "app::scale<int, -1>", "&launches"}, *lowered[3];
    nvrtcCreateProgram(&program, source, "scale.cu", 1, &header, &name);
    for (const char *expression : expressions) nvrtcAddNameExpression(program, expression);
    printf("%s\n", nvrtcGetErrorString(nvrtcCompileProgram(program, 2, options)));
    for (int i = 0; i < 3; i++) nvrtcGetLoweredName(program, expressions[i], &lowered[i]);
    nvrtcGetPTXSize(program, &size);
    std::string image(size, 0);
    nvrtcGetPTX(program, &image[0]);

    CUmodule module;
    CUstream stream;
    CUdeviceptr values, offset, launches;
    cuModuleLoadData(&module, image.c_str());
    cuModuleGetGlobal(&offset, &size, module, "offset");
    cuModuleGetGlobal(&launches, nullptr, module, lowered[2]);
    cuStreamCreate(&stream, CU_STREAM_DEFAULT);
    cuMemAlloc(&values, 4 * sizeof(int));
    cuMemsetD32(values, 1000, 4);
    for (int i = 0; i < 2; i++) {
        CUfunction kernel;
        void *arguments[] = {&values};
        int host[4], count;
        cuModuleGetFunction(&kernel, module, lowered[i]);
        cuGetErrorName(cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, stream, arguments, nullptr), &name);
        cuStreamSynchronize(stream);
        cuMemcpyDtoH(host, values, sizeof host);
        cuMemcpyDtoH(&count, launches, sizeof count);
        printf("%s %d %d launches %d\n", name, host[0], host[3], count);
        cuMemcpyHtoD(offset, &host[1], size);
    }
    return 0;
}
