// The class in which kport wraps an extended lambda. Its template arguments describe the closure to device code.
#pragma once

#include <type_traits>

namespace __kport {

// `Bits` holds the value of a constant: an integer, or the bits of a double.
template <class T, bool IsConstant, unsigned long long Bits> struct Variable;
template <class...> struct Pack;

template <class T> using Plain = typename std::remove_cv<typename std::remove_reference<T>::type>::type;
template <class T>
using IsInteger = std::integral_constant<bool, std::is_integral<T>::value || std::is_enum<T>::value>;

// A number is read by value, which needs no capture.
template <class T, class P = Plain<T>>
using Operand = typename std::conditional<IsInteger<P>::value || std::is_floating_point<P>::value, P,
                                          const volatile P &>::type;

template <class T, typename std::enable_if<IsInteger<T>::value, int>::type = 0>
constexpr unsigned long long bits(T value) {
    return (unsigned long long)value;
}
#if __GNUC__ >= 11 || defined(__clang__)
template <class T, typename std::enable_if<std::is_floating_point<T>::value, int>::type = 0>
constexpr unsigned long long bits(T value) {
    return __builtin_bit_cast(unsigned long long, (double)value);
}
#endif
// Nothing else counts as a constant.
struct Anything {
    template <class T> Anything(const volatile T &) {}
};
unsigned long long bits(Anything);

template <int Index, bool RunsOnHost, class Closure, class... Meanings> struct Lambda : Closure {
    explicit Lambda(Closure &&closure) : Closure(static_cast<Closure &&>(closure)) {}
};

// Libraries deduce a functor's parameters from `&F::operator()`, and expect a member of `F` itself.
template <class Closure, class Result, class... Parameters> struct Typed;
template <int Index, class Closure, class Result, class... Parameters, class... Meanings>
struct Lambda<Index, true, Typed<Closure, Result, Parameters...>, Meanings...> : Closure {
    explicit Lambda(Closure &&closure) : Closure(static_cast<Closure &&>(closure)) {}
    Result operator()(Parameters... arguments) const {
        return Closure::operator()(static_cast<Parameters &&>(arguments)...);
    }
};
template <class Closure, class Result, class... Parameters>
Typed<Closure, Result, Parameters...> *typed(Result (Closure::*)(Parameters...) const);
template <class Closure> auto with_signature(std::true_type) -> decltype(typed(&Closure::operator()));
template <class Closure> Closure *with_signature(...);
template <bool RunsOnHost, class Closure>
using Wrapped = typename std::remove_pointer<decltype(with_signature<Closure>(
    std::integral_constant<bool, RunsOnHost>()))>::type;

template <int Index, bool RunsOnHost, class... Meanings, class Closure>
Lambda<Index, RunsOnHost, Wrapped<RunsOnHost, Closure>, Meanings...> extend(Closure closure) {
    return Lambda<Index, RunsOnHost, Wrapped<RunsOnHost, Closure>, Meanings...>(
        static_cast<Closure &&>(closure));
}

template <class T, bool RunsOnHost> struct IsLambda : std::false_type {};
template <int Index, bool RunsOnHost, class... Rest>
struct IsLambda<Lambda<Index, RunsOnHost, Rest...>, RunsOnHost> : std::true_type {};

} // namespace __kport

#define __nv_is_extended_device_lambda_closure_type(...)                                                     \
    (::__kport::IsLambda<::__kport::Plain<__VA_ARGS__>, false>::value)
#define __nv_is_extended_host_device_lambda_closure_type(...)                                                \
    (::__kport::IsLambda<::__kport::Plain<__VA_ARGS__>, true>::value)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
