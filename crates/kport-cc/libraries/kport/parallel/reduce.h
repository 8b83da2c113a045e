// Reduction with a commutative operator. `get(i)` gives element i, and `put(segment, total)` takes the result.
#pragma once
#include <kport/parallel/steps.h>

namespace kport {
namespace parallel {
constexpr int reduce_threads = 256;

// Thread 0 gets the total of the block's elements, which are `stride` apart from each thread's own. There is at least one.
template <class T, class Get, class Op>
__device__ T reduce_in_block(Get &get, Op &op, index begin, index end, index stride) {
    __shared__ alignas(T) char bytes[sizeof(T) * (reduce_threads / 32)];
    T *of_warps = reinterpret_cast<T *>(bytes);
    const int count = lesser(end - begin, reduce_threads), lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    index i = begin + threadIdx.x;
    T total = get(lesser(i, end - 1));
    for (i += stride; i + 3 * stride < end; i += 4 * stride) {
        T a = get(i), b = get(i + stride), c = get(i + 2 * stride), d = get(i + 3 * stride);
        total = op(total, a), total = op(total, b), total = op(total, c), total = op(total, d);
    }
    for (; i < end; i += stride) {
        T next = get(i);
        total = op(total, next);
    }
    total = reduce_lanes<32>(~0u, 32, lane, lesser(count - warp * 32, 32), total, op);
    if (lane == 0) of_warps[warp] = total;
    __syncthreads();
    for (int other = 1; threadIdx.x == 0 && other * 32 < count; other++) total = op(total, of_warps[other]);
    return total;
}

template <class T, class Get, class Op>
__global__ void reduce_partly(Get get, Op op, index count, T *partial) {
    T total = reduce_in_block<T>(get, op, index(blockIdx.x) * reduce_threads, count,
                                 index(gridDim.x) * reduce_threads);
    if (threadIdx.x == 0) partial[blockIdx.x] = total;
}

// A block for each segment. `put.empty(segment)` stands for a segment without elements.
template <class T, class Get, class Op, class Put, class Begins, class Ends>
__global__ void reduce_segments(Get get, Op op, Put put, Begins begins, Ends ends) {
    const index begin = at(begins, blockIdx.x), end = at(ends, blockIdx.x);
    if (begin >= end) {
        if (threadIdx.x == 0) put.empty(blockIdx.x);
        return;
    }
    T total = reduce_in_block<T>(get, op, begin, end, reduce_threads);
    if (threadIdx.x == 0) put(blockIdx.x, total);
}

template <class T, class Get, class Op, class Put>
void reduce(workspace &space, void *stream, index count, Get get, Op op, Put put) {
    const index blocks = lesser(ceil_div(count, reduce_threads * 16), 1024);
    T *partial = space.take<T>(blocks);
    if (space.only_measures()) return;
    if (blocks > 0)
        reduce_partly<<<unsigned(blocks), reduce_threads, 0, cudaStream_t(stream)>>>(get, op, count, partial);
    reduce_segments<T><<<1, reduce_threads, 0, cudaStream_t(stream)>>>(
        read_as<T, T *>{partial}, op, put, thrust::constant_iterator<index>(0),
        thrust::constant_iterator<index>(blocks));
}
} // namespace parallel
} // namespace kport
