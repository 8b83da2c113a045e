// guess: grid = ["cdiv(width, 32)", "cdiv(width, 32)"]
// guess: local = [32, 8]
#define TD 32
#define BR 8
__global__ void k(float *o, const float *in, int width) {
    __shared__ float t[TD][TD + 1];
    int x = blockIdx.x * TD + threadIdx.x, y = blockIdx.y * TD + threadIdx.y;
    for (int j = 0; j < TD; j += BR) t[threadIdx.y + j][threadIdx.x] = in[(y + j) * width + x];
    __syncthreads();
    x = blockIdx.y * TD + threadIdx.x;
    y = blockIdx.x * TD + threadIdx.y;
    for (int j = 0; j < TD; j += BR) o[(y + j) * width + x] = t[threadIdx.x][threadIdx.y + j];
}
