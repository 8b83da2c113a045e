// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    int length;
} Span;

enum { kShift = 40 };
enum { kShift_2 = 7 };

static int measure(Span s) {
    return s.length * 3;
}

static int adjust(int v) {
    return v + kShift;
}

static int adjust_2(int v) {
    return v * kShift_2;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    io[3 * i] = adjust_2(ii[i]) + measure((Span){ii[i + 1]});
    io[3 * i + 1] = adjust(ii[i]) - adjust_2(ii[i + 2]);
    Span span = {ii[i + 3]};
    io[3 * i + 2] = span.length + kShift * kShift_2;
}
