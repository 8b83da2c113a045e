// The C++ library in device code, with objects that host code has made.
// flags: -std=c++20 --expt-relaxed-constexpr -arch=sm_80
#include <algorithm>
#include <bit>
#include <complex>
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/std/bit>
#include <cuda/std/complex>
#include <cuda/std/optional>
#include <cuda/std/tuple>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>

namespace cg = cooperative_groups;
namespace cs = cuda::std;

struct Tag {};
struct Tracked {
    int *alive;
    __host__ __device__ Tracked(int *alive) : alive(alive) { ++*alive; }
    __host__ __device__ Tracked(const Tracked &other) : Tracked(other.alive) {}
    __host__ __device__ ~Tracked() { --*alive; }
};

__global__ void vocabulary(int *out, std::tuple<char, double, Tag, short> given, std::optional<short> maybe,
                           std::span<const int> sorted, std::complex<float> z) {
    auto [c, d, tag, s] = given;
    *out++ = c + d * 10 + s * 100 + std::get<short>(given) + maybe.value_or(0);
    int a = 0, b = 0;
    cs::tie(a, cs::ignore, b) = cs::make_tuple(3, 4, 5.5);
    cs::tuple joined = cs::tuple_cat(cs::tuple(a, b), cs::make_pair(6, 'a'));
    *out++ = cs::apply([](auto... parts) { return (parts + ...); }, joined) +
             1000 * cs::tuple_size_v<decltype(joined)>;
    cs::tuple<long, int> wide = cs::make_tuple(1, 2);
    cs::tie(a, b) = cs::tie(cs::get<1>(wide), cs::get<2>(joined));
    *out++ = (wide < cs::tuple(1, 3)) + 2 * (wide == cs::tuple(1, 2)) + 10 * a + 100 * b;
    int alive = 0;
    {
        cs::optional<Tracked> first, second(&alive);
        first = second;
        *out = alive;
        second.reset();
        *out += 10 * alive + 100 * (second == cs::nullopt) + 1000 * (cs::optional(4) < 5);
    }
    *out++ += 10000 * alive;
    *out++ = std::find(sorted.begin(), sorted.end(), 6) - sorted.begin() + 10 * std::gcd(84, 36) +
             1000 * std::accumulate(sorted.begin(), sorted.last(2).begin(), 0) +
             *std::max_element(sorted.begin(), sorted.end());
    unsigned bits = sorted[4];
    *out++ = cs::popcount(bits) + 10 * cs::countr_zero(bits) + 100 * cs::bit_ceil(bits) +
             cs::rotl((unsigned char)bits, 5);
    cs::complex<double> w(z.real(), z.imag());
    for (auto result :
         {w / (w + 2.0), cs::sqrt(-w), cs::exp(w), cs::pow(w, 3), cs::tan(w), cs::log(w) * cs::abs(w)})
        *out++ = lround(1000 * result.real()), *out++ = lround(1000 * result.imag());
}

__global__ void together(int *out, const int *in, cuda::atomic<short> *small) {
    __shared__ int tile[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    cg::invoke_one(block, [&] { init(&barrier, block.size()); });
    cg::memcpy_async(block, tile, in, sizeof tile);
    cg::wait(block);
    int value = tile[63 - threadIdx.x];
    for (int round = 0; round < 3; ++round) {
        barrier.arrive_and_wait();
        tile[threadIdx.x] = value;
        barrier.wait(barrier.arrive());
        value += tile[(threadIdx.x + 33) % 64];
    }
    cuda::atomic_ref<int, cuda::thread_scope_device> total(out[0]), cursor(out[1]);
    cg::reduce_update_async(warp, total, value * int(threadIdx.x), cg::plus<int>());
    atomicAdd(out + 2, cg::exclusive_scan_update(warp, cursor, 1));
    small[threadIdx.x % 2] += threadIdx.x;
}

int main() {
    int *out, *in;
    cuda::atomic<short> *small;
    cudaMallocManaged(&out, 21 * sizeof(int));
    cudaMallocManaged(&in, 64 * sizeof(int));
    cudaMallocManaged(&small, 2 * sizeof *small);
    std::fill_n(out, 21, 0);
    small[0] = small[1] = 0;
    for (int i = 0; i < 64; ++i) in[i] = i * i + i;
    vocabulary<<<1, 1>>>(out, {1, 2.5, Tag(), 3}, 7000, {in, 6}, {0.5f, -1.25f});
    together<<<1, 64>>>(out + 18, in, small);
    cudaDeviceSynchronize();
    for (int i = 0; i < 21; ++i) printf("%d\n", out[i]);
    printf("%d %d\n", small[0].load(), small[1].load());
}
