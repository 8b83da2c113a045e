// guess: global = ["32 * n"]
// guess: local = [128]
__global__ void k(float *y, const float *a, int rows, int cols) {
    int r = blockIdx.x * 4 + threadIdx.x / 32, l = threadIdx.x % 32;
    if (r >= rows) return;
    float s = 0;
    for (int c = l; c < cols; c += 32) s += a[r * cols + c];
    for (int d = 16; d; d /= 2) s += __shfl_down_sync(~0u, s, d);
    if (l == 0) y[r] = s;
}
