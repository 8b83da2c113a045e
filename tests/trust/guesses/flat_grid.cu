// guess: global = ["n", "1"]
__global__ void k(float *y, const float *x, int n) {
    int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i];
}
