#pragma once
// <cuda/std/bit> and the integer functions of <cuda/cmath>, which host code shares.

#include <cuda/std/cmath>

namespace cuda {
namespace std {

#define __KP_BITS(Result) template <class T> __device__ constexpr Result
__KP_BITS(int) popcount(T x) { return __builtin_popcountll(x); }
__KP_BITS(int) bit_width(T x) { return x ? 64 - __builtin_clzll(x) : 0; }
__KP_BITS(int) countl_zero(T x) { return 8 * sizeof(T) - cuda::std::bit_width(x); }
__KP_BITS(int) countr_zero(T x) { return x ? __builtin_ctzll(x) : 8 * sizeof(T); }
__KP_BITS(int) countl_one(T x) { return cuda::std::countl_zero(T(~x)); }
__KP_BITS(int) countr_one(T x) { return cuda::std::countr_zero(T(~x)); }
__KP_BITS(bool) has_single_bit(T x) { return x && !(x & (x - 1)); }
__KP_BITS(T) bit_floor(T x) { return x ? T(1) << (cuda::std::bit_width(x) - 1) : 0; }
__KP_BITS(T) bit_ceil(T x) { return x <= 1 ? 1 : T(1) << cuda::std::bit_width(T(x - 1)); }
__KP_BITS(T) rotl(T x, int count) {
    return x << (count & (8 * sizeof(T) - 1)) | x >> (-count & (8 * sizeof(T) - 1));
}
__KP_BITS(T) rotr(T x, int count) { return cuda::std::rotl(x, -count); }
__KP_BITS(T) byteswap(T x) { return __builtin_bswap64(x) >> (64 - 8 * sizeof(T)); }
enum class endian { little = 1234, big = 4321, native = little };
#ifndef __CUDA_ARCH__
template <class To, class From> To bit_cast(const From &from) {
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}
#endif

} // namespace std

template <class A, class B> __device__ constexpr auto ceil_div(A a, B b) -> decltype(a / b) {
    return a / b + (a % b > 0);
}
template <class A, class B> __device__ constexpr auto round_up(A a, B b) -> decltype(a / b) {
    return cuda::ceil_div(a, b) * b;
}
template <class A, class B> __device__ constexpr auto round_down(A a, B b) -> decltype(a / b) {
    return a / b * b;
}

} // namespace cuda
