// refusal: stride = 1
kernel void k(global float *y, global const float *x, int n, int stride) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[i * stride];
}
