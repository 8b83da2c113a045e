// Each shape and type of wmma, against a product on the host.
// flags: -arch=sm_80
#include <cstdio>
#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;
constexpr int Stride = 32;

template <int M, int N, int K, class In, class Stored, class Out>
__global__ void product(const Stored *a, const Stored *b, Out *c) {
    fragment<matrix_a, M, N, K, In, row_major> left;
    fragment<matrix_b, M, N, K, In, col_major> right;
    fragment<accumulator, M, N, K, Out> sum;
    load_matrix_sync(left, a, Stride);
    load_matrix_sync(right, b, Stride);
    load_matrix_sync(sum, c, Stride, mem_col_major);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c + Stride * Stride, sum, Stride, mem_row_major);
}

template <int M, int N, int K, class In, class Out, class Stored = In> void check(const char *name) {
    Stored *a;
    Out *c;
    cudaMallocManaged(&a, 2 * Stride * Stride * sizeof *a);
    cudaMallocManaged(&c, 2 * Stride * Stride * sizeof *c);
    for (int i = 0; i < 2 * Stride * Stride; ++i)
        a[i] = Stored(float((i * 5 + i / 7) % 9 - 4)), c[i] = Out(float(i % 11));
    Stored *b = a + Stride * Stride;
    product<M, N, K, In><<<1, 32>>>(a, b, c);
    cudaDeviceSynchronize();
    int wrong = 0;
    for (int i = 0; i < M * N; ++i) {
        float sum = c[i % N * Stride + i / N];
        for (int k = 0; k < K; ++k) sum += float(a[i / N * Stride + k]) * float(b[i % N * Stride + k]);
        wrong += sum != float(c[(Stride + i / N) * Stride + i % N]);
    }
    printf("%s %dx%dx%d: %d wrong\n", name, M, N, K, wrong);
}

int main() {
    check<32, 8, 16, half, float>("half");
    check<8, 32, 16, half, half>("half");
    check<16, 16, 16, __nv_bfloat16, float>("bfloat16");
    check<16, 16, 16, signed char, int>("char");
    check<16, 16, 8, precision::tf32, float, float>("tf32");
    check<8, 8, 4, double, double>("double");
}
