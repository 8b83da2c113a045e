// An asm that holds only a comment, used as a marker in listings.
#include <cstdio>
__global__ void probe(long long *out, int one) {
    asm volatile("// start of the hot part");
    out[0] = 5 + one;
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
