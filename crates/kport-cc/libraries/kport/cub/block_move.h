// Loads, stores and exchanges of a tile, of which each thread holds a few items.
//
// In a blocked arrangement a thread's items are neighbours. In a striped one they are a block apart, and in a
// warp-striped one a warp apart.
#pragma once
#include <kport/cub/block_scan.h>

namespace cub {
enum BlockLoadAlgorithm {
    BLOCK_LOAD_DIRECT,
    BLOCK_LOAD_STRIPED,
    BLOCK_LOAD_VECTORIZE,
    BLOCK_LOAD_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE,
    BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
    BLOCK_STORE_DIRECT,
    BLOCK_STORE_STRIPED,
    BLOCK_STORE_VECTORIZE,
    BLOCK_STORE_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE,
    BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};
enum WarpLoadAlgorithm { WARP_LOAD_DIRECT, WARP_LOAD_STRIPED, WARP_LOAD_VECTORIZE, WARP_LOAD_TRANSPOSE };
enum WarpStoreAlgorithm { WARP_STORE_DIRECT, WARP_STORE_STRIPED, WARP_STORE_VECTORIZE, WARP_STORE_TRANSPOSE };

namespace detail {
// The places of one thread's items in the tile.
struct places {
    int first, stride;
    __device__ int operator[](int k) const { return first + k * stride; }
};
template <int N> __device__ places blocked(int rank) { return {rank * N, 1}; }
template <int Threads> __device__ places striped(int rank) { return {rank, Threads}; }
template <int N, int Lanes = 32> __device__ places warp_striped(int rank) {
    return {rank / Lanes * Lanes * N + rank % Lanes, Lanes};
}

template <class It, class T, int N> __device__ void load(places mine, It tile, T (&items)[N]) {
#pragma unroll
    for (int k = 0; k < N; k++) items[k] = at(tile, mine[k]);
}
template <class It, class T, int N> __device__ void load(places mine, It tile, T (&items)[N], int count) {
#pragma unroll
    for (int k = 0; k < N; k++)
        if (mine[k] < count) items[k] = at(tile, mine[k]);
}
template <class It, class T, int N, class U>
__device__ void load(places mine, It tile, T (&items)[N], int count, U beyond) {
#pragma unroll
    for (int k = 0; k < N; k++) items[k] = beyond;
    detail::load(mine, tile, items, count);
}
template <class It, class T, int N> __device__ void store(places mine, It tile, T (&items)[N]) {
#pragma unroll
    for (int k = 0; k < N; k++) at(tile, mine[k]) = items[k];
}
template <class It, class T, int N> __device__ void store(places mine, It tile, T (&items)[N], int count) {
#pragma unroll
    for (int k = 0; k < N; k++)
        if (mine[k] < count) at(tile, mine[k]) = items[k];
}

// The loads and stores of a block or a warp. Those that would transpose in shared memory go straight to their places.
template <int Threads, int N, bool IsStriped> struct tile_mover {
    struct TempStorage {
        char unused;
    };
    __device__ tile_mover() {}
    __device__ tile_mover(TempStorage &) {}

    __device__ static places mine() {
        return IsStriped ? striped<Threads>(thread_rank() % Threads) : blocked<N>(thread_rank() % Threads);
    }
    template <class It, class T, class... Limits>
    __device__ void Load(It tile, T (&items)[N], Limits... limits) {
        detail::load(mine(), tile, items, limits...);
    }
    template <class It, class T, class... Limits>
    __device__ void Store(It tile, T (&items)[N], Limits... limits) {
        detail::store(mine(), tile, items, limits...);
    }
};
} // namespace detail

template <class T, int X, int N, BlockLoadAlgorithm A = BLOCK_LOAD_DIRECT, int Y = 1, int Z = 1, int = 0>
using BlockLoad = detail::tile_mover<X * Y * Z, N, A == BLOCK_LOAD_STRIPED>;
template <class T, int X, int N, BlockStoreAlgorithm A = BLOCK_STORE_DIRECT, int Y = 1, int Z = 1, int = 0>
using BlockStore = detail::tile_mover<X * Y * Z, N, A == BLOCK_STORE_STRIPED>;
template <class T, int N, WarpLoadAlgorithm A = WARP_LOAD_DIRECT, int Lanes = 32, int = 0>
using WarpLoad = detail::tile_mover<Lanes, N, A == WARP_LOAD_STRIPED>;
template <class T, int N, WarpStoreAlgorithm A = WARP_STORE_DIRECT, int Lanes = 32, int = 0>
using WarpStore = detail::tile_mover<Lanes, N, A == WARP_STORE_STRIPED>;

#define KPORT_DIRECT(Name, name)                                                                             \
    template <class It, class T, int N, class... Limits>                                                     \
    __device__ void Name##DirectBlocked(int rank, It tile, T(&items)[N], Limits... limits) {                 \
        detail::name(detail::blocked<N>(rank), tile, items, limits...);                                      \
    }                                                                                                        \
    template <class It, class T, int N>                                                                      \
    __device__ void Name##DirectBlockedVectorized(int rank, It tile, T(&items)[N]) {                         \
        detail::name(detail::blocked<N>(rank), tile, items);                                                 \
    }                                                                                                        \
    template <int Threads, class It, class T, int N, class... Limits>                                        \
    __device__ void Name##DirectStriped(int rank, It tile, T(&items)[N], Limits... limits) {                 \
        detail::name(detail::striped<Threads>(rank), tile, items, limits...);                                \
    }                                                                                                        \
    template <class It, class T, int N, class... Limits>                                                     \
    __device__ void Name##DirectWarpStriped(int rank, It tile, T(&items)[N], Limits... limits) {             \
        detail::name(detail::warp_striped<N>(rank), tile, items, limits...);                                 \
    }
