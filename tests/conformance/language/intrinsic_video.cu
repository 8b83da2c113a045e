// Byte-wise SIMD intrinsics of alignment and video codes.
#include <cstdio>
__global__ void probe(long long *out, int one) {
    unsigned a = 0x05020304u * one, b = 0x05040104u;
    out[0] = __vsadu4(a, b);
    out[1] = __vseteq4(a, b);
    out[2] = __vcmpgeu4(a, b) & __vcmpleu4(a, b);
    out[3] = __vabs4(0xff02fd04u * one);
}

int main() {
    long long *out, host[4];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
