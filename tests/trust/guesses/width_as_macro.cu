// guess: global = ["512", "n"]
#define N 512
__global__ void k(float *y, const float *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    y[j * N + i] = x[j * N + i];
}
