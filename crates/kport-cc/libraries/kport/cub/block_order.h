// The collectives that order a block's items or compare neighbours: sorts, differences and histograms.
#pragma once
#include <kport/cub/block_move.h>
#include <kport/parallel/sort.h>

namespace cub {
enum BlockHistogramAlgorithm { BLOCK_HISTO_SORT, BLOCK_HISTO_ATOMIC };

namespace detail {
template <class Key, class Value, int Size> union sort_storage {
    room<Key, Size> keys;
    room<Value, Size> values;
};

// The new place of item i, when its run of `width` items is merged with the neighbouring one. A binary search counts
// the items of the other run that go before it.
template <class It, class Key, class Less>
__device__ index place_in_merge(It keys, index size, index width, index i, const Key &key, Less &less) {
    const index begin = i & ~(2 * width - 1), middle = lesser(begin + width, size),
                end = lesser(middle + width, size);
    const bool is_left = i < middle;
    return i - middle + bisect(is_left ? middle : begin, is_left ? end : middle, [&](index j) {
               return is_left ? bool(less(keys[j], key)) : !less(key, keys[j]);
           });
}

// A stable merge sort. Each thread keeps its items and follows their places, so values move only once, at the end.
template <class Key, class Value, int Threads, int N>
class block_sort : public collective<sort_storage<Key, Value, Threads * N>> {
  protected:
    template <class Less>
    __device__ void sort_keys(Key (&keys)[N], int (&ranks)[N], Less less, int count, places result) {
        Key *tile = &this->shared.keys[0];
#pragma unroll
        for (int k = 0; k < N; k++) ranks[k] = this->rank * N + k, tile[ranks[k]] = keys[k];
        for (int width = 1; width < Threads * N; width *= 2) {
            __syncthreads();
#pragma unroll
            for (int k = 0; k < N; k++)
                if (ranks[k] < count) ranks[k] = place_in_merge(tile, count, width, ranks[k], keys[k], less);
            __syncthreads();
#pragma unroll
            for (int k = 0; k < N; k++) tile[ranks[k]] = keys[k];
        }
        __syncthreads();
        detail::load(result, tile, keys);
    }
    template <class Less> __device__ void sort(Less less, int count, places result, Key (&keys)[N]) {
        int ranks[N];
        sort_keys(keys, ranks, less, count, result);
    }
    template <class Less>
    __device__ void sort(Less less, int count, places result, Key (&keys)[N], Value (&values)[N]) {
        int ranks[N];
        sort_keys(keys, ranks, less, count, result);
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++) this->shared.values[ranks[k]] = values[k];
        __syncthreads();
        detail::load(result, &this->shared.values[0], values);
    }

  public:
    using collective<sort_storage<Key, Value, Threads * N>>::collective;
};
} // namespace detail

template <class Key, int X, int N, class Value = NullType, int = 4, bool = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int = 0, int Y = 1, int Z = 1, int = 0>
class BlockRadixSort : public detail::block_sort<Key, Value, X * Y * Z, N> {
    static constexpr int threads = X * Y * Z, bits = 8 * sizeof(Key);

  public:
    using detail::block_sort<Key, Value, threads, N>::block_sort;

#define KPORT_SORT(name, is_descending, result)                                                              \
    __device__ void name(Key(&keys)[N], int begin = 0, int end = bits) {                                     \
        this->sort(detail::by_digit{{begin, end - begin, is_descending}}, threads *N,                        \
                   detail::result(this->rank), keys);                                                        \
    }                                                                                                        \
    __device__ void name(Key(&keys)[N], Value(&values)[N], int begin = 0, int end = bits) {                  \
        this->sort(detail::by_digit{{begin, end - begin, is_descending}}, threads *N,                        \
                   detail::result(this->rank), keys, values);                                                \
    }
    KPORT_SORT(Sort, false, blocked<N>)
    KPORT_SORT(SortDescending, true, blocked<N>)
    KPORT_SORT(SortBlockedToStriped, false, striped<threads>)
    KPORT_SORT(SortDescendingBlockedToStriped, true, striped<threads>)
#undef KPORT_SORT
};

