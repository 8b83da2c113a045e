// refusal: local = [64]
__global__ void k(float *y, const float *x, int cols) {
    int i = blockIdx.x * cols + threadIdx.x;
    if (threadIdx.x < cols) y[i] += x[i];
}
