// refusal: fill = "idx.npy"
kernel void k(global float *y, global const float *x, global const int *idx, int n) {
    int i = get_global_id(0);
    if (i < n) y[idx[i]] = x[i];
}
