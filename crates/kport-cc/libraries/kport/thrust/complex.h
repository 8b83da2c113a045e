// thrust::complex, which is std::complex aligned to its whole size.
#pragma once
#include <kport/thrust/basics.h>

#include <complex>

namespace thrust {
template <class T> struct alignas(2 * sizeof(T)) complex {
    using value_type = T;

    complex() = default;
    __host__ __device__ constexpr complex(const T &re, const T &im = T()) : re(re), im(im) {}
    template <class U> __host__ __device__ complex(const complex<U> &z) : re(z.real()), im(z.imag()) {}
    template <class U> __host__ __device__ complex(const std::complex<U> &z) : re(z.real()), im(z.imag()) {}
    __host__ __device__ operator std::complex<T>() const { return std::complex<T>(re, im); }

    __host__ __device__ constexpr T real() const { return re; }
    __host__ __device__ constexpr T imag() const { return im; }
    __host__ __device__ void real(T value) { re = value; }
    __host__ __device__ void imag(T value) { im = value; }
    template <class U> __host__ __device__ complex &operator+=(const U &other) {
        return *this = *this + other;
    }
    template <class U> __host__ __device__ complex &operator-=(const U &other) {
        return *this = *this - other;
    }
    template <class U> __host__ __device__ complex &operator*=(const U &other) {
        return *this = *this * other;
    }
    template <class U> __host__ __device__ complex &operator/=(const U &other) {
        return *this = *this / other;
    }

  private:
    T re, im;
};

namespace detail {
template <class T, class U>
using complex_of = when<std::is_arithmetic<T>::value && std::is_arithmetic<U>::value,
                        complex<decltype(std::declval<T>() + std::declval<U>())>>;

// The parts are scaled first, so that the divisor's square does not overflow.
template <class T> __host__ __device__ complex<T> quotient(const complex<T> &x, const complex<T> &y) {
    const T scale = T(1) / (std::abs(y.real()) + std::abs(y.imag()));
    const T a = x.real() * scale, b = x.imag() * scale, c = y.real() * scale, d = y.imag() * scale,
            inverse = T(1) / (c * c + d * d);
    return complex<T>((a * c + b * d) * inverse, (b * c - a * d) * inverse);
}
} // namespace detail

#define KPORT_ARITHMETIC(sign, both, real_on_right, real_on_left)                                            \
    template <class T, class U, class Z = detail::complex_of<T, U>>                                          \
    __host__ __device__ Z operator sign(const complex<T> &x, const complex<U> &y) {                          \
        return both;                                                                                         \
    }                                                                                                        \
    template <class T, class U, class Z = detail::complex_of<T, U>>                                          \
    __host__ __device__ Z operator sign(const complex<T> &x, const U &y) {                                   \
        return real_on_right;                                                                                \
    }                                                                                                        \
    template <class T, class U, class Z = detail::complex_of<T, U>>                                          \
    __host__ __device__ Z operator sign(const T &x, const complex<U> &y) {                                   \
        return real_on_left;                                                                                 \
    }
// clang-format off
KPORT_ARITHMETIC(+, Z(x.real() + y.real(), x.imag() + y.imag()), Z(x.real() + y, x.imag()), Z(x + y.real(), y.imag()))
KPORT_ARITHMETIC(-, Z(x.real() - y.real(), x.imag() - y.imag()), Z(x.real() - y, x.imag()), Z(x - y.real(), -y.imag()))
KPORT_ARITHMETIC(*, Z(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()),
                 Z(x.real() * y, x.imag() * y), Z(x * y.real(), x * y.imag()))
KPORT_ARITHMETIC(/, detail::quotient(Z(x), Z(y)), Z(x.real() / y, x.imag() / y), detail::quotient(Z(x), Z(y)))
// clang-format on
#undef KPORT_ARITHMETIC

template <class T> __host__ __device__ complex<T> operator+(const complex<T> &z) { return z; }
template <class T> __host__ __device__ complex<T> operator-(const complex<T> &z) {
    return complex<T>(-z.real(), -z.imag());
}
template <class T, class U> __host__ __device__ bool operator==(const complex<T> &x, const U &y) {
    const complex<T> other(y);
    return x.real() == other.real() && x.imag() == other.imag();
}
template <class T, class U> __host__ __device__ bool operator!=(const complex<T> &x, const U &y) {
    return !(x == y);
}
template <class T> std::ostream &operator<<(std::ostream &stream, const complex<T> &z) {
    return stream << '(' << z.real() << ',' << z.imag() << ')';
}

template <class T> __host__ __device__ T abs(const complex<T> &z) { return std::hypot(z.real(), z.imag()); }
template <class T> __host__ __device__ T arg(const complex<T> &z) { return std::atan2(z.imag(), z.real()); }
template <class T> __host__ __device__ T norm(const complex<T> &z) {
    return z.real() * z.real() + z.imag() * z.imag();
}
template <class T> __host__ __device__ complex<T> conj(const complex<T> &z) {
    return complex<T>(z.real(), -z.imag());
}
template <class T, class U = T>
__host__ __device__ detail::complex_of<T, U> polar(const T &length, const U &angle = U()) {
    return detail::complex_of<T, U>(length * std::cos(angle), length * std::sin(angle));
}

#define KPORT_FUNCTION(name)                                                                                 \
    template <class T> __host__ __device__ complex<T> name(const complex<T> &z) {                            \
        return std::name(std::complex<T>(z.real(), z.imag()));                                               \
    }
// clang-format off
KPORT_FUNCTION(exp) KPORT_FUNCTION(log) KPORT_FUNCTION(log10) KPORT_FUNCTION(sqrt)
KPORT_FUNCTION(sin) KPORT_FUNCTION(cos) KPORT_FUNCTION(tan) KPORT_FUNCTION(sinh) KPORT_FUNCTION(cosh) KPORT_FUNCTION(tanh)
template <class T, class U> __host__ __device__ auto pow(const complex<T> &z, const U &power) -> decltype(z * power) {
    return thrust::exp(thrust::log(decltype(z * power)(z)) * power);
}
// clang-format on
#undef KPORT_FUNCTION
} // namespace thrust
