// A program's own strlen, and another function with a loop that looks like one.
#include <cstdio>
namespace text {
__device__ size_t strlen(const char *s) {
    size_t n = 0;
    for (; *s; ++s) n += (*s & 0xc0) != 0x80;
    return n;
}
__device__ size_t bytes(const char *s) {
    size_t n = 0;
    while (s[n]) ++n;
    return n;
}
} // namespace text
__global__ void probe(long long *out, int one) {
    char word[4] = {'a', (char)0xc3, (char)(0xa8 + one), 0};
    out[0] = text::strlen(word);
    out[1] = text::bytes(word);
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
