// Reductions and scans over a block. Each has one algorithm, whichever the program names: warps work by shuffles, and
// then share their totals.
#pragma once
#include <kport/cub/warp.h>

namespace cub {
enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
    BLOCK_REDUCE_RAKING,
    BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace detail {
// The base of a block's collectives. Without the caller's storage, one has shared memory of its own.
template <class Storage> class collective {
    __device__ static Storage &own_storage() {
        __shared__ Storage own;
        return own;
    }

  protected:
    Storage &shared;
    const int rank;

  public:
    using TempStorage = Storage;
    __device__ collective() : shared(own_storage()), rank(thread_rank()) {}
    __device__ collective(Storage &storage) : shared(storage), rank(thread_rank()) {}
};

// The lanes of a thread's warp. The last warp of a block may be short.
template <int Threads> __device__ int lanes_in_warp(int rank) {
    return Threads % 32 == 0 || rank < Threads / 32 * 32 ? 32 : Threads % 32;
}
template <int Threads> __device__ unsigned mask_of_warp(int rank) {
    return Threads % 32 == 0 ? ~0u : ~0u >> (32 - lanes_in_warp<Threads>(rank));
}
} // namespace detail

template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1, int = 0>
class BlockReduce : public detail::collective<detail::room<T, (X * Y * Z + 31) / 32>> {
    static constexpr int threads = X * Y * Z, warps = (threads + 31) / 32;

  public:
    using detail::collective<detail::room<T, warps>>::collective;

    template <class Op> __device__ T Reduce(T value, Op op, int count = threads) {
        const int rank = this->rank, left = (count < threads ? count : threads) - rank / 32 * 32;
        value = detail::reduce_lanes<32>(detail::mask_of_warp<threads>(rank), 32, rank % 32,
                                         left < 32 ? left : 32, value, op);
        if (rank % 32 == 0) this->shared[rank / 32] = value;
        __syncthreads();
        if (rank == 0) {
#pragma unroll
            for (int warp = 1; warp < warps; warp++)
                if (warp * 32 < count) value = op(value, this->shared[warp]);
        }
        return value;
    }
    template <int N, class Op> __device__ T Reduce(T (&items)[N], Op op) {
        return Reduce(detail::reduce_items(items, op), op);
    }
    __device__ T Sum(T value, int count = threads) { return Reduce(value, cub::Sum(), count); }
    template <int N> __device__ T Sum(T (&items)[N]) { return Reduce(items, cub::Sum()); }
};

template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
class BlockScan : public detail::collective<detail::room<T, (X * Y * Z + 31) / 32 + 1>> {
    static constexpr int threads = X * Y * Z, warps = (threads + 31) / 32;
    template <class F> using if_function = detail::when<!std::is_convertible<F, T>::value>;

    // Gives the total of the earlier threads, which means nothing in the first.
    template <class Op> __device__ T before_thread(T value, Op &op, T &total) {
        const int rank = this->rank, lane = rank % 32, lanes = detail::lanes_in_warp<threads>(rank);
        const unsigned mask = detail::mask_of_warp<threads>(rank);
        value = detail::scan_lanes<32>(mask, 32, lane, lanes, value, op);
        T before = detail::shuffle<detail::from::below>(mask, value, 1);
        if (lane == lanes - 1) this->shared[rank / 32] = value;
        __syncthreads();
        total = this->shared[0];
#pragma unroll
        for (int warp = 1; warp < warps; warp++) {
            if (warp == rank / 32) before = lane == 0 ? total : T(op(total, before));
            total = op(total, this->shared[warp]);
        }
        return before;
    }

