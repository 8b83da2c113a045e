// guess: n = 4096
__global__ void k(float4 *a, const float4 *p, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float4 s = {0, 0, 0, 0};
    for (int j = 0; j < n; j++) {
        float d = p[j].x - p[i].x;
        if (j != i) s.x += d * rsqrtf(d * d + .1f);
    }
    a[i] = s;
}
