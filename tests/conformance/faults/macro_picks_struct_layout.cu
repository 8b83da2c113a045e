// A struct's layout hangs on a toolkit header's guard, so both sides must see it.
#include <cstdio>
#ifdef __VECTOR_TYPES_H__
typedef float2 Pair;
#else
struct Pair {
    float x, y;
};
#endif
struct Item {
    int id;
    Pair p;
    int pad;
};
__global__ void look(const Item *item, int *out) {
    out[0] = item->p.x;
    out[1] = item->p.y;
}
int main() {
    Item item{}, *d;
    int *out, h[2];
    item.p.x = 10;
    item.p.y = 20;
    cudaMalloc(&d, sizeof item);
    cudaMalloc(&out, 8);
    cudaMemcpy(d, &item, sizeof item, cudaMemcpyHostToDevice);
    look<<<1, 1>>>(d, out);
    cudaMemcpy(h, out, 8, cudaMemcpyDeviceToHost);
    printf("%d %d\n", h[0], h[1]);
}
