// refusal: len = 9
kernel void k(global float *y, global const float *x, global const float *f, int n, int len) {
    int i = get_global_id(0);
    if (i >= n) return;
    float s = 0;
    for (int k = 0; k < len; k++) s += x[i + k] * f[k];
    y[i] = s;
}
