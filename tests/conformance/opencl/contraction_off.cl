// FP_CONTRACT OFF keeps a product and a sum apart.
// launch: grid=2,1,1 block=32,1,1 shared=0
#pragma OPENCL FP_CONTRACT OFF

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    float2 a = vload2(g, fi) * 1.2345678f + n;
    float2 square = a;
    square *= a;
    vstore2(as_int2(a * a - square), 2 * g, io);
    io[4 * g + 2] = as_int(a.x * a.y + 0.3f);
}
