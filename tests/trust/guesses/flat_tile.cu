// guess: local = [256, 1]
__global__ void k(float *y, const float *x, int w, int h) {
    int c = blockIdx.x * 16 + threadIdx.x % 16, r = blockIdx.y * 16 + threadIdx.x / 16;
    if (c < w && r < h) y[r * w + c] = x[r * w + c];
}
