// guess: global = ["n * n"]
// guess: bias = { len = "n",
kernel void k(global float *y, global const float *x, global const float *bias, int width, int height) {
    int i = get_global_id(0);
    if (i >= width * height) return;
    y[(i % width) * height + i / width] = x[i] + bias[i % width];
}
