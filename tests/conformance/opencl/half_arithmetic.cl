// half scalars and vectors round after each operation.
// launch: grid=2,1,1 block=32,1,1 shared=0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

__constant half steps[3] = {0.1h, -2, 1.0f / 3};
__constant half2 pair = (half2)(1.5h, 0.3h);

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __local volatile half shared[32];
    __global half *out = (__global half *)(io + 8 * g);
    half a = fi[g], b = n;
    half4 v = convert_half4(vload4(g, fi));
    shared[get_local_id(0)] = a + steps[g % 3];
    out[0] = shared[get_local_id(0)];
    out[1] = a * b;
    a += 0.37h;
    out[2] = g & 1 ? -a : b;
    out[3] = fmax(a, b) - floor(a);
    v.xz *= pair;
    vstore4(v + b, 1, out);
    vstore4(as_half4((v > v.wzyx) & (short4)0x3c00), 2, out);
    io[8 * g + 6] = (int)(a * 100) + 1000 * (a < b) + 10000 * sizeof(a + 1);
    fo[g] = a + fi[g];
}
