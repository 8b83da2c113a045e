// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// uchar4, char2, short2, double2 and longlong2 with integer promotion of components.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uchar4 pixel = ((__global const uchar4 *)ii)[i];
    short2 sample = ((__global const short2 *)ii)[i + 128];
    char2 offset = (char2)((char)(ii[i] % 100), (char)-7);
    double2 precise = (double2)(fi[i] + 1e10, -1e10);
    long2 big = (long2)(ii[i] * 5000000000L, (long)sample.x);
    ((__global uchar4 *)io)[i] = (uchar4)(pixel.y, (uchar)(pixel.x + 200), (uchar)((pixel.x + pixel.w) / 2), (uchar)255);
    ((__global short2 *)io)[128 + i] = (short2)((short)(sample.y + offset.x), (short)(sample.x * offset.y));
    ((__global long2 *)(io + 256))[i] = big;
    fo[i] = (float)(precise.x + precise.y);
}
