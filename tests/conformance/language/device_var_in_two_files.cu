// Without -rdc, each file has its own copy of a __device__ variable, so a header may define one.
// flags: device_var_in_two_files.d/other.cu
#include <cstdio>
__device__ int counter;
__global__ void add_one() { counter += 1; }
int other();
int main() {
    int h;
    add_one<<<1, 1>>>();
    int o = other();
    cudaMemcpyFromSymbol(&h, counter, 4);
    printf("mine %d, the other file's %d\n", h, o);
}
