// Bessel functions.
#include <cstdio>
__global__ void probe(long long *out, int one) {
    out[0] = j0f(1.0f * one) * 1000;
    out[1] = j1(1.0 * one) * 1000;
    out[2] = cyl_bessel_i0f(1.0f * one) * 1000;
}

int main() {
    long long *out, host[3];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
