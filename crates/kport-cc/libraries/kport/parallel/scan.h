// Prefix sums with an associative operator.
//
// `get(i)` gives element i. `put(i, before, through)` takes the total of the elements before i, which means nothing for
// i = 0, and the total with element i. No element is read after its `put`, so a scan may work in place.
//
// There are three launches: each team totals its chunk, one team scans those totals, and each team scans its chunk,
// starting from the total of the chunks before it.
#pragma once
#include <kport/parallel/steps.h>

namespace kport {
namespace parallel {
// What scan_serially does, by a warp. In each round, a lane takes a few neighbouring elements.
template <class T, class Get, class Op, class Put>
__device__ T scan_by_warp(index begin, index end, bool has_carry, T carry, Get &get, Op &op, Put &put) {
    constexpr int items = sizeof(T) <= 16 ? 4 : 1;
    const int lane = threadIdx.x % 32;
    for (index round = begin; round < end; round += 32 * items) {
        const index first = round + lane * items;
        const int left = lesser(end - round, 32 * items), lanes = (left + items - 1) / items,
                  mine = left - lane * items;
        T own[items], total = carry;
#pragma unroll
        for (int k = 0; k < items; k++)
            if (k < mine) {
                own[k] = get(first + k);
                total = k == 0 ? own[k] : T(op(total, own[k]));
            }
        if (lane == 0 && has_carry) total = op(carry, total);
        total = scan_lanes<32>(~0u, 32, lane, lanes, total, op);
        T before = shuffle<from::below>(~0u, total, 1);
        if (lane == 0) before = carry;
#pragma unroll
        for (int k = 0; k < items; k++)
            if (k < mine) {
                T through = k > 0 || lane > 0 || has_carry ? T(op(before, own[k])) : own[k];
                put(first + k, before, through);
                before = through;
            }
        carry = shuffle<from::lane>(~0u, total, lanes - 1);
        has_carry = true;
    }
    return carry;
}

// With `put_nowhere` it writes the chunks' totals, and otherwise it starts from them.
template <int Lanes, class T, class Get, class Op, class Put>
__global__ void scan_chunks(chunks cut, T *totals, Get get, Op op, Put put) {
    constexpr bool only_totals = std::is_same<Put, put_nowhere>::value;
    const index chunk = blockIdx.x;
    const bool has_carry = !only_totals && chunk > 0;
    T total = has_carry ? totals[chunk - 1] : T();
    if constexpr (Lanes == 1)
        total = scan_serially(cut.begin(chunk), cut.end(chunk), has_carry, total, get, op, put);
    else
        total = scan_by_warp(cut.begin(chunk), cut.end(chunk), has_carry, total, get, op, put);
    if (only_totals && threadIdx.x == 0) totals[chunk] = total;
}

template <int Lanes, class T, class Get, class Op, class Put>
void scan_in_teams(cudaStream_t stream, chunks cut, T *totals, Get get, Op op, Put put) {
    if (cut.count > 1) {
        scan_chunks<Lanes>
            <<<unsigned(cut.count - 1), Lanes, 0, stream>>>(cut, totals, get, op, put_nowhere());
        scan_chunks<Lanes><<<1, Lanes, 0, stream>>>(chunks(cut.count - 1, 1, 1), totals,
                                                    read_as<T, T *>{totals}, op, put_inclusive<T *>{totals});
    }
    scan_chunks<Lanes><<<unsigned(cut.count), Lanes, 0, stream>>>(cut, totals, get, op, put);
}

template <class T, class Get, class Op, class Put>
void scan(workspace &space, void *stream, index count, Get get, Op op, Put put) {
    constexpr index most_chunks = 4096;
    T *totals = space.take<T>(most_chunks);
    if (space.only_measures() || count <= 0) return;
    if (device_is_cpu())
        scan_in_teams<1>(cudaStream_t(stream), chunks(count, 16384, 256), totals, get, op, put);
    else
        scan_in_teams<32>(cudaStream_t(stream), chunks(count, 1024, most_chunks), totals, get, op, put);
}
} // namespace parallel
} // namespace kport
