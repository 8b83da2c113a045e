// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// The rounding conversions saturate when the value is out of range.
// launch: grid=1,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_local_id(0);
    float x = fi[i] * 2.0e9f;
    io[i] = convert_int_sat_rtz(x);
    io[64 + i] = (int)convert_uint_sat_rte(x);
}
