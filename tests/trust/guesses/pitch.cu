// refusal: pitch = 4096
__global__ void k(float *y, const float *x, size_t pitch, int w, int h) {
    int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
    if (c < w && r < h) ((float *)((char *)y + r * pitch))[c] = x[r * w + c];
}
