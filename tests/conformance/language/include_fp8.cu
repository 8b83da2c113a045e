// The 8-bit floats.
#include <cstdio>
#include <cuda_fp8.h>
__global__ void probe(long long *out, int one) {
    __nv_fp8_e4m3 v(1.52f * one);
    out[0] = float(v) * 100;
}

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
