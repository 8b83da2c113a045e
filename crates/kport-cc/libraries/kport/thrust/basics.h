// What all of Thrust rests on: pairs and tuples, execution policies and errors.
#pragma once
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <ostream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#define THRUST_VERSION 200700
#define THRUST_MAJOR_VERSION 2
#define THRUST_MINOR_VERSION 7
#define THRUST_SUBMINOR_VERSION 0
#define THRUST_DEVICE_SYSTEM_CUDA 1
#define THRUST_DEVICE_SYSTEM_OMP 2
#define THRUST_DEVICE_SYSTEM_TBB 3
#define THRUST_DEVICE_SYSTEM_CPP 4
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CUDA
#endif

namespace thrust {
using std::get;
using std::make_pair;
using std::make_tuple;
using std::pair;
using std::swap;
using std::tie;
using std::tuple;
using std::tuple_element;
using std::tuple_size;

struct null_type {};
struct use_default {};

namespace detail {
using index = std::ptrdiff_t;

template <class...> struct voided { using type = void; };
template <bool Holds, class T = void> using when = typename std::enable_if<Holds, T>::type;
template <bool Holds, class Yes, class No> using either = typename std::conditional<Holds, Yes, No>::type;
template <class T> using plain = typename std::decay<T>::type;
template <class T, class Default> using or_default = either<std::is_same<T, use_default>::value, Default, T>;
template <class F, class... Arguments>
using result = decltype(std::declval<F &>()(std::declval<Arguments>()...));

template <size_t... I> struct indices {};
template <size_t N, size_t... I> struct count_to : count_to<N - 1, N - 1, I...> {};
template <size_t... I> struct count_to<0, I...> { using type = indices<I...>; };

struct any_policy {};

// It serves both as a system's tag and as an execution policy. In device code, every policy runs in the calling thread.
template <bool OnDevice> struct policy : any_policy {
    void *stream;
    bool waits;

    __host__ __device__ constexpr policy(void *stream = nullptr, bool waits = true)
        : stream(stream), waits(waits) {}
    __host__ __device__ constexpr policy on(void *other) const { return policy(other, waits); }
    // Temporary memory always comes from cudaMalloc.
    template <class Allocator> policy operator()(Allocator &&) const { return *this; }
};
} // namespace detail

struct any_system_tag {};
using host_system_tag = detail::policy<false>;
using device_system_tag = detail::policy<true>;
template <class Derived> struct host_execution_policy : host_system_tag {};
template <class Derived> struct device_execution_policy : device_system_tag {};

constexpr host_system_tag host{}, seq{};
constexpr device_system_tag device{};

namespace cuda {
using tag = device_system_tag;
constexpr device_system_tag par{}, par_nosync{nullptr, false};
} // namespace cuda
namespace cuda_cub = cuda;
namespace cpp {
using tag = host_system_tag;
constexpr host_system_tag par{};
} // namespace cpp

struct error_category {
    const char *name() const { return "cuda"; }
    std::string message(int code) const {
        return std::string(cudaGetErrorName(cudaError_t(code))) + ": " +
               cudaGetErrorString(cudaError_t(code));
    }
};
inline const error_category &cuda_category() {
    static const error_category category{};
    return category;
}

class error_code {
    int code;

  public:
    error_code(int code = 0, const error_category & = cuda_category()) : code(code) {}
    int value() const { return code; }
    std::string message() const { return cuda_category().message(code); }
    explicit operator bool() const { return code != 0; }
};

class system_error : public std::runtime_error {
    error_code cause;

  public:
    system_error(int code, const error_category &category, const std::string &doing = "thrust")
        : std::runtime_error(doing + ": " + category.message(code)), cause(code) {}
    const error_code &code() const { return cause; }
};

namespace system {
namespace cuda = thrust::cuda;
using thrust::cuda_category;
using thrust::error_code;
using thrust::system_error;
} // namespace system

namespace detail {
inline void check(cudaError_t status, const char *doing) {
    if (status == cudaSuccess) return;
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
    throw system_error(status, cuda_category(), doing);
}

inline void copy_bytes(void *stream, void *to, const void *from, size_t bytes) {
    if (bytes == 0) return;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStream_t(stream)), "copy failed");
    check(cudaStreamSynchronize(cudaStream_t(stream)), "copy failed");
}

// One value from device memory. Its type needs no default constructor.
template <class T> T fetch(void *stream, const T *place) {
    alignas(T) char bytes[sizeof(T)];
    detail::copy_bytes(stream, bytes, place, sizeof(T));
    return *reinterpret_cast<T *>(bytes);
}
} // namespace detail

template <class T> __host__ __device__ constexpr T min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> __host__ __device__ constexpr T max(const T &a, const T &b) { return a < b ? b : a; }
template <class T, class Less> __host__ __device__ T min(const T &a, const T &b, Less less) {
    return less(b, a) ? b : a;
}
template <class T, class Less> __host__ __device__ T max(const T &a, const T &b, Less less) {
    return less(a, b) ? b : a;
}
} // namespace thrust
