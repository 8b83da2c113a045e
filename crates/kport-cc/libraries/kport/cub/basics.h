// CUB's small types, operators, iterators and helpers for one thread.
#pragma once
#include <kport/parallel/steps.h>

#define CUB_VERSION 200700
#define CUB_MAJOR_VERSION 2
#define CUB_MINOR_VERSION 7
#define CUB_SUBMINOR_VERSION 0
#define CUB_PTX_WARP_THREADS 32
#define CUB_WARP_THREADS(architecture) 32
#define CUB_MAX(a, b) (((b) > (a)) ? (b) : (a))
#define CUB_MIN(a, b) (((b) < (a)) ? (b) : (a))
#define CUB_QUOTIENT_CEILING(x, y) (((x) + (y)-1) / (y))
#define CubDebug(status) cub::Debug((cudaError_t)(status), __FILE__, __LINE__)
#define CubDebugExit(status)                                                                                 \
    if (CubDebug(status)) {                                                                                  \
        exit(1);                                                                                             \
    }

namespace cub {
namespace detail {
using namespace kport::parallel;
using kport::parallel::index;
using thrust::detail::either;
using thrust::detail::plain;
using thrust::detail::when;

// Room for elements that nothing constructs, so that it may be in shared memory and in a union.
template <class T, int N> struct room {
    alignas(T) char bytes[sizeof(T) * N];
    __host__ __device__ T &operator[](int i) { return reinterpret_cast<T *>(bytes)[i]; }
};
} // namespace detail

inline cudaError_t Debug(cudaError_t status, const char *file, int line) {
#ifdef CUB_STDERR
    if (status != cudaSuccess)
        fprintf(stderr, "CUDA error %d [%s, %d]: %s\n", status, file, line, cudaGetErrorString(status));
#endif
    return status;
}

struct NullType {};
template <int N> struct Int2Type {
    enum { VALUE = N };
};
template <int N> struct Log2 {
    enum { VALUE = 1 + Log2<(N + 1) / 2>::VALUE };
};
template <> struct Log2<1> {
    enum { VALUE = 0 };
};
template <int N> struct PowerOfTwo {
    enum { VALUE = (N & (N - 1)) == 0 };
};
template <class T> struct Uninitialized : detail::room<T, 1> {
    __host__ __device__ T &Alias() { return (*this)[0]; }
};
template <class T> struct Traits {
    __host__ __device__ static T Max() { return std::numeric_limits<T>::max(); }
    __host__ __device__ static T Lowest() { return std::numeric_limits<T>::lowest(); }
};
template <class T> using FpLimits = Traits<T>;
template <class T> using NumericTraits = Traits<T>;
template <class A, class B> __host__ __device__ constexpr A DivideAndRoundUp(A a, B b) {
    return a / b + (a % b != 0);
}

template <class K, class V> struct KeyValuePair {
    using Key = K;
    using Value = V;
    K key;
    V value;

    KeyValuePair() = default;
    __host__ __device__ KeyValuePair(const K &key, const V &value) : key(key), value(value) {}
    __host__ __device__ bool operator!=(const KeyValuePair &other) const {
        return key != other.key || value != other.value;
    }
};

template <class T> struct DoubleBuffer {
    T *d_buffers[2];
    int selector;

    __host__ __device__ DoubleBuffer(T *current = nullptr, T *alternate = nullptr)
        : d_buffers{current, alternate}, selector(0) {}
    __host__ __device__ T *Current() const { return d_buffers[selector]; }
    __host__ __device__ T *Alternate() const { return d_buffers[selector ^ 1]; }
};

using Sum = thrust::plus<>;
using Difference = thrust::minus<>;
using Division = thrust::divides<>;
using Equality = thrust::equal_to<>;
using Inequality = thrust::not_equal_to<>;
using Max = thrust::maximum<>;
struct Min {
    template <class A, class B>
    __host__ __device__ auto operator()(const A &a, const B &b) const
        -> detail::plain<decltype(CUB_MIN(a, b))> {
        return CUB_MIN(a, b);
    }
};
struct ArgMax {
    template <class Pair> __host__ __device__ Pair operator()(const Pair &a, const Pair &b) const {
        return b.value > a.value || (a.value == b.value && b.key < a.key) ? b : a;
    }
};
struct ArgMin {
    template <class Pair> __host__ __device__ Pair operator()(const Pair &a, const Pair &b) const {
        return b.value < a.value || (a.value == b.value && b.key < a.key) ? b : a;
    }
};
template <class T> struct CastOp {
    template <class U> __host__ __device__ T operator()(const U &value) const { return T(value); }
};

// The hints for the caches have no effect.
enum CacheLoadModifier { LOAD_DEFAULT, LOAD_CA, LOAD_CG, LOAD_CS, LOAD_CV, LOAD_LDG, LOAD_VOLATILE };
enum CacheStoreModifier { STORE_DEFAULT, STORE_WB, STORE_CG, STORE_CS, STORE_WT, STORE_VOLATILE };

template <class T, class Offset = std::ptrdiff_t> using CountingInputIterator = thrust::counting_iterator<T>;
template <class T, class Offset = std::ptrdiff_t> using ConstantInputIterator = thrust::constant_iterator<T>;
template <class Offset = std::ptrdiff_t> using DiscardOutputIterator = thrust::discard_iterator<>;
template <class T, class F, class It, class Offset = std::ptrdiff_t>
using TransformInputIterator = thrust::transform_iterator<F, It, T, T>;

template <class It, class Offset = std::ptrdiff_t, class T = detail::value<It>>
class ArgIndexInputIterator
    : public thrust::detail::positioned<ArgIndexInputIterator<It, Offset, T>, KeyValuePair<Offset, T>,
                                        thrust::use_default, KeyValuePair<Offset, T>> {
    using Pair = KeyValuePair<Offset, T>;
    It it;

  public:
    __host__ __device__ ArgIndexInputIterator(It it, Offset first = 0)
        : thrust::detail::positioned<ArgIndexInputIterator, Pair, thrust::use_default, Pair>(first), it(it) {}
    __host__ __device__ Pair dereference() const {
        return Pair(this->position, detail::at(it, this->position));
    }
};

// It frees at once, and keeps nothing.
struct CachingDeviceAllocator {
    template <class... Settings> CachingDeviceAllocator(Settings...) {}
    cudaError_t DeviceAllocate(void **memory, size_t bytes, cudaStream_t = nullptr) {
        return cudaMalloc(memory, bytes);
    }
    cudaError_t DeviceFree(void *memory) { return cudaFree(memory); }
    cudaError_t FreeAllCached() { return cudaSuccess; }
};

__device__ inline unsigned LaneId() { return detail::thread_rank() % 32; }
__device__ inline int RowMajorTid(int, int, int) { return detail::thread_rank(); }
__device__ inline unsigned LaneMaskLt() { return (1u << LaneId()) - 1; }
__device__ inline unsigned LaneMaskLe() { return (2u << LaneId()) - 1; }
__device__ inline unsigned LaneMaskGt() { return ~LaneMaskLe(); }
__device__ inline unsigned LaneMaskGe() { return ~LaneMaskLt(); }

template <int Lanes, class T> __device__ T ShuffleUp(T value, int offset, int first_lane, unsigned mask) {
    const T below = detail::shuffle<detail::from::below>(mask, value, offset, Lanes);
    return int(LaneId() % Lanes) - offset >= first_lane ? below : value;
}
template <int Lanes, class T> __device__ T ShuffleDown(T value, int offset, int last_lane, unsigned mask) {
    const T above = detail::shuffle<detail::from::above>(mask, value, offset, Lanes);
    return int(LaneId() % Lanes) + offset <= last_lane ? above : value;
}
template <int Lanes, class T> __device__ T ShuffleIndex(T value, int lane, unsigned mask) {
    return detail::shuffle<detail::from::lane>(mask, value, lane, Lanes);
}

namespace detail {
template <class T, int N, class Op> __device__ T reduce_items(const T (&items)[N], Op &op) {
    T total = items[0];
#pragma unroll
    for (int k = 1; k < N; k++) total = op(total, items[k]);
    return total;
}
} // namespace detail
} // namespace cub
