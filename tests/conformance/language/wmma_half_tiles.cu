// A tiled half-precision matrix product on WMMA fragments, with both layouts and a scaled accumulator.
#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>
#include <type_traits>

using namespace nvcuda;
constexpr int M = 48, N = 32, K = 48;

template <class LayoutA, class LayoutB>
__global__ void product(const half *a, const half *b, float *c, wmma::layout_t layoutC) {
    constexpr bool rowA = std::is_same<LayoutA, wmma::row_major>::value;
    constexpr bool rowB = std::is_same<LayoutB, wmma::row_major>::value;
    int row = blockIdx.x * 16, column = threadIdx.x / 32 * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, LayoutA> left;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, LayoutB> right;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum, old;
    wmma::fill_fragment(sum, 0.0f);
    for (int k = 0; k < K; k += 16) {
        wmma::load_matrix_sync(left, a + (rowA ? row * K + k : k * M + row), rowA ? K : M);
        wmma::load_matrix_sync(right, b + (rowB ? k * N + column : column * K + k), rowB ? N : K);
        wmma::mma_sync(sum, left, right, sum);
    }
    bool rowC = layoutC == wmma::mem_row_major;
    float *tile = c + (rowC ? row * N + column : column * M + row);
    wmma::load_matrix_sync(old, tile, rowC ? N : M, layoutC);
    for (int i = 0; i < sum.num_elements; i++) sum.x[i] = 2 * sum.x[i] - old.x[i];
    wmma::store_matrix_sync(tile, sum, rowC ? N : M, layoutC);
}

void show(const char *label, const float *c) {
    cudaDeviceSynchronize();
    long sum = 0;
    for (int i = 0; i < M * N; i++) sum += long(c[i]) * (i % 101 + 1);
    printf("%s corners %d %d sum %ld\n", label, int(c[1]), int(c[M * N - 2]), sum);
}

int main() {
    half *a, *b;
    float *c;
    cudaMallocManaged(&a, M * K * sizeof(half));
    cudaMallocManaged(&b, K * N * sizeof(half));
    cudaMallocManaged(&c, M * N * sizeof(float));
    for (int i = 0; i < M * K; i++) a[i] = __float2half((i * 3 + i / 11) % 7 - 3);
    for (int i = 0; i < K * N; i++) b[i] = __float2half((i * 2 + i / 13) % 9 - 4);
    for (int i = 0; i < M * N; i++) c[i] = i % 5;
    product<wmma::row_major, wmma::col_major><<<M / 16, 64>>>(a, b, c, wmma::mem_row_major);
    show("row col", c);
    product<wmma::row_major, wmma::row_major><<<M / 16, 64>>>(a, b, c, wmma::mem_col_major);
    show("row row", c);
    product<wmma::col_major, wmma::row_major><<<M / 16, 64>>>(a, b, c, wmma::mem_row_major);
    show("col row", c);
    product<wmma::col_major, wmma::col_major><<<M / 16, 64>>>(a, b, c, wmma::mem_col_major);
    show("col col", c);
    return 0;
}
