// Tiles of several warps, and a shared array of bytes that is read as words.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cstdio>

namespace cg = cooperative_groups;

__global__ void run(double *out) {
    __shared__ cg::block_tile_memory<256> scratch;
    __shared__ char bytes[256];
    auto block = cg::this_thread_block(scratch);
    auto tile = cg::tiled_partition<64>(block);
    int t = threadIdx.x;
    bytes[t] = t;
    block.sync();
    double sum = cg::reduce(tile, t + 0.5, cg::plus<double>());
    for (int round = 0; round < tile.meta_group_rank(); round++)
        sum += tile.shfl(t * round, 40) + tile.any(t == 200);
    if (tile.thread_rank() == 63)
        out[tile.meta_group_rank()] = sum + ((unsigned *)bytes)[t / 4] % 1000;
}

int main() {
    double *out, host[4];
    cudaMalloc(&out, sizeof host);
    run<<<1, 256>>>(out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("%.1f %.1f %.1f %.1f\n", host[0], host[1], host[2], host[3]);
}
