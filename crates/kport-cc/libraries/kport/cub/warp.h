// Reductions and scans over a warp, or over a part of one.
#pragma once
#include <kport/cub/basics.h>

namespace cub {
namespace detail {
// A warp holds several logical warps if their size is a power of two, and otherwise one.
template <int Lanes> struct logical_warp {
    static constexpr int width = PowerOfTwo<Lanes>::VALUE ? Lanes : 32;
    struct TempStorage {
        char unused;
    };

    __device__ static int lane() { return LaneId() % width; }
    __device__ static unsigned mask() {
        return width == 32 ? ~0u >> (32 - Lanes) : ~0u >> (32 - Lanes) << (LaneId() - lane());
    }
};
} // namespace detail

template <class T, int Lanes = 32, int = 0> class WarpReduce : public detail::logical_warp<Lanes> {
    using Warp = detail::logical_warp<Lanes>;

    // The bits of the flags of this lane and the later ones.
    __device__ static unsigned flags_from_here(bool flag) {
        return (__ballot_sync(Warp::mask(), flag) & Warp::mask()) >> LaneId();
    }
    template <class Op> __device__ T reduce_to_tail(T value, unsigned tails, Op op) {
        return Reduce(value, op, tails ? Warp::lane() + __ffs(tails) : Lanes);
    }

  public:
    __device__ WarpReduce(typename Warp::TempStorage &) {}
    template <class Op> __device__ T Reduce(T value, Op op, int count = Lanes) {
        return detail::reduce_lanes<Lanes>(Warp::mask(), Warp::width, Warp::lane(),
                                           count < Lanes ? count : Lanes, value, op);
    }
    __device__ T Sum(T value, int count = Lanes) { return Reduce(value, cub::Sum(), count); }
    template <class Flag, class Op> __device__ T HeadSegmentedReduce(T value, Flag is_head, Op op) {
        return reduce_to_tail(value, flags_from_here(is_head) >> 1, op);
    }
    template <class Flag, class Op> __device__ T TailSegmentedReduce(T value, Flag is_tail, Op op) {
        return reduce_to_tail(value, flags_from_here(is_tail), op);
    }
    template <class Flag> __device__ T HeadSegmentedSum(T value, Flag is_head) {
        return HeadSegmentedReduce(value, is_head, cub::Sum());
    }
    template <class Flag> __device__ T TailSegmentedSum(T value, Flag is_tail) {
        return TailSegmentedReduce(value, is_tail, cub::Sum());
    }
};

template <class T, int Lanes = 32, int = 0> class WarpScan : public detail::logical_warp<Lanes> {
    using Warp = detail::logical_warp<Lanes>;
    template <class Op> using if_operator = detail::when<!std::is_convertible<Op, T>::value>;

  public:
    __device__ WarpScan(typename Warp::TempStorage &) {}
    __device__ T Broadcast(T value, unsigned lane) {
        return detail::shuffle<detail::from::lane>(Warp::mask(), value, lane, Warp::width);
    }

    template <class Op> __device__ void InclusiveScan(T value, T &through, Op op) {
        through = detail::scan_lanes<Lanes>(Warp::mask(), Warp::width, Warp::lane(), Lanes, value, op);
    }
    template <class Op, class = if_operator<Op>>
    __device__ void InclusiveScan(T value, T &through, Op op, T &total) {
        InclusiveScan(value, through, op);
        total = Broadcast(through, Lanes - 1);
    }
    template <class Op> __device__ void Scan(T value, T &through, T &before, Op op) {
        InclusiveScan(value, through, op);
        before = detail::shuffle<detail::from::below>(Warp::mask(), through, 1, Warp::width);
    }
    template <class Op> __device__ void Scan(T value, T &through, T &before, T initial, Op op) {
        Scan(value, through, before, op);
        through = op(initial, through);
        before = Warp::lane() == 0 ? initial : T(op(initial, before));
    }
    template <class Op> __device__ void ExclusiveScan(T value, T &before, Op op) {
        Scan(value, value, before, op);
    }
    template <class Op, class = if_operator<Op>>
    __device__ void ExclusiveScan(T value, T &before, T initial, Op op) {
        Scan(value, value, before, initial, op);
    }
    template <class Op, class = if_operator<Op>>
    __device__ void ExclusiveScan(T value, T &before, Op op, T &total) {
        Scan(value, value, before, op);
        total = Broadcast(value, Lanes - 1);
    }
    template <class Op> __device__ void ExclusiveScan(T value, T &before, T initial, Op op, T &total) {
        ExclusiveScan(value, before, op, total);
        before = Warp::lane() == 0 ? initial : T(op(initial, before));
    }
    __device__ void InclusiveSum(T value, T &through) { InclusiveScan(value, through, Sum()); }
    __device__ void InclusiveSum(T value, T &through, T &total) {
        InclusiveScan(value, through, Sum(), total);
    }
    __device__ void ExclusiveSum(T value, T &before) { ExclusiveScan(value, before, T(), Sum()); }
    __device__ void ExclusiveSum(T value, T &before, T &total) {
        ExclusiveScan(value, before, T(), Sum(), total);
    }
};
} // namespace cub
