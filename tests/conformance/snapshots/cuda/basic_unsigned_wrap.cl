// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Arithmetic on the built-in indices is unsigned and wraps at 32 bits.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    ulong before = (uint)get_local_id(0) - 1;
    long offset = (uint)get_group_id(0) - (uint)get_num_groups(0);
    __global int *out = io + 8 * i;
    out[0] = (int)(before >> 16) + ii[i] / 2;
    out[1] = (int)(before >> 32) + ii[i];
    out[2] = ((uint)get_local_id(0) - 5) % 7 + ii[i];
    out[3] = offset > 0 ? ii[i] : -ii[i];
    out[4] = ((uint)get_local_id(0) * 0x9E3779B1u) >> 20;
    out[5] = ii[i] < (uint)get_local_id(0) ? 3 : 4;
    out[6] = ii[i] / (uint)get_local_size(0);
    out[7] = sizeof(uint) + 10 * sizeof(uint);
    fo[i] = fi[i] + (float)((uint)get_local_id(0) - 32) / 1048576.0f;
}
