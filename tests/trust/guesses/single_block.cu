// refusal: n = 64
__global__ void k(float *y, const float *x, int n) {
    int i = threadIdx.x;
    if (i < n) y[i] = x[i];
}
