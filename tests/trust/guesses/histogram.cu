// guess: bins = { len = "256"
__global__ void k(unsigned *bins, const unsigned char *d, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[d[i]], 1);
}
