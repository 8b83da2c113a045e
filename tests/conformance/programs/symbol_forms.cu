// Device variables in namespaces, in lists, read only by the host, behind a template, and ten in constant memory.
#include <cstdio>

namespace a { __device__ int level = 1; }
namespace b { static __constant__ int level = 2, other[2] = {3, 4}; }
__device__ const short fixed[3] = {5, 6, 7};
__constant__ struct Pair { char c; double d; } pair = {'x', 0.5};
__constant__ float c0, c1, c2, c3, c4, c5, c6, c7, c8, c9;
__device__ int *indirect;

template <class T, class V> void put(T &symbol, V value) { cudaMemcpyToSymbol(symbol, &value, sizeof value); }

__global__ void sum(float *out) {
    static int calls = 100;
    *out = c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7 + c8 + c9 + a::level * 1000 + b::level * b::other[1] + pair.d + calls++;
    a::level++;
}

int main() {
    float *out, host;
    short copy[3];
    cudaMalloc(&out, 4);
    put(c0, 1.f), put(c1, 2.f), put(c2, 3.f), put(c3, 4.f), put(c4, 5.f), put(c5, 6.f), put(c6, 7.f), put(c7, 8.f), put(c8, 9.f), put(c9, 10.f);
    put(b::level, 20);
    for (int round = 0; round < 2; round++) {
        sum<<<1, 1>>>(out);
        cudaMemcpy(&host, out, 4, cudaMemcpyDeviceToHost);
        printf("%g\n", host);
    }
    Pair read;
    cudaMemcpyFromSymbol(copy, fixed, sizeof copy);
    cudaMemcpyFromSymbol(&read, pair, sizeof read);
    printf("%d %d %c\n", copy[0], copy[2], read.c);
    cudaDeviceReset();
    int level;
    cudaMemcpyFromSymbol(&level, a::level, sizeof level);
    printf("after a reset %d (%d)\n", level, cudaGetLastError());
}