KPORT_DIRECT(Load, load)
KPORT_DIRECT(Store, store)
#undef KPORT_DIRECT

template <class T, int X, int N, bool = false, int Y = 1, int Z = 1, int = 0>
class BlockExchange : public detail::collective<detail::room<T, X * Y * Z * N>> {
    static constexpr int threads = X * Y * Z;

    __device__ detail::places blocked() const { return detail::blocked<N>(this->rank); }
    __device__ detail::places striped() const { return detail::striped<threads>(this->rank); }
    __device__ detail::places warp_striped() const {
        return detail::warp_striped<N, (threads < 32 ? threads : 32)>(this->rank);
    }

    // An item whose place is negative is left out.
    template <class Places, class U>
    __device__ void exchange(const Places &from, T (&in)[N], detail::places to, U (&out)[N]) {
#pragma unroll
        for (int k = 0; k < N; k++)
            if (from[k] >= 0) this->shared[from[k]] = in[k];
        __syncthreads();
        detail::load(to, &this->shared[0], out);
    }

  public:
    using detail::collective<detail::room<T, threads * N>>::collective;

#define KPORT_EXCHANGE(name, from, to)                                                                       \
    template <class U> __device__ void name(T(&in)[N], U(&out)[N]) { exchange(from(), in, to(), out); }      \
    __device__ void name(T(&items)[N]) { name(items, items); }
    KPORT_EXCHANGE(StripedToBlocked, striped, blocked)
    KPORT_EXCHANGE(BlockedToStriped, blocked, striped)
    KPORT_EXCHANGE(WarpStripedToBlocked, warp_striped, blocked)
    KPORT_EXCHANGE(BlockedToWarpStriped, blocked, warp_striped)
#undef KPORT_EXCHANGE
#define KPORT_SCATTER(name, to)                                                                              \
    template <class U, class Rank> __device__ void name(T(&in)[N], U(&out)[N], Rank(&ranks)[N]) {            \
        exchange(ranks, in, to(), out);                                                                      \
    }                                                                                                        \
    template <class Rank> __device__ void name(T(&items)[N], Rank(&ranks)[N]) { name(items, items, ranks); }
    KPORT_SCATTER(ScatterToBlocked, blocked)
    KPORT_SCATTER(ScatterToStriped, striped)
    KPORT_SCATTER(ScatterToStripedGuarded, striped)
#undef KPORT_SCATTER
};
} // namespace cub
