// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// Conditional expressions as lvalues, the comma operator and short-circuit side effects.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
#ifdef POCL_DEVICE_ADDRESS_BITS
    // Keeps PoCL from reordering this kernel's accesses, and from adding barriers to its loops.
    volatile uint kp_restraint = get_local_id(0);
    if (kp_restraint) kp_restraint = 0; else (void)kp_restraint;
#endif
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    int even = 1;
    int odd = 2;
    for (int lo = 0, hi = 7; lo < hi; ++lo, --hi) {
        *(ii[i + lo] & 1 ? &odd : &even) += ii[i + hi];
    }
    int calls = 0;
    bool taken = (even > 0 && ++calls) || (calls += 10, odd > 0);
    int picked = taken ? (calls++, even) : odd < -500 ? -1 : odd;
    even += 3;
    *&even *= 2;
    io[2 * i] = picked * 100 + calls;
    io[2 * i + 1] = even - odd;
    fo[i] = taken ? fi[i] : calls;
}
