// A member that follows a zero-width bit-field.
#include <cstdio>
struct Flags {
    char c;
    int : 0;
    char d;
    long long e : 33;
};
__global__ void probe(long long *out, int one) { out[0] = sizeof(Flags); }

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
