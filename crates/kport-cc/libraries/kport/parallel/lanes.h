// Shuffles of any type, and the shape of the launches that Thrust and CUB share.
#pragma once
#include <kport/thrust/iterators.h>

namespace kport {
namespace parallel {
using thrust::detail::at;
using thrust::detail::index;
using thrust::detail::value;

__host__ __device__ constexpr index ceil_div(index a, index b) { return (a + b - 1) / b; }
__host__ __device__ constexpr index lesser(index a, index b) { return a < b ? a : b; }

#ifdef __CUDACC__
__device__ inline int thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline index thread_in_grid() { return index(blockIdx.x) * blockDim.x + threadIdx.x; }

enum class from { below, above, lane };

template <from Where, class T> __device__ T shuffle(unsigned mask, T value, int operand, int width = 32) {
    if constexpr (!std::is_arithmetic<T>::value || sizeof(T) < 4) {
        unsigned words[ceil_div(sizeof(T), 4)] = {};
        memcpy(words, &value, sizeof(T));
#pragma unroll
        for (unsigned &word : words) word = shuffle<Where>(mask, word, operand, width);
        memcpy(&value, words, sizeof(T));
        return value;
    } else if constexpr (Where == from::below) {
        return __shfl_up_sync(mask, value, operand, width);
    } else if constexpr (Where == from::above) {
        return __shfl_down_sync(mask, value, operand, width);
    } else {
        return __shfl_sync(mask, value, operand, width);
    }
}

// Lane 0 gets the first `count` lanes' values, combined in their order. `op` sees no other lane's value.
template <int Lanes, class T, class Op>
__device__ T reduce_lanes(unsigned mask, int width, int lane, int count, T value, Op &op) {
#pragma unroll
    for (int step = 1; step < Lanes; step *= 2) {
        T above = shuffle<from::above>(mask, value, step, width);
        if (lane + step < count) value = op(value, above);
    }
    return value;
}

// Each of the first `count` lanes gets the values up to its own, combined in their order.
template <int Lanes, class T, class Op>
__device__ T scan_lanes(unsigned mask, int width, int lane, int count, T value, Op &op) {
#pragma unroll
    for (int step = 1; step < Lanes; step *= 2) {
        T below = shuffle<from::below>(mask, value, step, width);
        if (lane >= step && lane < count) value = op(below, value);
    }
    return value;
}
#endif

extern "C" int __kport_ask_if_cpu(int *is_cpu);

inline bool device_is_cpu() {
    int is_cpu = 0;
    __kport_ask_if_cpu(&is_cpu);
    return is_cpu;
}

// A range cut into one chunk for each team. A team is a warp or a block on a GPU, and a single thread on a CPU. Teams never wait
// for each other, so the algorithms need no promise of forward progress and give the same result on every run.
struct chunks {
    index items, size, count;

    chunks(index items, index least, index most_chunks) : items(items) {
        size = ceil_div(ceil_div(items > 0 ? items : 1, most_chunks), least) * least;
        count = ceil_div(items, size);
    }
    __host__ __device__ index begin(index chunk) const { return chunk * size; }
    __host__ __device__ index end(index chunk) const { return lesser(items, (chunk + 1) * size); }
};

// Hands out parts of the temporary storage that a caller provides. With a null base, it only adds up their sizes.
class workspace {
    static constexpr size_t alignment = 256;
    uintptr_t base;
    size_t used = 0;

  public:
    explicit workspace(void *memory) : base((uintptr_t(memory) + alignment - 1) / alignment * alignment) {}
    bool only_measures() const { return base == 0; }
    size_t bytes() const { return used + alignment; }
    template <class T> T *take(index count) {
        T *part = reinterpret_cast<T *>(base + used);
        used += (count * sizeof(T) + alignment - 1) / alignment * alignment;
        return part;
    }
};
} // namespace parallel
} // namespace kport
