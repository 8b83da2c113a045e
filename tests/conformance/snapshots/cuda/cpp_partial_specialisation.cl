// Translated from CUDA by kport. Launch with global = grid * block and local = block.

static int Codec_int_5_encode(int v) {
    return v & ((1 << 5) - 1);
}

static int Codec_float_6_encode(float v) {
    return convert_int_sat(v * (1 << 6));
}

static int Codec_float_4_encode(float v) {
    return convert_int_sat(v * (1 << 4));
}

int Codec_float_ptr_4_encode(__global const float *p) {
    return Codec_float_4_encode(p[0]) - Codec_float_4_encode(p[1]);
}

static int Codec_int_1_encode(int v) {
    return v < 0 ? -50 : 50;
}

int Codec_int_ptr_1_encode(__global const int *p) {
    return Codec_int_1_encode(p[0]) - Codec_int_1_encode(p[1]);
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    io[4 * i] = Codec_int_5_encode(ii[i]);
    io[4 * i + 1] = Codec_float_6_encode(fi[i]);
    io[4 * i + 2] = Codec_float_ptr_4_encode(fi + i);
    io[4 * i + 3] = Codec_int_ptr_1_encode(ii + i);
}
