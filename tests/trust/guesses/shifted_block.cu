// guess: local = [128]
constexpr int T = 128;
__global__ void k(float *y, const float *x, int n) {
    int i = threadIdx.x + (blockIdx.x << 7);
    if (i >= n) return;
    y[i] = x[i] + T;
}
