// The few operations that every algorithm is made of, for either system: a loop, a reduction and a scan.
#pragma once
#include <kport/parallel/steps.h>
#ifdef __CUDACC__
#include <kport/parallel/reduce.h>
#include <kport/parallel/sort.h>
#endif

// Declares the overload of an algorithm that takes its policy from its iterators.
#define KPORT_WITHOUT_POLICY(name)                                                                           \
    template <class First, class... Rest,                                                                    \
              class = detail::when<!std::is_base_of<detail::any_policy, First>::value>>                      \
    auto name(First first, Rest... rest)                                                                     \
        ->decltype(thrust::name(detail::policy_for<First, Rest...>(), first, rest...)) {                     \
        return thrust::name(detail::policy_for<First, Rest...>(), first, rest...);                           \
    }

namespace thrust {
namespace detail {
using namespace kport::parallel;

// Whether work under this policy takes a launch.
template <bool OnDevice> struct launches {
#ifdef __CUDA_ARCH__
    static constexpr bool value = false;
#else
    static constexpr bool value = OnDevice;
#endif
};

template <class T, bool D> class buffer {
    T *items;

  public:
    __host__ __device__ explicit buffer(index count) {
        if constexpr (launches<D>::value)
            items = device_malloc<T>(count).get();
        else
            items = new T[count];
    }
    buffer(const buffer &) = delete;
    __host__ __device__ ~buffer() {
        if constexpr (launches<D>::value)
            cudaFree(items);
        else
            delete[] items;
    }
    __host__ __device__ T *get() const { return items; }
};

// The place of one result, which the caller reads when the work is done.
template <class T, bool D, bool = launches<D>::value> struct outcome {
    T held;
    __host__ __device__ explicit outcome(const T &initial) : held(initial) {}
    __host__ __device__ T *get() { return &held; }
    __host__ __device__ T read(policy<D>) const { return held; }
};
template <class T, bool D> struct outcome<T, D, true> : buffer<T, D> {
    explicit outcome(const T &) : buffer<T, D>(1) {}
    T read(policy<D> p) const { return detail::fetch(p.stream, this->get()); }
};

inline void finish(device_system_tag p) {
    check(cudaPeekAtLastError(), "launch failed");
    if (p.waits) check(cudaStreamSynchronize(cudaStream_t(p.stream)), "kernel failed");
}

// Calls `work` twice: to measure its temporary storage, and with that storage.
template <class Work> void with_workspace(device_system_tag p, Work work) {
    workspace measure(nullptr);
    work(measure);
    buffer<char, true> memory(measure.bytes());
    workspace space(memory.get());
    work(space);
    detail::finish(p.on(p.stream));
}

#ifdef __CUDACC__
template <class Step> void launch_each(device_system_tag p, index count, Step step) {
    kport::parallel::each(p.stream, count, step);
    detail::finish(p);
}
template <class T, class Get, class Op, class Put>
void launch_reduce(device_system_tag p, index count, Get get, Op op, Put put) {
    detail::with_workspace(
        p, [&](workspace &space) { kport::parallel::reduce<T>(space, p.stream, count, get, op, put); });
}
template <class T, class Get, class Op, class Put>
void launch_scan(device_system_tag p, index count, Get get, Op op, Put put) {
    detail::with_workspace(
        p, [&](workspace &space) { kport::parallel::scan<T>(space, p.stream, count, get, op, put); });
}
#else
template <class T = void, class... A> void launch_each(A...) {
    static_assert(sizeof...(A) == 0,
                  "this Thrust algorithm runs on the device; compile the file as CUDA, with -x cu");
}
template <class T, class... A> void launch_reduce(A... all) { launch_each(all...); }
template <class T, class... A> void launch_scan(A... all) { launch_each(all...); }
#endif

template <bool D, class Step> __host__ __device__ void loop(policy<D> p, index count, Step step) {
    if constexpr (launches<D>::value)
        detail::launch_each(p, count, step);
    else
        for (index i = 0; i < count; i++) step(i);
}

template <bool D, class T, class Get, class Op>
__host__ __device__ T fold(policy<D> p, index count, Get get, T total, Op op) {
    if constexpr (launches<D>::value) {
        outcome<T, D> result(total);
        detail::launch_reduce<T>(p, count, get, op, put_total<T *, T, Op>{result.get(), total, op});
        return result.read(p);
    } else {
        for (index i = 0; i < count; i++) total = op(total, get(i));
        return total;
    }
}

template <class T, bool D, class Get, class Op, class Put>
__host__ __device__ void prefixes(policy<D> p, index count, Get get, Op op, Put put) {
    if constexpr (launches<D>::value)
        detail::launch_scan<T>(p, count, get, op, put);
    else if (count > 0)
        kport::parallel::scan_serially(0, count, false, T(), get, op, put);
}

template <class It> struct is_contiguous : std::is_pointer<It> {};
template <class T> struct is_contiguous<device_ptr<T>> : std::true_type {};
// Whether a copy from one to the other is a copy of bytes.
template <class In, class Out, bool = is_contiguous<In>::value &&is_contiguous<Out>::value>
struct copies_bytes : std::false_type {};
template <class In, class Out>
struct copies_bytes<In, Out, true>
    : std::integral_constant<bool, std::is_same<value<In>, value<Out>>::value &&
                                       std::is_trivially_copy_constructible<value<In>>::value> {};

// A copy within one system.
template <bool D, class In, class Out>
__host__ __device__ Out copy_within(policy<D> p, In in, index count, Out out) {
    if constexpr (launches<D>::value && copies_bytes<In, Out>::value)
        detail::copy_bytes(p.stream, thrust::raw_pointer_cast(out), thrust::raw_pointer_cast(in),
                           count * sizeof(value<In>));
    else
        detail::loop(p, count, copy_step<In, Out>{in, out});
    return thrust::next(out, count);
}

// A range's elements in temporary storage, for algorithms that overwrite what other threads still read.
template <class It, bool D> struct snapshot : buffer<value<It>, D> {
    __host__ __device__ snapshot(policy<D> p, It first, index count) : buffer<value<It>, D>(count) {
        detail::copy_within(p, first, count, this->get());
    }
};
} // namespace detail
} // namespace thrust
