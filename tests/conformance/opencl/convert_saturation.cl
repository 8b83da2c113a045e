// Saturating conversions at the edges of each type, and saturating arithmetic.
// launch: grid=2,1,1 block=32,1,1 shared=0

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 16 * g;
    float x = g == 3 ? NAN : g == 4 ? -INFINITY : fi[g] * exp2((float)g);
    long wide = (long)n << g;
    out[0] = convert_int_sat(x);
    out[1] = convert_uint_sat_rtp(x);
    vstore2(as_int2(convert_long_sat(x)), 1, out);
    vstore2(as_int2(convert_ulong_sat(x)), 2, out);
    out[6] = as_int(convert_char4_sat(vload4(g, ii) / 4));
    out[7] = as_int(convert_ushort2_sat((long2)(wide, -wide)));
    out[8] = convert_int_sat((ulong)wide) ^ convert_uint_sat(wide);
    out[9] = as_int(add_sat(as_char4(n * 77777), as_char4(n * 991231)));
    out[10] = as_int(sub_sat(as_ushort2(n * 77777), as_ushort2(n * 991231)));
    out[11] = mad_sat(n * 1000, n * 9, n) ^ mad_sat((uint)n, (uint)g, 5u);
    vstore2(as_int2(mad_sat(wide, (long)n * 999983, -wide)), 6, out);
    out[14] = mad_sat((ulong)wide, (ulong)g, (ulong)wide) >> 7;
    out[15] = abs_diff(n * 2000003, -n * 2000003) + abs((char)n) + add_sat(wide, wide) % 1001;
}
