// guess: local = [32, 4]
// guess: a = { len = "n * n"
#define TX 32
#define TY 4
int at(int x, int y, int w) { return mad24(y, w, x); }
kernel void k(global float *o, global const float *a, int w, int h) {
    int x = get_group_id(0) * TX + get_local_id(0), y = get_group_id(1) * TY + get_local_id(1);
    if (x < w && y < h) o[at(x, y, w)] = a[at(clamp(x - 1, 0, w - 1), min(y + 1, h - 1), w)];
}
