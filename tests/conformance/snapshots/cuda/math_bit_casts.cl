// Translated from CUDA by kport. Launch with global = grid * block and local = block.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Bit casts between floats, doubles and integers, and the two words of a double.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    uint bits = as_uint(fi[i]);
    double wide = fi[i] + ii[i] * 1048576.0;
    long pattern = as_long(wide);
    io[4 * i] = as_int(fi[i]) >> 3;
    io[4 * i + 1] = (bits ^ (bits >> 31 ? 0xffffffffu : 0x80000000u)) >> 4;
    io[4 * i + 2] = (int)(as_long(wide) >> 32);
    io[4 * i + 3] = (int)as_long(wide) ^ (int)(pattern >> 40);
    fo[4 * i] = as_float((127 + ii[i] % 8) << 23);
    fo[4 * i + 1] = as_float(bits ^ 0x80400000u);
    fo[4 * i + 2] = (float)as_double(upsample(0x40100000 + ii[i] * 512, (uint)0));
    fo[4 * i + 3] = (float)as_double(pattern & 0x7fffffffffffffffL);
}
