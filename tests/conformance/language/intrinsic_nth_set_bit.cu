// The position of a mask's n-th set bit.
#include <cstdio>
__global__ void probe(long long *out, int one) { out[0] = __fns(0x1a * one, 0, 2); }

int main() {
    long long *out, host[1];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
