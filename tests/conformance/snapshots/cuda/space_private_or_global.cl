// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// A store through a pointer that is private for some threads and global for others.
// launch: grid=2,1,1 block=64,1,1 shared=0
// Intel's vectoriser loses stores through a private address that has been an integer.
#ifdef cl_intel_vec_len_hint
#pragma OPENCL EXTENSION cl_intel_vec_len_hint : enable
__attribute__((intel_vec_len_hint(1)))
#endif
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int own = 1;
    ulong target = i & 4 ? (ulong)(io + 384 + i) : (ulong)&own | 0x300000000000000ul;
    int value = ii[i];
    (target >> 56) == 3 ? (*(int *)(target & 0xfffffffffffffful) = value) : (*(__global int *)target = value);
    io[i] = own;
}
