// Warps that pass values with no barrier, and all but the last without `volatile`.
// The result is that of lock-step, computed on the host. nvcc 13.0 gives it for five of the nine kernels: in
// looped_tail, unrolled_tail, scan_of_each_warp and broadcast it does not keep the accesses in order.
#include <cstdio>

__device__ void add_pair(int *to, const int *from) { *to += *from; }

// The last warp's steps stand in a loop, in a helper, and work on dynamic shared memory.
__device__ void finish(int *sums, int t) {
    for (int stride = 32; stride > 0; stride /= 2)
        if (t < stride) add_pair(sums + t, sums + t + stride);
}

__global__ void looped_tail(const int *in, int *out, int) {
    extern __shared__ int dynamic[];
    int t = threadIdx.x;
    dynamic[t] = in[t];
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 32; stride /= 2) {
        if (t < stride) dynamic[t] += dynamic[t + stride];
        __syncthreads();
    }
    if (t < 32) finish(dynamic, t);
    if (t == 0) out[0] = dynamic[0];
}

template <int BLOCK> __global__ void unrolled_tail(const int *in, int *out, int) {
    __shared__ int sums[BLOCK];
    unsigned t = threadIdx.x;
    sums[t] = in[t];
    __syncthreads();
    if (BLOCK >= 128 && t < 64) sums[t] += sums[t + 64];
    __syncthreads();
    if (t < 32) sums[t] += sums[t + 32];
    if (t < 16) sums[t] += sums[t + 16];
    if (t < 8) sums[t] += sums[t + 8];
    if (t < 4) sums[t] += sums[t + 4];
    if (t < 2) sums[t] += sums[t + 2];
    if (t == 0) out[0] = sums[0] + sums[1];
}

// The barrier is left out once the stride fits a warp.
__global__ void barrier_while_wide(const int *in, int *out, int n) {
    __shared__ int most[128];
    int t = threadIdx.x;
    most[t] = in[t];
    for (int stride = n / 2; stride > 0; stride >>= 1) {
        if (stride >= 32) __syncthreads();
        if (t < stride) most[t] = max(most[t], most[t + stride]);
    }
    if (t == 0) out[0] = most[0];
}

__global__ void scan_of_each_warp(const int *in, int *out, int) {
    __shared__ int sums[128];
    int t = threadIdx.x, lane = t & 31;
    sums[t] = in[t];
    for (int distance = 1; distance < 32; distance *= 2)
        if (lane >= distance) sums[t] += sums[t - distance];
    out[t] = sums[t];
}

__global__ void broadcast(const int *in, int *out, int) {
    __shared__ int chosen[4];
    int t = threadIdx.x;
    for (int round = 0; round < 3; ++round) {
        if (t % 32 == 29 - round) chosen[t / 32] = in[t];
        out[t] = out[t] * 3 + chosen[t / 32];
    }
}

// A block of one warp, whose indices come from memory.
__global__ void gather(const int *in, int *out, int) {
    __shared__ int values[32];
    values[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = values[in[threadIdx.x + 32] & 31];
}

struct Best {
    int value, index;
};

struct Row {
    Best *cells;
    __device__ Best &operator[](int index) const { return cells[index]; }
};

// Each row of the block is a warp, which reaches its structs through a class and a lambda.
__global__ void best_of_each_row(const int *in, int *out, int) {
    __shared__ Best best[4][32];
    Row row = {best[threadIdx.y]};
    int lane = threadIdx.x;
    row[lane] = {in[32 * threadIdx.y + lane], lane};
    auto step = [&](int distance) {
        if (lane < distance && row[lane + distance].value > row[lane].value) row[lane] = row[lane + distance];
    };
    for (int distance = 16; distance > 0; distance /= 2) step(distance);
    if (lane == 0) out[threadIdx.y] = row[0].index;
}

// Only one warp, and only for one value of an argument.
__global__ void third_warp(const int *in, int *out, int n) {
    __shared__ int values[128];
    int t = threadIdx.x;
    if (t / 32 == 2 && n == 128) {
        values[t] = in[t];
        out[t] = values[t ^ 21];
    }
}

__global__ void tail_in_global_memory(const int *in, int *out, int) {
    int t = threadIdx.x;
    out[t] = in[t];
    __syncthreads();
    if (t < 32) {
        volatile int *sums = out;
        for (int stride = 32; stride > 0; stride /= 2) sums[t] += sums[t + stride];
    }
}

int main() {
    const struct {
        const char *name;
        void (*kernel)(const int *, int *, int);
        dim3 block;
    } launches[] = {
        {"looped_tail", looped_tail, 128},
        {"unrolled_tail", unrolled_tail<128>, 128},
        {"barrier_while_wide", barrier_while_wide, 128},
        {"scan_of_each_warp", scan_of_each_warp, 128},
        {"broadcast", broadcast, 128},
        {"gather", gather, 32},
        {"best_of_each_row", best_of_each_row, dim3(32, 4)},
        {"third_warp", third_warp, 128},
        {"tail_in_global_memory", tail_in_global_memory, 64},
    };
    int host[128], *in, *out;
    for (int i = 0; i < 128; ++i) host[i] = (i * 7919 + 13) % 1009;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    for (const auto &launch : launches) {
        cudaMemset(out, 0, sizeof host);
        launch.kernel<<<1, launch.block, sizeof host>>>(in, out, 128);
        cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
        unsigned hash = 0;
        for (int value : host) hash = hash * 31 + value;
        printf("%s %d %08x\n", launch.name, host[0], hash);
    }
}
