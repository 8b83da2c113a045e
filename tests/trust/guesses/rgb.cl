// guess: rgb = { len = "3 * n * n"
kernel void k(global uchar *g, global const uchar *rgb, int w, int h) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= w || y >= h) return;
    int p = (y * w + x) * 3;
    g[y * w + x] = (rgb[p] + rgb[p + 1] + rgb[p + 2]) / 3;
}
