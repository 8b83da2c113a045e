// guess: global = ["cdiv(n, 4)"]
kernel void k(global float *y, global const float *x, int n) {
    int i = get_global_id(0);
    if (i < n / 4) vstore4(2 * vload4(i, x), i, y);
}
