// Calls a function object with every index of a range.
#pragma once
#include <kport/parallel/lanes.h>

namespace kport {
namespace parallel {
template <class Step> __global__ void each_kernel(Step step, index first, index count) {
    const index i = first + thread_in_grid();
    if (i < count) step(i);
}

template <class Step> void each(void *stream, index count, Step step, int threads = 256) {
    const index per_launch = index(threads) << 30;
    for (index first = 0; first < count; first += per_launch)
        each_kernel<<<unsigned(ceil_div(lesser(count - first, per_launch), threads)), threads, 0,
                      cudaStream_t(stream)>>>(step, first, count);
}
} // namespace parallel
} // namespace kport
