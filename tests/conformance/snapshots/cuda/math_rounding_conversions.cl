// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Conversions round in the named direction and send ties to even.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float x = ii[i] * 0.25f;
    int odd = ii[i] * 1000003 + 1;
    __global int *out = io + 8 * i;
    out[0] = convert_int_sat_rte(x);
    out[1] = convert_int_sat_rtn(x);
    out[2] = convert_int_sat_rtp(x);
    out[3] = convert_int_sat_rtz(x) + 1000 * convert_int_sat_rte(ii[i] * 0.5);
    out[4] = convert_uint_sat_rte(fabs(x));
    out[5] = convert_uint_sat_rtz(fabs(fi[i]) * 1073741824.0f);
    out[6] = convert_int_sat(convert_float_rtn(odd)) - convert_int_sat(convert_float_rtz(odd));
    out[7] = (int)(convert_long_sat_rtn(fi[i] * 1099511627776.0f) >> 30) + (int)convert_long_sat(round(x));
    fo[3 * i] = rint(x);
    fo[3 * i + 1] = round(x);
    fo[3 * i + 2] = trunc(x) + 0.5f * ceil(fi[i]);
}
