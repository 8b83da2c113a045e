// Each thread comes back to its own pair of elements between its stores to the two.
#include <cstdio>
__global__ void pairs(int *out, const int *in) {
    size_t i = threadIdx.x;
    int x = in[i];
    out[2 * i] = x;
    if (x & 1) out[2 * i + (x & 2) / 2] = 7;
    out[2 * i + 1] = x + 1;
}
int main() {
    int host[64], *in, *out;
    for (int i = 0; i < 32; i++) host[i] = 100 + i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    pairs<<<1, 32>>>(out, in);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 12; i++) printf("%d%c", host[i], i < 11 ? ' ' : '\n');
}
