// select, bitselect, vector ?:, any, all, shuffle and shuffle2.
// launch: grid=2,1,1 block=32,1,1 shared=0

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 16 * g;
    int4 v = vload4(g, ii);
    float4 f = vload4(g, fi);
    vstore4(select(v, v.wzyx, v * 3) + (v > 0 ? 7 : -2), 0, out);
    vstore4(f < 0 ? f * 2 : 1.0f, 2 * g, fo);
    vstore4(bitselect(f, -f, as_float4(v)) + select(f, (float4)9, as_uint4(v)), 2 * g + 1, fo);
    out[4] = select(1, 2, n & 4) + 10 * any(v) + 100 * all(v.xyz) + 1000 * any((char)n);
    out[5] = as_int(shuffle(as_uchar16(v), as_uchar4(n)));
    vstore2(shuffle2(v, -v, as_uint2(v.lo)), 3, out);
    vstore8(shuffle(v.lo, as_uint8(vload8(g, ii))) * (int8)true, 1, out);
}
