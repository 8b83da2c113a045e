// refusal: ptr = { len = "rows + 1", fill = "ptr.npy" }
kernel void k(global float *y, global const int *ptr, global const int *col, global const float *v,
              global const float *x, int rows) {
    int r = get_global_id(0);
    if (r >= rows) return;
    float s = 0;
    for (int j = ptr[r]; j < ptr[r + 1]; j++) s += v[j] * x[col[j]];
    y[r] = s;
}
