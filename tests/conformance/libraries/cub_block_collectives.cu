// CUB's sorts, exchanges and differences in a block whose last warp is short, and its logical warps.
#include <cstdio>
#include <cub/cub.cuh>

constexpr int Threads = 72, Items = 3, Size = Threads * Items, Rows = 9;

struct Differs {
    __device__ bool operator()(int a, int b) const { return a != b; }
};
struct Minus {
    __device__ int operator()(int a, int b) const { return a - b; }
};
struct Larger {
    __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

__global__ void collectives(int *out) {
    const int t = threadIdx.x;
    auto keep = [&](int row, int(&items)[Items]) {
        cub::StoreDirectBlocked(t, out + row * Size, items);
        __syncthreads();
    };
    int items[Items], flags[Items], total;
    for (int k = 0; k < Items; k++) items[k] = t * Items + k;

    cub::BlockExchange<int, Threads, Items>().BlockedToStriped(items, items);
    keep(0, items);
    cub::BlockScan<int, Threads>().ExclusiveScan(items, flags, 50, Larger(), total);
    flags[0] += total;
    keep(1, flags);
    cub::BlockAdjacentDifference<int, Threads>().SubtractLeft(items, flags, Minus());
    keep(2, flags);
    for (int k = 0; k < Items; k++) items[k] = (t * Items + k) / 5;
    cub::BlockDiscontinuity<int, Threads>().FlagHeads(flags, items, Differs());
    keep(3, flags);
    cub::BlockScan<int, Threads>().InclusiveSum(t, items[0]);
    keep(4, items);
    total = cub::BlockReduce<int, Threads>().Sum(t, 50);
    if (t == 0) out[5 * Size] = total;
}

__global__ void warps(int *out) {
    const int t = threadIdx.x;
    __shared__ cub::WarpScan<int, 8>::TempStorage scans[8];
    __shared__ cub::WarpReduce<int>::TempStorage sums[2];
    int total, before;
    cub::WarpScan<int, 8>(scans[t / 8]).ExclusiveSum(t, before, total);
    const int run = cub::WarpReduce<int>(sums[t / 32]).HeadSegmentedSum(t, t % 32 % 5 == 0);
    out[7 * Size + t] = before + 3 * total + (t % 32 % 5 == 0 ? run : 0);

    float keys[2] = {t * 29 % 53 - 20.5f, t * 7 % 11 * -1.f};
    int values[2] = {t, -t};
    cub::BlockRadixSort<float, 64, 2, int>().SortDescending(keys, values);
    cub::StoreDirectBlocked(t, out + 8 * Size, values);
    cub::BlockMergeSort<float, 64, 2, int>().StableSort(keys, values, [](float a, float b) { return a < b; });
    cub::StoreDirectBlocked(t, out + 6 * Size, values);
}

int main() {
    int *out;
    cudaMallocManaged(&out, Rows * Size * sizeof(int));
    cudaMemset(out, 0, Rows * Size * sizeof(int));
    collectives<<<1, Threads>>>(out);
    warps<<<1, 64>>>(out);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    for (int row = 0; row < Rows; row++) {
        unsigned hash = 0;
        for (int i = 0; i < Size; i++) hash = hash * 31 + out[row * Size + i];
        printf("row %d hash %08x\n", row, hash);
    }
}
