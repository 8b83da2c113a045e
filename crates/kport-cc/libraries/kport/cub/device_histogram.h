// Histograms of one channel.
#pragma once
#include <kport/cub/device_scan.h>

namespace cub {
namespace detail {
// Each gives a sample's bin, or -1 for one outside them all.
template <class T> struct even_bins {
    T low, high;
    int bins;
    __device__ int operator()(T sample) const {
        if (!(sample >= low && sample < high)) return -1;
        if constexpr (std::is_integral<T>::value)
            return (uint64_t(sample) - uint64_t(low)) * bins / (uint64_t(high) - uint64_t(low));
        else
            return lesser((sample - low) * (T(bins) / (high - low)), bins - 1);
    }
};
template <class Level> struct listed_bins {
    const Level *levels;
    int bins;
    __device__ int operator()(Level sample) const {
        const index above = bisect(0, bins + 1, [&](index i) { return !(sample < levels[i]); });
        return above > bins ? -1 : above - 1;
    }
};

// A block counts in shared memory if the bins fit there.
template <class In, class Counter, class Bins>
__global__ void count_samples(In in, index size, Counter *counts, Bins bin_of) {
    constexpr int most_shared = 4096;
    __shared__ unsigned own[most_shared];
    const int shared = bin_of.bins <= most_shared ? bin_of.bins : 0;
    for (int bin = threadIdx.x; bin < shared; bin += blockDim.x) own[bin] = 0;
    __syncthreads();
    for (index i = thread_in_grid(); i < size; i += index(gridDim.x) * blockDim.x) {
        const int bin = bin_of(at(in, i));
        if (bin >= 0 && shared)
            atomicAdd(own + bin, 1u);
        else if (bin >= 0)
            atomicAdd(counts + bin, Counter(1));
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < shared; bin += blockDim.x) atomicAdd(counts + bin, Counter(own[bin]));
}

template <class In, class Counter, class Bins>
cudaError_t histogram(KPORT_STORAGE, cudaStream_t stream, In in, index size, Counter *counts, Bins bin_of) {
    return with_storage(storage, bytes, [&](workspace &space) {
        if (space.only_measures()) return;
        cudaMemsetAsync(counts, 0, bin_of.bins * sizeof(Counter), stream);
        count_samples<<<unsigned(lesser(size / 8192 + 1, 1024)), 256, 0, stream>>>(in, size, counts, bin_of);
    });
}
} // namespace detail

struct DeviceHistogram {
    template <class In, class Counter, class Level>
    static cudaError_t HistogramEven(KPORT_STORAGE, In in, Counter *counts, int levels, Level low, Level high,
                                     detail::index size, KPORT_STREAM) {
        using T = typename std::common_type<Level, detail::value<In>>::type;
        // A sample's distance from `low` is multiplied by the number of bins.
        if (std::is_integral<T>::value && levels > 1 &&
            uint64_t(high) - uint64_t(low) > ~uint64_t(0) / (levels - 1))
            return cudaErrorInvalidValue;
        return detail::histogram(storage, bytes, stream, in, size, counts,
                                 detail::even_bins<T>{T(low), T(high), levels - 1});
    }
    template <class In, class Counter, class Level>
    static cudaError_t HistogramRange(KPORT_STORAGE, In in, Counter *counts, int count, const Level *levels,
                                      detail::index size, KPORT_STREAM) {
        return detail::histogram(storage, bytes, stream, in, size, counts,
                                 detail::listed_bins<Level>{levels, count - 1});
    }
};
} // namespace cub
