// guess: s = { len = "1"
__global__ void k(float *s, const float *x, size_t n) {
    float t = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) t += x[i];
    atomicAdd(s, t);
}
