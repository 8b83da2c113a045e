// guess: grid = ["cols"]
// guess: g = { len = "cols",
__global__ void k(float *y, const float *x, const float *g, int cols) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    for (int j = threadIdx.x; j < cols; j += blockDim.x) y[j] = x[j] * g[j];
}
