// guess: grid = ["cdiv(n, 512)"]
// guess: local = [128]
#define B 128
__global__ void k(float *y, const float *x, int n) {
    int i = blockIdx.x * B * 4 + threadIdx.x;
    for (int j = 0; j < 4; j++, i += B)
        if (i < n) y[i] = x[i];
}
