// A value that is loaded before a barrier stays the same when the memory changes after it.
// launch: grid=1,1,1 block=128,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int s[128];
    size_t t = threadIdx.x;
    s[t] = ii[t];
    io[t] = ii[t + 128];
    __syncthreads();
    int from_shared = s[t ^ 2], from_global = io[t ^ 4];
    __syncthreads();
    s[t ^ 1] = 5;
    io[t ^ 1] = 6;
    __syncthreads();
    io[t + 128] = from_shared;
    io[t + 256] = from_global;
    io[t + 384] = s[0];
}
