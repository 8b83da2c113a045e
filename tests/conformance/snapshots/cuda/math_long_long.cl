// Translated from CUDA by kport. Launch with global = grid * block and local = block.

// 64-bit multiplication, division, shifts, comparisons and literals.
// launch: grid=2,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    ulong state = (ulong)ii[i] + (1UL << 45);
    for (int round_ = 0; round_ < 3; ++round_) {
        state *= 0xD1342543DE82EF95UL;
        state ^= state >> 29;
    }
    long balance = (long)ii[i] * 123456789012l - 77;
    long divisor = 1000003L + ii[i + 1];
    io[6 * i] = (int)(state >> 32);
    io[6 * i + 1] = (int)(state % 4000000007ul);
    io[6 * i + 2] = (int)(balance / divisor);
    io[6 * i + 3] = (int)(balance % divisor);
    io[6 * i + 4] = (int)(balance >> 37) + 10000 * (balance < state);
    io[6 * i + 5] = (int)sizeof(long) + (int)((1L << (i % 63)) % 1009);
    fo[i] = (float)balance * 1e-12f;
}
