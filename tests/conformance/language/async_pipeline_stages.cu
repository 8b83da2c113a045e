// Double-buffered tiles through a block-scoped cuda::pipeline, and through the pipeline primitives.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

namespace cg = cooperative_groups;
constexpr int Threads = 48, Tiles = 5, Blocks = 3, Count = Threads * Tiles * Blocks;

__global__ void withPipeline(const int *in, int *out) {
    __shared__ int stage[2][Threads];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    const int *mine = in + blockIdx.x * Tiles * Threads;
    int sum = 0;
    for (int tile = 0, fetched = 0; tile < Tiles; tile++) {
        for (; fetched < Tiles && fetched < tile + 2; fetched++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, stage[fetched % 2], mine + fetched * Threads, sizeof stage[0], pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        sum += stage[tile % 2][Threads - 1 - threadIdx.x] * (tile + 1);
        pipe.consumer_release();
    }
    out[blockIdx.x * Threads + threadIdx.x] = sum;
}

__global__ void withPrimitives(const int *in, int *out) {
    __shared__ int stage[2][Threads];
    const int *mine = in + blockIdx.x * Tiles * Threads + threadIdx.x;
    __pipeline_memcpy_async(&stage[0][threadIdx.x], mine, sizeof(int));
    __pipeline_commit();
    int sum = 0;
    for (int tile = 0; tile < Tiles; tile++) {
        if (tile + 1 < Tiles)
            __pipeline_memcpy_async(&stage[(tile + 1) % 2][threadIdx.x], mine + (tile + 1) * Threads,
                                    sizeof(int));
        __pipeline_commit();
        __pipeline_wait_prior(1);
        __syncthreads();
        sum = sum * 3 + stage[tile % 2][(threadIdx.x + 17) % Threads];
        __syncthreads();
    }
    out[blockIdx.x * Threads + threadIdx.x] = sum;
}

void show(const char *label, const int *out) {
    cudaDeviceSynchronize();
    for (int b = 0; b < Blocks; b++) {
        long sum = 0;
        for (int t = 0; t < Threads; t++) sum += out[b * Threads + t] * (t + 1);
        printf("%s block %d sum %ld\n", label, b, sum);
    }
}

int main() {
    int *in, *out;
    cudaMallocManaged(&in, Count * sizeof(int));
    cudaMallocManaged(&out, Blocks * Threads * sizeof(int));
    for (int i = 0; i < Count; i++) in[i] = i * 61 % 173 - 50;
    withPipeline<<<Blocks, Threads>>>(in, out);
    show("pipeline", out);
    withPrimitives<<<Blocks, Threads>>>(in, out);
    show("primitives", out);
    return 0;
}