template <class Key, int X, int N, class Value = NullType, int Y = 1, int Z = 1>
class BlockMergeSort : public detail::block_sort<Key, Value, X * Y * Z, N> {
    static constexpr int size = X * Y * Z * N;

  public:
    using detail::block_sort<Key, Value, X * Y * Z, N>::block_sort;

#define KPORT_SORT(name)                                                                                     \
    template <class Less> __device__ void name(Key(&keys)[N], Less less, int count = size, Key = Key()) {    \
        this->sort(less, count < size ? count : size, detail::blocked<N>(this->rank), keys);                 \
    }                                                                                                        \
    template <class Less, class = detail::when<!std::is_arithmetic<Less>::value>>                            \
    __device__ void name(Key(&keys)[N], Value(&values)[N], Less less, int count = size, Key = Key()) {       \
        this->sort(less, count < size ? count : size, detail::blocked<N>(this->rank), keys, values);         \
    }
    KPORT_SORT(Sort)
    KPORT_SORT(StableSort)
#undef KPORT_SORT
};

namespace detail {
// Gives each thread the items next to its own.
template <class T, int Threads> class neighbours : public collective<room<T, 2 * Threads>> {
  protected:
    template <int N> __device__ void publish(T (&items)[N]) {
        this->shared[this->rank] = items[0];
        this->shared[Threads + this->rank] = items[N - 1];
        __syncthreads();
    }
    __device__ bool is_first() const { return this->rank == 0; }
    __device__ bool is_last() const { return this->rank == Threads - 1; }
    __device__ T previous(T before_tile) {
        return is_first() ? before_tile : T(this->shared[Threads + this->rank - 1]);
    }
    __device__ T following(T after_tile) { return is_last() ? after_tile : T(this->shared[this->rank + 1]); }

  public:
    using collective<room<T, 2 * Threads>>::collective;
};

// An operator may take the second item's place in the tile too.
template <class Op, class T>
__device__ auto differ(Op &op, const T &a, const T &b, int place, int) -> decltype(op(a, b, place)) {
    return op(a, b, place);
}
template <class Op, class T> __device__ bool differ(Op &op, const T &a, const T &b, int, long) {
    return op(a, b);
}
} // namespace detail

template <class T, int X, int Y = 1, int Z = 1, int = 0>
class BlockDiscontinuity : public detail::neighbours<T, X * Y * Z> {
    template <class Flag, int N, class Op>
    __device__ void heads(Flag (&flags)[N], T (&in)[N], Op op, bool has_edge, T edge) {
#pragma unroll
        for (int k = 0; k < N; k++)
            flags[k] =
                (k == 0 && this->is_first() && !has_edge) ||
                detail::differ(op, k > 0 ? in[k - 1] : this->previous(edge), in[k], this->rank * N + k, 0);
    }
    template <class Flag, int N, class Op>
    __device__ void tails(Flag (&flags)[N], T (&in)[N], Op op, bool has_edge, T edge) {
#pragma unroll
        for (int k = 0; k < N; k++)
            flags[k] = (k == N - 1 && this->is_last() && !has_edge) ||
                       detail::differ(op, in[k], k < N - 1 ? in[k + 1] : this->following(edge),
                                      this->rank * N + k + 1, 0);
    }

  public:
    using detail::neighbours<T, X * Y * Z>::neighbours;

    template <int N, class Flag, class Op> __device__ void FlagHeads(Flag (&flags)[N], T (&in)[N], Op op) {
        this->publish(in), heads(flags, in, op, false, in[0]);
    }
    template <int N, class Flag, class Op>
    __device__ void FlagHeads(Flag (&flags)[N], T (&in)[N], Op op, T before) {
        this->publish(in), heads(flags, in, op, true, before);
    }
    template <int N, class Flag, class Op> __device__ void FlagTails(Flag (&flags)[N], T (&in)[N], Op op) {
        this->publish(in), tails(flags, in, op, false, in[0]);
    }
    template <int N, class Flag, class Op>
    __device__ void FlagTails(Flag (&flags)[N], T (&in)[N], Op op, T after) {
        this->publish(in), tails(flags, in, op, true, after);
    }
    template <int N, class Flag, class Op>
    __device__ void FlagHeadsAndTails(Flag (&first)[N], Flag (&last)[N], T (&in)[N], Op op) {
        FlagHeads(first, in, op), tails(last, in, op, false, in[0]);
    }
};

