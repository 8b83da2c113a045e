// The toolkit's own marker macros in a program's declarations.
#include <cstdio>
struct __device_builtin__ __builtin_align__(16) Quad {
    int v[3];
};
__inline__ __host__ __device__ int seven() { return 7; }
__global__ void probe(long long *out, int one) {
    out[0] = sizeof(Quad);
    out[1] = seven();
}

int main() {
    long long *out, host[2];
    cudaMalloc(&out, sizeof host);
    cudaMemset(out, 0, sizeof host);
    probe<<<1, 1>>>(out, 1);
    cudaError_t status = cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("status %d:", status ? status : cudaGetLastError());
    for (long long value : host) printf(" %lld", value);
    printf("\n");
    return 0;
}
