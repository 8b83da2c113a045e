// Kernels with one fault each, chosen by the argument. The test looks for the lines marked here.

#include <cstdio>
#include <cstdlib>

__global__ void faulty(int *data, int fault) {
    __shared__ int tile[64];
    int t = threadIdx.x;
    if (fault == 1) data[t + 1] = 1;            // past the allocation
    if (fault == 2 && t == 63) tile[t + 1] = 1; // past shared memory
    if (fault == 3) data[t] = tile[t];          // uninitialised
    tile[t] = t;
    if (fault == 4) data[t] = tile[t / 2]; // race
    if (fault == 5 && t >= 8) goto end;
    if (t >= 60) return;
    __syncthreads(); // skipped
    if (fault == 6) data[t + (1ll << 44)] = 1;
    data[t] = tile[59 - t];
end:;
}

int main(int, char **argv) {
    int *data, first = 0;
    cudaMalloc(&data, 64 * sizeof(int));
    faulty<<<1, 64>>>(data, atoi(argv[1]));
    cudaError_t error = cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
    printf("%s %d\n", cudaGetErrorName(error), first);
}
