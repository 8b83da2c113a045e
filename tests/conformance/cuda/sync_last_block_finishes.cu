// Blocks publish partial sums behind __threadfence, and the last to arrive combines them.
// launch: grid=8,1,1 block=128,1,1 shared=0
// oclgrind: no, since it cannot see the fence
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int sums[128];
    __shared__ bool is_last;
    volatile int *partials = io + 16;
    unsigned *arrivals = reinterpret_cast<unsigned *>(io + 1);
    int t = threadIdx.x;
    sums[t] = ii[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int span = 64; span > 0; span >>= 1) {
        if (t < span)
            sums[t] += sums[t + span];
        __syncthreads();
    }
    if (t == 0) {
        partials[blockIdx.x] = sums[0];
        __threadfence();
        is_last = atomicAdd(arrivals, 1u) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && t == 0) {
        int total = 0;
        for (int b = 0; b < gridDim.x; ++b)
            total += partials[b] * (b + 1);
        io[0] = total;
    }
}
