// guess: stride = "n"
kernel void k(global float *y, global const float *x, int w, int h, int stride) {
    int i = get_global_id(0), j = get_global_id(1);
    if (i < w && j < h) y[j * w + i] = x[j * stride + i];
}
