__device__ int counter;
__global__ void add_ten() { counter += 10; }
int other() {
    int h;
    add_ten<<<1, 1>>>();
    cudaMemcpyFromSymbol(&h, counter, 4);
    return h;
}
