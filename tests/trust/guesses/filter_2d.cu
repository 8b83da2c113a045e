// refusal: ksize = 9
__global__ void k(float *y, const float *x, const float *f, int w, int h, int ksize) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= w || j >= h) return;
    float s = 0;
    for (int a = 0; a < ksize; a++)
        for (int b = 0; b < ksize; b++) {
            int u = i + b - ksize / 2, v = j + a - ksize / 2;
            if (u >= 0 && u < w && v >= 0 && v < h) s += x[v * w + u] * f[a * ksize + b];
        }
    y[j * w + i] = s;
}
