// Cooperative groups' reductions, scans and groups chosen at run time.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

__device__ int total(cg::thread_group group, int *scratch, int v) {
    int rank = group.thread_rank();
    for (int span = group.size() / 2; span > 0; span /= 2) {
        scratch[rank] = v;
        group.sync();
        if (rank < span) v += scratch[rank + span];
        group.sync();
    }
    return rank == 0 ? v : 0;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    __shared__ int scratch[64];
    auto block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    auto eight = cg::tiled_partition<8>(warp);
    int *out = io + 6 * i;
    out[0] = cg::reduce(warp, ii[i], cg::plus<int>()) + cg::reduce(eight, ii[i], cg::greater<int>());
    out[1] = cg::inclusive_scan(eight, ii[i]) - 3 * cg::exclusive_scan(warp, ii[i]);
    out[2] = eight.meta_group_rank() * 100 + eight.meta_group_size() * 10 + warp.meta_group_rank();
    out[3] = total(block, scratch, ii[i]);
    cg::sync(block);
    out[4] = total(eight, scratch + threadIdx.x / 8 * 8, ii[i]);
    auto half = cg::binary_partition(warp, ii[i] > 0);
    out[5] = half.size() * 100 + half.thread_rank() + 10000 * half.shfl(ii[i], 0);
    fo[i] = eight.shfl_xor(make_float2(fi[i], 2 * fi[i]), 1).y;
}
