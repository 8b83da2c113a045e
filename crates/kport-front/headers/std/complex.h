#pragma once
// <complex>. A product or a quotient with an infinite part may give NaN where C recovers an infinity.

namespace std {

template <class T> class complex {
    T __kp_real, __kp_imag;

  public:
    typedef T value_type;
    __device__ constexpr complex(T real = T(), T imag = T()) : __kp_real(real), __kp_imag(imag) {}
    template <class U>
    __device__ explicit(sizeof(U) > sizeof(T)) constexpr complex(const complex<U> &other)
        : __kp_real(other.real()), __kp_imag(other.imag()) {}
    __device__ constexpr T real() const { return __kp_real; }
    __device__ constexpr T imag() const { return __kp_imag; }
    __device__ constexpr void real(T value) { __kp_real = value; }
    __device__ constexpr void imag(T value) { __kp_imag = value; }
#define __KP_COMPOUND(op)                                                                                    \
    __device__ constexpr complex &operator op##=(T other) { return *this = *this op other; }                 \
    template <class U> __device__ constexpr complex &operator op##=(complex<U> other) {                      \
        return *this = *this op complex(other);                                                              \
    }
    __KP_COMPOUND(+) __KP_COMPOUND(-) __KP_COMPOUND(*) __KP_COMPOUND(/)
};

#define __KP_COMPLEX(Result) template <class T> __device__ constexpr Result
__KP_COMPLEX(T) real(complex<T> z) { return z.real(); }
__KP_COMPLEX(T) imag(complex<T> z) { return z.imag(); }
__KP_COMPLEX(T) norm(complex<T> z) { return z.real() * z.real() + z.imag() * z.imag(); }
__KP_COMPLEX(T) abs(complex<T> z) { return ::hypot(z.real(), z.imag()); }
__KP_COMPLEX(T) arg(complex<T> z) { return ::atan2(z.imag(), z.real()); }
__KP_COMPLEX(complex<T>) conj(complex<T> z) { return {z.real(), -z.imag()}; }
__KP_COMPLEX(complex<T>) proj(complex<T> z) {
    return ::isinf(z.real()) || ::isinf(z.imag()) ? complex<T>(INFINITY, ::copysign(T(0), z.imag())) : z;
}
__KP_COMPLEX(complex<T>) polar(T length, T angle = T()) {
    return {length * ::cos(angle), length * ::sin(angle)};
}
#define __KP_OF_REAL(name, result)                                                                           \
    template <class T, class = enable_if_t<is_arithmetic_v<T>>> __device__ constexpr auto name(T value) {    \
        conditional_t<is_integral_v<T>, double, T> x = value;                                                \
        return result;                                                                                       \
    }
__KP_OF_REAL(real, x)
__KP_OF_REAL(imag, decltype(x)())
__KP_OF_REAL(norm, x *x)
__KP_OF_REAL(conj, complex<decltype(x)>(x))

