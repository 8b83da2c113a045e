// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// __syncthreads orders global memory too, not only shared memory.
// launch: grid=2,1,1 block=128,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int base = (uint)get_group_id(0) * (uint)get_local_size(0);
    io[512 + base + (uint)get_local_id(0)] = ii[base + (uint)get_local_id(0)] + 5;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    io[base + (uint)get_local_id(0)] = io[512 + base + (uint)get_local_size(0) - 1 - (uint)get_local_id(0)];
}
