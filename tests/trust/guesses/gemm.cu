// guess: local = [16, 16]
// guess: b = { len = "n * n"
#define T 16
__global__ void k(float *c, const float *a, const float *b, int M, int N, int K) {
    __shared__ float as[T][T], bs[T][T];
    int r = blockIdx.y * T + threadIdx.y, q = blockIdx.x * T + threadIdx.x;
    float s = 0;
    for (int t = 0; t < (K + T - 1) / T; t++) {
        as[threadIdx.y][threadIdx.x] = r < M && t * T + threadIdx.x < K ? a[r * K + t * T + threadIdx.x] : 0;
        bs[threadIdx.y][threadIdx.x] =
            q < N && t * T + threadIdx.y < K ? b[(t * T + threadIdx.y) * N + q] : 0;
        __syncthreads();
        for (int k = 0; k < T; k++) s += as[threadIdx.y][k] * bs[k][threadIdx.x];
        __syncthreads();
    }
    if (r < M && q < N) c[r * N + q] = s;
}