__KP_COMPLEX(complex<T>)
operator+(complex<T> z) { return z; }
__KP_COMPLEX(complex<T>) operator-(complex<T> z) { return {-z.real(), -z.imag()}; }
__KP_COMPLEX(complex<T>) operator+(complex<T> a, complex<T> b) {
    return {a.real() + b.real(), a.imag() + b.imag()};
}
__KP_COMPLEX(complex<T>) operator+(complex<T> a, T b) { return {a.real() + b, a.imag()}; }
__KP_COMPLEX(complex<T>) operator+(T a, complex<T> b) { return {a + b.real(), b.imag()}; }
__KP_COMPLEX(complex<T>) operator-(complex<T> a, complex<T> b) {
    return {a.real() - b.real(), a.imag() - b.imag()};
}
__KP_COMPLEX(complex<T>) operator-(complex<T> a, T b) { return {a.real() - b, a.imag()}; }
__KP_COMPLEX(complex<T>) operator-(T a, complex<T> b) { return {a - b.real(), -b.imag()}; }
__KP_COMPLEX(complex<T>) operator*(complex<T> a, complex<T> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}
__KP_COMPLEX(complex<T>) operator*(complex<T> a, T b) { return {a.real() * b, a.imag() * b}; }
__KP_COMPLEX(complex<T>) operator*(T a, complex<T> b) { return b * a; }
__KP_COMPLEX(complex<T>) operator/(complex<T> a, T b) { return {a.real() / b, a.imag() / b}; }
// Scaling by a power of two keeps the square of the divisor in range.
__KP_COMPLEX(complex<T>) operator/(complex<T> a, complex<T> b) {
    if constexpr (is_floating_point_v<T>) {
        int power = 0;
        ::frexp(::fmax(::fabs(b.real()), ::fabs(b.imag())), &power);
        b = {::ldexp(b.real(), -power), ::ldexp(b.imag(), -power)};
        a = a * conj(b) / norm(b);
        return {::ldexp(a.real(), -power), ::ldexp(a.imag(), -power)};
    } else {
        return a * conj(b) / norm(b);
    }
}
__KP_COMPLEX(complex<T>) operator/(T a, complex<T> b) { return complex<T>(a) / b; }
#define __KP_EQUALITY(A, B)                                                                                  \
    __KP_COMPLEX(bool) operator==(A a, B b) {                                                                \
        return complex<T>(a).real() == complex<T>(b).real() && complex<T>(a).imag() == complex<T>(b).imag(); \
    }                                                                                                        \
    __KP_COMPLEX(bool) operator!=(A a, B b) { return !(a == b); }
__KP_EQUALITY(complex<T>, complex<T>)
__KP_EQUALITY(complex<T>, T)
__KP_EQUALITY(T, complex<T>)

__KP_COMPLEX(complex<T>) __kp_times_i(complex<T> z) { return {-z.imag(), z.real()}; }
__KP_COMPLEX(complex<T>) exp(complex<T> z) {
    return z.imag() == 0 ? complex<T>(::exp(z.real()), z.imag()) : polar(::exp(z.real()), z.imag());
}
__KP_COMPLEX(complex<T>) log(complex<T> z) { return {::log(abs(z)), arg(z)}; }
__KP_COMPLEX(complex<T>) log10(complex<T> z) { return log(z) / ::log(T(10)); }
__KP_COMPLEX(complex<T>) sqrt(complex<T> z) {
    T root = ::sqrt(abs(z) / 2 + ::fabs(z.real()) / 2), other = root == 0 ? 0 : ::fabs(z.imag()) / (2 * root);
    return {z.real() >= 0 ? root : other, ::copysign(z.real() >= 0 ? other : root, z.imag())};
}
__KP_COMPLEX(complex<T>) pow(complex<T> z, complex<T> power) {
    return z == T() ? complex<T>(power == T()) : exp(power * log(z));
}
template <class T, class U, class = enable_if_t<is_arithmetic_v<U>>>
__device__ constexpr auto pow(complex<T> z, U power) {
    typedef complex<conditional_t<is_same_v<U, float>, T, double>> Wide;
    return pow(Wide(z), Wide(power));
}
__KP_COMPLEX(complex<T>) pow(T base, complex<T> power) { return pow(complex<T>(base), power); }
__KP_COMPLEX(complex<T>) sinh(complex<T> z) {
    return {::sinh(z.real()) * ::cos(z.imag()), ::cosh(z.real()) * ::sin(z.imag())};
}
__KP_COMPLEX(complex<T>) cosh(complex<T> z) {
    return {::cosh(z.real()) * ::cos(z.imag()), ::sinh(z.real()) * ::sin(z.imag())};
}
__KP_COMPLEX(complex<T>) tanh(complex<T> z) {
    return ::fabs(z.real()) > 20 ? complex<T>(::copysign(T(1), z.real())) : sinh(z) / cosh(z);
}
__KP_COMPLEX(complex<T>) sin(complex<T> z) { return -__kp_times_i(sinh(__kp_times_i(z))); }
__KP_COMPLEX(complex<T>) cos(complex<T> z) { return cosh(__kp_times_i(z)); }
__KP_COMPLEX(complex<T>) tan(complex<T> z) { return -__kp_times_i(tanh(__kp_times_i(z))); }

} // namespace std
