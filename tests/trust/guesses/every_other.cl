// refusal: y = { len = "2 * n - 1"
kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i < n) y[2 * i] = x[i];
}
