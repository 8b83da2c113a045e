// What misuse returns, and a failed assertion, which every later call reports.
#include <cassert>
#include <cstdio>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call))

__constant__ int table[4];
int notASymbol;

__global__ void demand(int limit) {
    assert(threadIdx.x < limit);
}

__global__ void roomy() {
    extern __shared__ int room[];
    room[threadIdx.x] = 0;
}

int main() {
    int *device, host[8] = {};
    float time;
    cudaEvent_t never, untimed;
    cudaMalloc(&device, 16);
    cudaEventCreate(&never);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
    cudaEventRecord(untimed);
    cudaEventSynchronize(untimed);
    SHOW(cudaMemcpy(device, host, 32, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(device, host, 16, cudaMemcpyKind(9)));
    SHOW(cudaMemcpy(device, nullptr, 16, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(device, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(device + 1, 0, 16));
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(notASymbol, host, 4));
    SHOW(cudaFree(device + 1));
    SHOW(cudaFree(host));
    SHOW(cudaFreeHost(device));
    SHOW(cudaHostUnregister(host));
    SHOW(cudaEventQuery(never));
    SHOW(cudaEventElapsedTime(&time, never, never));
    SHOW(cudaEventElapsedTime(&time, untimed, untimed));
    SHOW(cudaGetLastError());
    roomy<<<1, 1, 1 << 24>>>();
    SHOW(cudaGetLastError());
    demand<<<1, 4>>>(4);
    SHOW(cudaDeviceSynchronize());
    demand<<<1, 4>>>(3);
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&device, 16));
    SHOW(cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaDeviceSynchronize());
}
