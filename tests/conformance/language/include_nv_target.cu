// The toolkit's own way to tell host code from device code.
#include <cstdio>
#include <nv/target>
__host__ __device__ int side() { NV_IF_ELSE_TARGET(NV_IS_DEVICE, (return 1;), (return 2;)) }
__global__ void probe(long long *out, int one) { out[0] = side(); }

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
