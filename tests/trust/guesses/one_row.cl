// refusal: cols = 1024
kernel void k(global float *y, global const float *x, global const float *bias, int size, int cols) {
    int i = get_global_id(0);
    if (i < size) y[i] = x[i] + bias[i / cols];
}
