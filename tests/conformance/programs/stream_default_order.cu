// The default stream waits for blocking streams and they for it; a host function holds up only its own stream.
#include <atomic>
#include <cstdio>

__global__ void mix(unsigned *value, unsigned with, int rounds) {
    unsigned x = *value;
    for (int i = 0; i < rounds; i++)
        x = x * 1664525 + with;
    *value = x;
}

static std::atomic<bool> released;

int main() {
    unsigned *value, host = 1;
    cudaStream_t first, second, apart;
    cudaStreamCreate(&first), cudaStreamCreate(&second), cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    cudaMalloc(&value, 4);
    cudaMemcpyAsync(value, &host, 4, cudaMemcpyHostToDevice, first);
    host = 99;
    mix<<<1, 1, 0, first>>>(value, 3, 500000);
    mix<<<1, 1>>>(value, 5, 500000);
    mix<<<1, 1, 0, second>>>(value, 7, 500000);
    cudaStreamDestroy(second);
    mix<<<1, 1, 0, cudaStreamLegacy>>>(value, 9, 1);
    mix<<<1, 1, 0, cudaStreamPerThread>>>(value, 11, 1);
    cudaMemcpy(&host, value, 4, cudaMemcpyDeviceToHost);
    printf("%u\n", host);

    cudaEvent_t after;
    cudaEventCreate(&after);
    cudaLaunchHostFunc(apart, [](void *) { while (!released) {} }, nullptr);
    cudaEventRecord(after, apart);
    printf("%s %s\n", cudaGetErrorName(cudaStreamQuery(apart)), cudaGetErrorName(cudaEventQuery(after)));
    released = true;
    while (cudaStreamQuery(apart) == cudaErrorNotReady) {}
    printf("%s %s\n", cudaGetErrorName(cudaEventQuery(after)), cudaGetErrorName(cudaGetLastError()));
}