    template <bool IsInclusive, int N, class Op>
    __device__ static void scan_items(T (&in)[N], T (&out)[N], Op &op, T before, bool has_before) {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const T through = k > 0 || has_before ? T(op(before, in[k])) : in[k];
            out[k] = IsInclusive ? through : before;
            before = through;
        }
    }
    template <bool IsInclusive, int N, class Op>
    __device__ void scan(T (&in)[N], T (&out)[N], Op op, T &total) {
        scan_items<IsInclusive>(in, out, op, before_thread(detail::reduce_items(in, op), op, total),
                                this->rank > 0);
    }
    template <bool IsInclusive, int N, class Op>
    __device__ void scan_after(T (&in)[N], T (&out)[N], Op &op, T initial, T before) {
        scan_items<IsInclusive>(in, out, op, this->rank == 0 ? initial : T(op(initial, before)), true);
    }
    // The first warp calls `prefix` with the block's total, and the first lane's result stands before the block.
    template <bool IsInclusive, int N, class Op, class Prefix>
    __device__ void scan_with(T (&in)[N], T (&out)[N], Op op, Prefix &prefix) {
        T total;
        const T before = before_thread(detail::reduce_items(in, op), op, total);
        if (this->rank < 32) {
            const T initial = prefix(total);
            if (this->rank == 0) this->shared[warps] = initial;
        }
        __syncthreads();
        scan_after<IsInclusive>(in, out, op, this->shared[warps], before);
    }

  public:
    using detail::collective<detail::room<T, warps + 1>>::collective;

    template <int N, class Op> __device__ void InclusiveScan(T (&in)[N], T (&out)[N], Op op, T &total) {
        scan<true>(in, out, op, total);
    }
    template <int N, class Op, class = if_function<Op>>
    __device__ void ExclusiveScan(T (&in)[N], T (&out)[N], Op op, T &total) {
        scan<false>(in, out, op, total);
    }
    template <int N, class Op>
    __device__ void ExclusiveScan(T (&in)[N], T (&out)[N], T initial, Op op, T &total) {
        scan_after<false>(in, out, op, initial, before_thread(detail::reduce_items(in, op), op, total));
    }
    template <int N, class Op, class Prefix, class = if_function<Op>, class = if_function<Prefix>>
    __device__ void InclusiveScan(T (&in)[N], T (&out)[N], Op op, Prefix &prefix) {
        scan_with<true>(in, out, op, prefix);
    }
    template <int N, class Op, class Prefix, class = if_function<Op>, class = if_function<Prefix>>
    __device__ void ExclusiveScan(T (&in)[N], T (&out)[N], Op op, Prefix &prefix) {
        scan_with<false>(in, out, op, prefix);
    }
    template <int N, class Op> __device__ void InclusiveScan(T (&in)[N], T (&out)[N], Op op) {
        T total;
        scan<true>(in, out, op, total);
    }
    template <int N, class Op> __device__ void ExclusiveScan(T (&in)[N], T (&out)[N], Op op) {
        T total;
        scan<false>(in, out, op, total);
    }
    template <int N, class Op, class = if_function<Op>>
    __device__ void ExclusiveScan(T (&in)[N], T (&out)[N], T initial, Op op) {
        T total;
        ExclusiveScan(in, out, initial, op, total);
    }

    template <int N, class... Rest> __device__ void InclusiveSum(T (&in)[N], T (&out)[N], Rest &...rest) {
        InclusiveScan(in, out, Sum(), rest...);
    }
    template <int N> __device__ void ExclusiveSum(T (&in)[N], T (&out)[N]) {
        ExclusiveScan(in, out, T(), Sum());
    }
    template <int N> __device__ void ExclusiveSum(T (&in)[N], T (&out)[N], T &total) {
        ExclusiveScan(in, out, T(), Sum(), total);
    }
    template <int N, class Prefix, class = if_function<Prefix>>
    __device__ void ExclusiveSum(T (&in)[N], T (&out)[N], Prefix &prefix) {
        scan_with<false>(in, out, Sum(), prefix);
    }

#define KPORT_ONE_ITEM(name)                                                                                 \
    template <class... Rest> __device__ void name(T in, T &out, Rest &&...rest) {                            \
        T item[1] = {in};                                                                                    \
        name(item, item, rest...);                                                                           \
        out = item[0];                                                                                       \
    }
    KPORT_ONE_ITEM(InclusiveScan)
    KPORT_ONE_ITEM(ExclusiveScan)
    KPORT_ONE_ITEM(InclusiveSum)
    KPORT_ONE_ITEM(ExclusiveSum)
#undef KPORT_ONE_ITEM
};
} // namespace cub
