// guess: global = ["n"]
#define B 128
#define R 3
__global__ void k(float *y, const float *x, int n) {
    __shared__ float s[B + 2 * R];
    int t = threadIdx.x, i = blockIdx.x * B + t;
    for (int j = t; j < B + 2 * R; j += B) {
        int g = blockIdx.x * B + j - R;
        s[j] = g >= 0 && g < n ? x[g] : 0;
    }
    __syncthreads();
    float a = 0;
    for (int j = 0; j <= 2 * R; j++) a += s[t + j];
    if (i < n) y[i] = a;
}
