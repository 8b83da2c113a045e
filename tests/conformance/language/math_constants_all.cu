// Constants of math_constants.h beyond pi.
#include <cstdio>
#include <math_constants.h>
__global__ void probe(long long *out, int one) {
    out[0] = CUDART_ONE_F * 1000;
    out[1] = CUDART_THIRD * 1000;
    out[2] = CUDART_SQRT_TWO_F * 1000;
    out[3] = CUDART_SQRT_2_OVER_PI_F * 1000;
    out[4] = CUDART_L2E * 1000;
    out[5] = CUDART_LN2_F * 1000;
    out[6] = __float_as_int(CUDART_MIN_DENORM_F);
    out[7] = CUDART_LNT * 1000;
    out[8] = CUDART_PIO4_F * 1000;
    out[9] = CUDART_MAX_NORMAL_F > CUDART_TWO_TO_126_F;
}

int main() {
    long long *out, host[10];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
