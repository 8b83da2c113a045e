// guess: f = { len = "7"
kernel void k(global float *y, global const float *x, global const float *f, int n, int radius) {
    int i = get_global_id(0);
    if (i >= n) return;
    float s = 0;
    for (int k = -radius; k <= radius; k++) s += x[clamp(i + k, 0, n - 1)] * f[k + radius];
    y[i] = s;
}
