// What gemm.cl.j2 must compute.
__kernel void gemm_plain(__global float *c, const __global float *a, const __global float *b, int m, int n, int k) {
    const size_t column = get_global_id(0), row = get_global_id(1);
    if (column >= n || row >= m) return;
    float sum = 0;
    for (size_t i = 0; i < k; i++) sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
