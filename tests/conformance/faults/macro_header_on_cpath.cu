// A header found through CPATH, as `module load` sets it, is seen by device code too.
// env: CPATH=macro_header_on_cpath.d
#include <cstdio>
#include <site_config.h>
#ifndef SITE_SCALE
#define SITE_SCALE 1
#endif
__global__ void k(int *o) { *o = SITE_SCALE; }
int main() {
    int h, *d;
    cudaMalloc(&d, 4);
    k<<<1, 1>>>(d);
    cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
    printf("host %d, device %d\n", SITE_SCALE, h);
}
