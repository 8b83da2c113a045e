// refusal: y = { len
#define CH 4096
__global__ void k(float *y, const float *x, int n) {
    int i = blockIdx.x * CH + threadIdx.x;
    if (i < n) y[i] += x[i];
}
