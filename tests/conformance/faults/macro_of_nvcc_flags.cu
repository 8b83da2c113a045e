// flags: -rdc=true -G --extended-lambda --expt-relaxed-constexpr -std=c++20 -arch=sm_90
// Macros that nvcc defines for its own flags.
#include <cstdio>
__global__ void probe(long long *out, int one) {
#ifdef __CUDACC_RDC__
    out[0] = 1;
#endif
#ifdef __CUDACC_DEBUG__
    out[1] = 1;
#endif
#ifdef __CUDACC_EXTENDED_LAMBDA__
    out[2] = 1;
#endif
#ifdef __CUDACC_RELAXED_CONSTEXPR__
    out[3] = 1;
#endif
    out[4] = __cplusplus;
#ifdef __CUDA_ARCH__
    out[5] = __CUDA_ARCH__;
#endif
#ifdef __CUDA_ARCH_LIST__
    out[6] = __CUDA_ARCH_LIST__;
#endif
}

int main() {
    long long *out, host[7];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
