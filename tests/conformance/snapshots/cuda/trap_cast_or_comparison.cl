// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// A cast before a sign is a cast, and two comparisons are no template argument list.
// launch: grid=1,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_local_id(0);
    int row = ii[i];
    int col = ii[64 + i];
    int limit = 300;
    fo[i] = (float)-row / 8;
    io[i] = row < limit - 1 && col > -limit;
    io[64 + i] = (uchar)(row + col) * 2;
}
