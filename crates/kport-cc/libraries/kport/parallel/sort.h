// Sorting on the device: by digits for numbers, and by merging for any order.
//
// A pass of the radix sort orders the keys by eight bits, and keeps the order of keys that agree in them. Each team
// counts the digits of its chunk. A scan over the counts, digit by digit and within a digit chunk by chunk, says where
// each team's keys with each digit go. Then the team walks its chunk again and moves the keys there.
#pragma once
#include <kport/parallel/each.h>
#include <kport/parallel/scan.h>

namespace kport {
namespace parallel {
template <size_t Bytes>
using unsigned_of = thrust::detail::either<
    Bytes == 1, uint8_t,
    thrust::detail::either<Bytes == 2, uint16_t, thrust::detail::either<Bytes == 4, uint32_t, uint64_t>>>;

// A number's bits, changed so that they are in its order as an unsigned integer. The two zeros are equal.
template <class Key> __host__ __device__ unsigned_of<sizeof(Key)> ordered_bits(Key key) {
    using Bits = unsigned_of<sizeof(Key)>;
    static_assert(std::is_arithmetic<Key>::value || std::is_enum<Key>::value || sizeof(Key) == 2,
                  "radix sort needs numbers as keys");
    constexpr Bits sign = Bits(1) << (8 * sizeof(Key) - 1);
    Bits bits;
    memcpy(&bits, &key, sizeof key);
    if constexpr (std::is_integral<Key>::value || std::is_enum<Key>::value)
        return Key(-1) < Key(0) ? Bits(bits ^ sign) : bits;
    else
        return bits > sign ? Bits(~bits) : Bits(bits | sign);
}

// Some neighbouring bits of a key.
struct digit {
    int shift, bits;
    bool is_descending;
    template <class Key> __host__ __device__ unsigned_of<sizeof(Key)> operator()(Key key) const {
        const unsigned_of<sizeof(Key)> ordered = is_descending ? ~ordered_bits(key) : ordered_bits(key);
        return bits <= 0 ? 0 : ordered >> shift & ~uint64_t(0) >> (64 - bits);
    }
};
struct by_digit {
    digit of;
    template <class Key> __host__ __device__ bool operator()(const Key &a, const Key &b) const {
        return of(a) < of(b);
    }
};

// In the place of the values, where there are only keys.
struct no_value {};
constexpr int radix_bits = 8, radix = 1 << radix_bits;

template <int Lanes, class Key>
__global__ void count_digits(chunks cut, digit of, const Key *keys, index *counts) {
    __shared__ unsigned seen[radix];
    for (int d = threadIdx.x; d < radix; d += Lanes) seen[d] = 0;
    __syncthreads();
    for (index i = cut.begin(blockIdx.x) + threadIdx.x, end = cut.end(blockIdx.x); i < end; i += Lanes) {
        if constexpr (Lanes == 1)
            seen[of(keys[i])]++;
        else
            atomicAdd(&seen[of(keys[i])], 1u);
    }
    __syncthreads();
    for (int d = threadIdx.x; d < radix; d += Lanes) counts[d * cut.count + blockIdx.x] = seen[d];
}

// What one pass reads and writes.
template <class Key, class Value> struct radix_pass {
    chunks cut;
    digit of;
    const index *places;
    const Key *keys;
    Key *keys_out;
    const Value *values;
    Value *values_out;

    __device__ void move(index from, index to) const {
        keys_out[to] = keys[from];
        if constexpr (!std::is_same<Value, no_value>::value) values_out[to] = values[from];
    }
};

template <class Pass> __global__ void move_serially(Pass pass) {
    __shared__ index next[radix];
    for (int d = 0; d < radix; d++) next[d] = pass.places[d * pass.cut.count + blockIdx.x];
    for (index i = pass.cut.begin(blockIdx.x), end = pass.cut.end(blockIdx.x); i < end; i++)
        pass.move(i, next[pass.of(pass.keys[i])]++);
}

constexpr int radix_tile = 4096;

// A block with a thread for each digit orders one tile at a time, so that neighbouring threads write neighbouring keys.
template <class Pass> __global__ void __launch_bounds__(radix) move_by_tiles(Pass pass) {
    constexpr int warps = radix / 32, per_warp = radix_tile / warps;
    __shared__ unsigned short counts[warps][radix], ranks[radix_tile], order[radix_tile];
    __shared__ int of_warps[warps];
    __shared__ index shifts[radix];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    index next = pass.places[threadIdx.x * pass.cut.count + blockIdx.x];
    for (index tile = pass.cut.begin(blockIdx.x), end = pass.cut.end(blockIdx.x); tile < end;
         tile += radix_tile) {
        const int size = lesser(end - tile, radix_tile);
        for (int other = 0; other < warps; other++) counts[other][threadIdx.x] = 0;
        __syncthreads();

        // A key's rank is the number of earlier keys with its digit in its warp's part of the tile.
#pragma unroll 1
        for (int round = 0; round < per_warp; round += 32) {
            const int i = warp * per_warp + round + lane;
            const unsigned d = pass.of(pass.keys[tile + lesser(i, size - 1)]), seen = counts[warp][d];
            unsigned peers = __ballot_sync(~0u, i < size);
#pragma unroll
            for (int bit = 0; bit < radix_bits; bit++)
                peers &= __ballot_sync(~0u, d >> bit & 1) ^ ((d >> bit & 1) - 1);
            ranks[i] = seen + __popc(peers & ((1u << lane) - 1));
            __syncwarp();
            if (peers >> lane == 1) counts[warp][d] = ranks[i] + 1;
            __syncwarp();
        }
        __syncthreads();

        // Each count becomes the place in the ordered tile where its keys begin.
        int total = 0;
        for (int other = 0; other < warps; other++) total += counts[other][threadIdx.x];
        thrust::plus<int> add;
        int begin = scan_lanes<32>(~0u, 32, lane, 32, total, add) - total;
        if (lane == 31) of_warps[warp] = begin + total;
        __syncthreads();
        for (int other = 0; other < warp; other++) begin += of_warps[other];
        shifts[threadIdx.x] = next - begin;
        next += total;
        for (int other = 0; other < warps; other++) {
            const int count = counts[other][threadIdx.x];
            counts[other][threadIdx.x] = begin;
            begin += count;
        }
        __syncthreads();

        for (int i = threadIdx.x; i < size; i += radix)
            order[counts[i / per_warp][pass.of(pass.keys[tile + i])] + ranks[i]] = i;
        __syncthreads();
        for (int place = threadIdx.x; place < size; place += radix) {
            const index from = tile + order[place];
            pass.move(from, shifts[pass.of(pass.keys[from])] + place);
        }
    }
}

// The arrays of a sort: it reads `in`, leaves the result in `out`, and may overwrite `spare`. `spare` may be `in` if the
// number of passes is odd, and `out` may be `in` if it is even.
template <class T> struct sort_arrays {
    const T *in;
    T *out, *spare;
};

inline int radix_passes(int bits) { return bits > 0 ? ceil_div(bits, radix_bits) : 1; }

template <class Key, class Value>
void radix_sort(workspace &space, void *stream, index size, digit range, sort_arrays<Key> keys,
                sort_arrays<Value> values) {
    constexpr index most_chunks = 1024;
    const bool is_cpu = device_is_cpu();
    const chunks cut = is_cpu ? chunks(size, 32768, 64) : chunks(size, radix_tile, most_chunks);
    index *counts = space.take<index>(radix * lesser(ceil_div(size, radix_tile), most_chunks));
    const workspace for_scan = space;
    for (int pass = 0, passes = radix_passes(range.bits); pass < passes; pass++) {
        const digit of = {range.shift + pass * radix_bits,
                          int(lesser(range.bits - pass * radix_bits, radix_bits)), range.is_descending};
        const bool runs = !space.only_measures() && size > 0, goes_out = (passes - pass) % 2 == 1;
        Key *keys_out = goes_out ? keys.out : keys.spare;
        Value *values_out = goes_out ? values.out : values.spare;
        const unsigned teams = cut.count;
        if (runs && is_cpu)
            count_digits<1><<<teams, 1, 0, cudaStream_t(stream)>>>(cut, of, keys.in, counts);
        else if (runs)
            count_digits<radix><<<teams, radix, 0, cudaStream_t(stream)>>>(cut, of, keys.in, counts);
        space = for_scan;
        scan<index>(space, stream, radix * cut.count, read_as<index, index *>{counts}, thrust::plus<index>(),
                    put_exclusive<index *, index>{counts, 0});
        const radix_pass<Key, Value> moves = {cut, of, counts, keys.in, keys_out, values.in, values_out};
        if (runs && is_cpu)
            move_serially<<<teams, 1, 0, cudaStream_t(stream)>>>(moves);
        else if (runs)
            move_by_tiles<<<teams, radix, 0, cudaStream_t(stream)>>>(moves);
        keys.in = keys_out, values.in = values_out;
    }
}

struct run_in_stream {
    void *stream;
    int threads;
    template <class Step> void operator()(index count, Step step) const {
        each(stream, count, step, threads);
    }
};

// Sorts any range stably, by way of two plain arrays.
template <class In, class Out, class Less>
void merge_sort_range(workspace &space, void *stream, index size, In in, Out out, Less less) {
    using T = value<In>;
    T *items = space.take<T>(size), *spare = space.take<T>(size);
    if (space.only_measures()) return;
    const bool is_cpu = device_is_cpu();
    each(stream, size, copy_step<In, T *>{in, items});
    T *sorted = merge_sort(run_in_stream{stream, is_cpu ? 1 : 128}, is_cpu ? 8192 : first_run, items, spare,
                           size, less);
    each(stream, size, copy_step<T *, Out>{sorted, out});
}
} // namespace parallel
} // namespace kport
