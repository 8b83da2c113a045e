// What stencil.cl.j2 must compute. RADIUS comes from its spec.
float at(const __global float *in, int z, int y, int x, int k, int m, int n) {
    const bool is_inside = 0 <= z && z < k && 0 <= y && y < m && 0 <= x && x < n;
    return is_inside ? in[((size_t)z * m + y) * n + x] : 0;
}

__kernel void stencil_plain(__global float *out, const __global float *in, const __global float *weights,
                            int k, int m, int n) {
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= n || y >= m) return;
    float sum = weights[0] * at(in, z, y, x, k, m, n);
    for (int r = 1; r <= RADIUS; r++)
        for (int d = -r; d <= r; d += 2 * r)
            sum += weights[r] * (at(in, z + d, y, x, k, m, n) + at(in, z, y + d, x, k, m, n) + at(in, z, y, x + d, k, m, n));
    out[((size_t)z * m + y) * n + x] = sum;
}
