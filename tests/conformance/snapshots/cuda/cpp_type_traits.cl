// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#define value_int false
#define value_long false
#define value_long_2 true
#define kSame value_int
#define kSame_2 value_long
#define kSame_3 value_long_2

static float shrink_float(float v) {
    return v * 0.25f;
}

static int shrink_int(int v) {
    return v / 3 + (kSame ? 500 : 0);
}

static long shrink_long(long v) {
    return v / 3 + (kSame_2 ? 500 : 0);
}

static long shrink_long_2(long v) {
    return v / 3 + (kSame_3 ? 500 : 0);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    io[2 * i] = shrink_int(ii[i]) + (int)shrink_long((long)ii[i + 1]);
    io[2 * i + 1] = (int)shrink_long_2(ii[i] * 7L);
    fo[i] = shrink_float(fi[i]);
}
