// GNU statement expressions and __typeof__ in a macro, and the aligned attribute without a number.
#include <cstdio>
#define LARGER(a, b)                                                                                         \
    ({                                                                                                       \
        __typeof__(a) a_ = (a);                                                                              \
        __typeof__(b) b_ = (b);                                                                              \
        a_ > b_ ? a_ : b_;                                                                                   \
    })
struct Cell {
    int v[3];
} __attribute__((aligned));
__global__ void k(int *o, Cell c) {
    int i = threadIdx.x;
    o[threadIdx.x] = LARGER(i++, c.v[1]) * 10 + i + 1000 * sizeof(Cell);
}
int main() {
    int *d, h[4];
    cudaMalloc(&d, sizeof h);
    k<<<1, 4>>>(d, Cell{{0, 2, 0}});
    cudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
    printf("%d %d %d %d\n", h[0], h[1], h[2], h[3]);
}
