// What convolution.cl.j2 must compute. FILTER comes from its spec.
__kernel void convolution_plain(__global float *out, const __global float *in, const __global float *filter,
                                int m, int n) {
    const size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= m) return;
    float sum = 0;
    for (int j = 0; j < FILTER; j++)
        for (int i = 0; i < FILTER; i++) sum += filter[j * FILTER + i] * in[(y + j) * (n + FILTER - 1) + x + i];
    out[y * n + x] = sum;
}
