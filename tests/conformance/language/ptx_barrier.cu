// A block barrier written in PTX.
#include <cstdio>
__global__ void probe(long long *out, int one) {
    __shared__ int s[64];
    s[threadIdx.x] = threadIdx.x * one;
    asm volatile("bar.sync 0;" ::: "memory");
    if (threadIdx.x == 0) out[0] = s[63];
}

int main() {
    long long *out, host[1];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 64>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
