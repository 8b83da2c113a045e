// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// PoCL 7 moves reads of a local variable past barriers, unless it cannot tell which variable it is.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define KP_OPAQUE(pointer) ((pointer) + (get_num_groups(0) == 0))
#else
#define KP_OPAQUE(pointer) (pointer)
#endif

// modff, frexpf and remquof return parts through pointers; ldexpf and fmodf are exact.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __local int exponents_storage[64];
    __local int *exponents = KP_OPAQUE(exponents_storage);
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    float x = fi[i] * 37.0f;
    __global float *out = fo + 8 * i;
    float whole;
    int quotient;
    out[0] = modf(x, &whole);
    out[1] = whole;
    out[2] = modf(fi[i + 1], &out[3]);
    out[4] = frexp(x, &exponents[(uint)get_local_id(0)]);
    out[5] = (float)frexp(fi[i] * (double)1e40, &io[3 * i]);
    out[6] = remquo(fi[i], 0.75f, &quotient);
    out[7] = ldexp(fmod(x, 1.5f), ii[i] % 5);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[3 * i + 1] = exponents[63 - (uint)get_local_id(0)];
    io[3 * i + 2] = quotient % 8;
}
