// A volatile variable holds a rounded product, which no later sum is fused with.
// launch: grid=2,1,1 block=32,1,1 shared=0

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    float a = 1.0f + (float)(ii[g] | 1) * 0x1p-12f;
    volatile float square = a * a;
    io[g] = as_int(square - 1.0f);
}
