// flags: --use-local-env -dopt on --split-compile=0 --compress-mode=size --display-error-number -static-global-template-stub=false -ftemplate-depth 900
// Switches of nvcc's that change nothing for OpenCL.
#include <cstdio>
__global__ void probe(long long *out, int one) { out[0] = one; }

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
