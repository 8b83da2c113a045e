// CUB block load, scan, reduce and store sharing a union, a running prefix, and a warp reduction.
#include <cstdio>
#include <cub/cub.cuh>

constexpr int Threads = 96, Items = 3, Tile = Threads * Items, N = 701;

struct Larger {
    __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};
struct RunningTotal {
    int total;
    __device__ int operator()(int tileSum) {
        int before = total;
        total += tileSum;
        return before;
    }
};

__global__ void scanTiles(const int *in, int *out, int *stats) {
    using Load = cub::BlockLoad<int, Threads, Items, cub::BLOCK_LOAD_TRANSPOSE>;
    using Store = cub::BlockStore<int, Threads, Items, cub::BLOCK_STORE_TRANSPOSE>;
    using Scan = cub::BlockScan<int, Threads>;
    using Reduce = cub::BlockReduce<int, Threads>;
    using WarpReduce = cub::WarpReduce<int>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
        typename Scan::TempStorage scan;
        typename Reduce::TempStorage reduce;
    } temp;
    __shared__ typename WarpReduce::TempStorage warpTemp[Threads / 32];
    RunningTotal prefix{0};
    int mine = 0;
    for (int base = 0; base < N; base += Tile) {
        int items[Items], valid = min(Tile, N - base);
        Load(temp.load).Load(in + base, items, valid, 0);
        __syncthreads();
        for (int item : items) mine += item;
        Scan(temp.scan).ExclusiveSum(items, items, prefix);
        __syncthreads();
        Store(temp.store).Store(out + base, items, valid);
        __syncthreads();
    }
    int total = Reduce(temp.reduce).Sum(mine);
    __syncthreads();
    int largest = Reduce(temp.reduce).Reduce(mine, Larger());
    int warpSum = WarpReduce(warpTemp[threadIdx.x / 32]).Sum(mine);
    if (threadIdx.x == 0) stats[0] = total, stats[1] = largest;
    if (threadIdx.x % 32 == 0) stats[2 + threadIdx.x / 32] = warpSum;
}

int main() {
    int host[N], stats[5], *in, *out, *dStats;
    for (int i = 0; i < N; i++) host[i] = i * 71 % 43 - 15;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMalloc(&dStats, sizeof stats);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    scanTiles<<<1, Threads>>>(in, out, dStats);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    cudaMemcpy(stats, dStats, sizeof stats, cudaMemcpyDeviceToHost);
    for (int i : {1, 287, 288, 577, 700}) printf("prefix %d is %d\n", i, host[i]);
    printf("total %d largest %d\n", stats[0], stats[1]);
    printf("warps %d %d %d\n", stats[2], stats[3], stats[4]);
    return 0;
}
