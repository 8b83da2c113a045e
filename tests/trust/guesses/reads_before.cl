// refusal: x = { len = "n"
kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[i] - x[i - 1];
}
