// vload_half and vstore_half, with each rounding mode, from float and double.
// launch: grid=2,1,1 block=32,1,1 shared=0
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global half *out = (__global half *)(io + 16 * g);
    float4 v = vload4(g, fi) * (float4)(1.2345f, 1e-5f, 31000.7f, 1e-8f);
    vstore_half4(v, 0, out);
    vstore_half4_rtz(v, 1, out);
    vstore_half4_rtp(v, 2, out);
    vstore_half4_rtn(v, 3, out);
    vstorea_half3(v.xyz, 4, out);
    vstore_half3(v.zyx, 7, out);
    vstore_half(n * 1.000001, 24, out);
    vstore_half2_rtz(convert_double2(v.lo) / 3, 13, out);
    vstore4(vload_half4(1, out) + vloada_half3(4, out).yyxx, g, fo);
    vstore_half(0.0f, 19, out);  // some drivers write the fourth lane of three
    fo[256 + g] = vload_half(24, out);
}
