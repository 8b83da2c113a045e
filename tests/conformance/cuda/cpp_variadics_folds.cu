// Packs, folds, if constexpr and the standard traits.
// launch: grid=2,1,1 block=64,1,1 shared=0
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <limits>

template <class... T> __device__ auto sum(T... v) { return (v + ... + 0); }
template <class... T> __device__ int difference(T... v) { return (... - v); }
template <class T> __device__ T largest(T v) { return v; }
template <class T, class... Rest> __device__ T largest(T v, Rest... rest) { return max(v, largest(rest...)); }
template <class F, int... N> __device__ void each(F f, cuda::std::integer_sequence<int, N...>) { (f(N), ...); }
template <class F, class... A> __device__ auto call(F &&f, A &&...a) { return f(cuda::std::forward<A>(a)...); }
template <class T> __device__ int kind(T v) {
    if constexpr (cuda::std::is_floating_point_v<T>) return 1;
    else if constexpr (cuda::std::is_pointer<T>::value) return 2 + *v;
    else return sizeof(cuda::std::conditional_t<cuda::std::is_signed_v<T>, char, double>);
}
template <class T, cuda::std::enable_if_t<cuda::std::is_integral_v<T>, int> = 0> __device__ int pick(T) { return 10; }
template <class T, cuda::std::enable_if_t<!cuda::std::is_integral_v<T>, int> = 0> __device__ int pick(T) { return 20; }
template <class T> __device__ int special(T) { return 1; }
template <class T> __device__ int special(T *) { return 2; }
template <class T> __device__ int special(const T *) { return 3; }
template <class T, class = void> struct HasX : cuda::std::false_type {};
template <class T> struct HasX<T, cuda::std::void_t<decltype(T().x)>> : cuda::std::true_type {};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int *out = io + 8 * i, total = 0;
    each([&](int n) { total = total * 3 + ii[i + n]; }, cuda::std::make_integer_sequence<int, 4>());
    call([](int &t, int by) { t += by; }, total, 5);
    out[0] = total;
    out[1] = difference(ii[i], 1, ii[i + 1]) + sum();
    out[2] = largest(ii[i], ii[i + 1], ii[i + 2]);
    out[3] = kind(1.0) + 10 * kind(ii + i) + 100 * kind(1u) + 1000 * kind('a');
    out[4] = pick(1) + 2 * pick(1.0f) + 100 * special(1) + 1000 * special(out) + 10000 * special(ii);
    out[5] = HasX<float2>::value + 2 * HasX<int>::value;
    out[6] = std::numeric_limits<short>::lowest() + std::numeric_limits<unsigned char>::max();
    fo[i] = sum(fi[i], ii[i], 0.5) + (fi[i] < std::numeric_limits<float>::infinity());
}
