// cuda::std atomic, tuple, optional, complex, span and array in a kernel, with scoped cuda::atomic_ref.
#include <cstdio>
#include <cuda/atomic>
#include <cuda/std/array>
#include <cuda/std/atomic>
#include <cuda/std/complex>
#include <cuda/std/optional>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <new>

struct Totals {
    cuda::std::atomic<int> squares{0};
    cuda::atomic<unsigned, cuda::thread_scope_device> roots{0};
    int largest = 0, remainders = 0;
    float real = 0, imaginary = 0;
};

__host__ __device__ cuda::std::optional<int> exactRoot(int v) {
    for (int r = 0; r * r <= v; r++)
        if (r * r == v) return r;
    return cuda::std::nullopt;
}

__device__ cuda::std::tuple<int, int> divide(int a, int b) { return cuda::std::make_tuple(a / b, a % b); }

__global__ void survey(cuda::std::span<const int> values, cuda::std::array<int, 3> divisors, Totals *totals) {
    __shared__ int blockSum;
    if (threadIdx.x == 0) blockSum = 0;
    __syncthreads();
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < values.size()) {
        if (auto root = exactRoot(values[i])) {
            totals->squares++;
            totals->roots.fetch_or(1u << *root, cuda::memory_order_relaxed);
        }
        auto [quotient, remainder] = divide(values[i], divisors[i % divisors.size()]);
        cuda::atomic_ref<int, cuda::thread_scope_block>(blockSum).fetch_add(remainder);
        cuda::atomic_ref<int, cuda::thread_scope_device>(totals->largest).fetch_max(quotient);
        cuda::std::complex<float> z(remainder, quotient % 4);
        z = z * z + cuda::std::conj(z);
        cuda::atomic_ref<float, cuda::thread_scope_device>(totals->real).fetch_add(z.real());
        cuda::atomic_ref<float, cuda::thread_scope_device>(totals->imaginary).fetch_add(z.imag());
    }
    __syncthreads();
    if (threadIdx.x == 0) cuda::atomic_ref<int, cuda::thread_scope_device>(totals->remainders) += blockSum;
}

int main() {
    const int n = 141;
    int *values;
    Totals *totals;
    cudaMallocManaged(&values, n * sizeof(int));
    cudaMallocManaged(&totals, sizeof(Totals));
    new (totals) Totals;
    for (int i = 0; i < n; i++) values[i] = i * 43 % 211;
    cuda::std::span<const int> all(values, n);
    survey<<<3, 48>>>(all.subspan(4), {3, 7, 11}, totals);
    cudaDeviceSynchronize();
    printf("squares %d roots %x\n", totals->squares.load(), totals->roots.load());
    printf("largest %d remainders %d\n", totals->largest, totals->remainders);
    printf("complex sum %d %d\n", int(totals->real), int(totals->imaginary));
    printf("host roots %d %d last %d\n", exactRoot(169).value_or(-1), exactRoot(170).value_or(-1),
           all.back());
    return 0;
}