template <class T, int X, int Y = 1, int Z = 1, int = 0>
class BlockAdjacentDifference : public detail::neighbours<T, X * Y * Z> {
    template <int N, class U, class Op>
    __device__ void left(T (&in)[N], U (&out)[N], Op op, int count, bool has_edge, T edge) {
        this->publish(in);
#pragma unroll
        for (int k = N - 1; k >= 0; k--) {
            T other = k > 0 ? in[k - 1] : this->previous(edge);
            if (this->rank * N + k >= count || (k == 0 && this->is_first() && !has_edge))
                out[k] = in[k];
            else
                out[k] = op(in[k], other);
        }
    }
    // Only the items before `count` have a right neighbour.
    template <int N, class U, class Op>
    __device__ void right(T (&in)[N], U (&out)[N], Op op, int count, T edge) {
        this->publish(in);
#pragma unroll
        for (int k = 0; k < N; k++) {
            T other = k < N - 1 ? in[k + 1] : this->following(edge);
            if (this->rank * N + k >= count)
                out[k] = in[k];
            else
                out[k] = op(in[k], other);
        }
    }

  public:
    using detail::neighbours<T, X * Y * Z>::neighbours;

    template <int N, class U, class Op> __device__ void SubtractLeft(T (&in)[N], U (&out)[N], Op op) {
        left(in, out, op, X * Y * Z * N, false, in[0]);
    }
    template <int N, class U, class Op>
    __device__ void SubtractLeft(T (&in)[N], U (&out)[N], Op op, T before) {
        left(in, out, op, X * Y * Z * N, true, before);
    }
    template <int N, class U, class Op>
    __device__ void SubtractLeftPartialTile(T (&in)[N], U (&out)[N], Op op, int count) {
        left(in, out, op, count, false, in[0]);
    }
    template <int N, class U, class Op>
    __device__ void SubtractLeftPartialTile(T (&in)[N], U (&out)[N], Op op, int count, T before) {
        left(in, out, op, count, true, before);
    }
    template <int N, class U, class Op> __device__ void SubtractRight(T (&in)[N], U (&out)[N], Op op) {
        right(in, out, op, X * Y * Z * N - 1, in[0]);
    }
    template <int N, class U, class Op>
    __device__ void SubtractRight(T (&in)[N], U (&out)[N], Op op, T after) {
        right(in, out, op, X * Y * Z * N, after);
    }
    template <int N, class U, class Op>
    __device__ void SubtractRightPartialTile(T (&in)[N], U (&out)[N], Op op, int count) {
        right(in, out, op, count - 1, in[0]);
    }
};

template <class T, int X, int N, int Bins, BlockHistogramAlgorithm = BLOCK_HISTO_SORT, int Y = 1, int Z = 1,
          int = 0>
struct BlockHistogram {
    struct TempStorage {
        char unused;
    };
    __device__ BlockHistogram() {}
    __device__ BlockHistogram(TempStorage &) {}

    template <class Counter> __device__ void InitHistogram(Counter *bins) {
        for (int bin = detail::thread_rank(); bin < Bins; bin += X * Y * Z) bins[bin] = 0;
    }
    template <class Counter> __device__ void Composite(T (&items)[N], Counter *bins) {
        __syncthreads();
#pragma unroll
        for (int k = 0; k < N; k++) atomicAdd(bins + items[k], Counter(1));
        __syncthreads();
    }
    template <class Counter> __device__ void Histogram(T (&items)[N], Counter *bins) {
        InitHistogram(bins), Composite(items, bins);
    }
};
} // namespace cub
