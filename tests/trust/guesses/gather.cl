// guess: idx = { len = "n", fill = [0, "n"] }
kernel void k(global float *y, global const float *x, global const int *idx, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = x[idx[i]];
}
