// Memory that the device heap gets back serves requests of any other size.
#include <cstdio>

__global__ void churn(int bytes, int *failures) {
    unsigned char *mine = (unsigned char *)malloc(bytes), mark = blockIdx.x * 7 + threadIdx.x;
    if (mine) mine[0] = mine[bytes / 2] = mine[bytes - 1] = mark;
    __syncthreads();
    if (!mine || mine[0] != mark || mine[bytes / 2] != mark || mine[bytes - 1] != mark)
        atomicAdd(failures, 1);
    free(mine);
}

int main() {
    int *failures;
    cudaMallocManaged(&failures, sizeof(int));
    *failures = 0;
    for (int round = 0; round < 3; ++round)
        for (int bytes = 1; bytes <= 4 << 20; bytes = bytes * 2 + round)
            churn<<<1, max(1, min(256, (3 << 20) / bytes))>>>(bytes, failures);
    printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
    printf(" %d failures\n", *failures);
    churn<<<1, 2>>>(1 << 30, failures), cudaDeviceSynchronize();
    printf("too large: %d failures\n", *failures);
}
