// Threads leave a loop of barriers at different times, inside a helper and a lambda.
// launch: grid=2,1,1 block=128,1,1 shared=0
__device__ bool step(int *tile, int round, int &value) {
    if (threadIdx.x >= 128 >> round) return false;
    tile[threadIdx.x] = value;
    __syncthreads();
    value += tile[threadIdx.x ^ 1];
    __syncthreads();
    return true;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    __shared__ int tile[128];
    int value = ii[i], history[3] = {1, 2, 3};
    auto finish = [&] { io[i] = value + history[i % 3]; };
    for (int round = 0; round < 3; ++round) {
        if (!step(tile, round, value)) return finish();
        history[round] += value;
    }
    fo[i] = __syncthreads_count(value > 0);
    finish();
}
