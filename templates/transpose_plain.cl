// What transpose.cl.j2 must compute.
__kernel void transpose_plain(__global float *out, const __global float *in, int m, int n) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    if (x < n && y < m) out[x * m + y] = in[y * n + x];
}
