// Partial masks in branches, matches, wide shuffles and a wait after continue.
// launch: grid=2,1,1 block=96,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x & 31, v = ii[i], *out = io + 5 * i;
    unsigned odd = __ballot_sync(~0u, v & 1);
    if (v & 1) out[0] = __shfl_sync(odd, v, __ffs(odd) - 1) + __reduce_add_sync(odd, v);
    else out[0] = __popc(__ballot_sync(~odd, v > 0));
    out[1] = __match_any_sync(~0u, v & 3);
    out[2] = __shfl_xor_sync(~0u, v * 10000000019ll, 7) >> 20;
    int sum = 0;
    for (int round = 0; round < 4; ++round) {
        if ((threadIdx.x / 32 + round) % 3 == 0) continue;
        sum = sum * 2 + (round > 1 && __any_sync(~0u, v > 900 + 20 * round) ? __shfl_up_sync(~0u, v, round) : 1);
    }
    out[3] = sum;
    switch (threadIdx.x / 32) {
    case 0: out[4] = __shfl_sync(~0u, v, 3); break;
    case 1: do { v = __shfl_down_sync(~0u, v, 1) / 4; } while (__any_sync(~0u, v > 5));
    default: out[4] = v;
    }
    fo[i] = __shfl_down_sync(~0u, (double)fi[i], lane % 3, 8);
}
