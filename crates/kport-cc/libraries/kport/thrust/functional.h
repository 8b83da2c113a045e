// Function objects, and the placeholders that build them from expressions.
#pragma once
#include <kport/thrust/basics.h>

namespace thrust {
template <class Argument, class Result> struct unary_function {
    using argument_type = Argument;
    using result_type = Result;
};
template <class First, class Second, class Result> struct binary_function {
    using first_argument_type = First;
    using second_argument_type = Second;
    using result_type = Result;
};

#define KPORT_BINARY(name, Result, expression)                                                               \
    template <class T = void> struct name : binary_function<T, T, Result> {                                  \
        __host__ __device__ constexpr Result operator()(const T &a, const T &b) const { return expression; } \
    };                                                                                                       \
    template <> struct name<void> {                                                                          \
        template <class A, class B>                                                                          \
        __host__ __device__ constexpr auto operator()(const A &a, const B &b) const                          \
            -> detail::plain<decltype(expression)> {                                                         \
            return expression;                                                                               \
        }                                                                                                    \
    };
#define KPORT_UNARY(name, Result, expression)                                                                \
    template <class T = void> struct name : unary_function<T, Result> {                                      \
        __host__ __device__ constexpr Result operator()(const T &a) const { return expression; }             \
    };                                                                                                       \
    template <> struct name<void> {                                                                          \
        template <class A>                                                                                   \
        __host__ __device__ constexpr auto operator()(const A &a) const                                      \
            -> detail::plain<decltype(expression)> {                                                         \
            return expression;                                                                               \
        }                                                                                                    \
    };
// clang-format off
KPORT_BINARY(plus, T, a + b)
KPORT_BINARY(minus, T, a - b)
KPORT_BINARY(multiplies, T, a * b)
KPORT_BINARY(divides, T, a / b)
KPORT_BINARY(modulus, T, a % b)
KPORT_BINARY(bit_and, T, a & b)
KPORT_BINARY(bit_or, T, a | b)
KPORT_BINARY(bit_xor, T, a ^ b)
KPORT_BINARY(maximum, T, (a < b ? b : a))
KPORT_BINARY(minimum, T, (a < b ? a : b))
KPORT_BINARY(equal_to, bool, a == b)
KPORT_BINARY(not_equal_to, bool, a != b)
KPORT_BINARY(less, bool, (a < b))
KPORT_BINARY(less_equal, bool, (a <= b))
KPORT_BINARY(greater, bool, (a > b))
KPORT_BINARY(greater_equal, bool, (a >= b))
KPORT_BINARY(logical_and, bool, a && b)
KPORT_BINARY(logical_or, bool, a || b)
KPORT_UNARY(negate, T, -a)
KPORT_UNARY(square, T, a * a)
KPORT_UNARY(logical_not, bool, !a)
KPORT_UNARY(identity, T, a)
// clang-format on
#undef KPORT_BINARY
#undef KPORT_UNARY

template <class A = void, class B = void> struct project1st {
    template <class T, class U> __host__ __device__ T operator()(const T &a, const U &) const { return a; }
};
template <class A = void, class B = void> struct project2nd {
    template <class T, class U> __host__ __device__ U operator()(const T &, const U &b) const { return b; }
};

template <class Predicate> struct not_fn_t {
    mutable Predicate predicate;
    template <class... A> __host__ __device__ bool operator()(A &&...arguments) const {
        return !predicate(static_cast<A &&>(arguments)...);
    }
};
template <class P> __host__ __device__ not_fn_t<P> not_fn(P predicate) { return {predicate}; }
template <class P> __host__ __device__ not_fn_t<P> not1(P predicate) { return {predicate}; }
template <class P> __host__ __device__ not_fn_t<P> not2(P predicate) { return {predicate}; }

// Calls a function of several arguments with the members of a tuple.
template <class F> struct zip_function {
    mutable F function;

    template <class Tuple, size_t... I>
    __host__ __device__ auto spread(Tuple &all, detail::indices<I...>) const
        -> decltype(function(std::get<I>(all)...)) {
        return function(std::get<I>(all)...);
    }
    __host__ __device__ zip_function(F function) : function(function) {}
    template <class... T> __host__ __device__ detail::result<F, T &...> operator()(tuple<T...> all) const {
        return spread(all, typename detail::count_to<sizeof...(T)>::type());
    }
};
template <class F> __host__ __device__ zip_function<F> make_zip_function(F function) { return function; }

namespace detail {
// An expression of placeholders. Each node is called with all the arguments, as lvalues.
template <class Node> struct actor {
    Node node;
    template <class... A>
    __host__ __device__ plain<result<const Node, A &...>> operator()(A &&...arguments) const {
        return node(arguments...);
    }
};
template <size_t N> struct argument {
    template <class... A>
    __host__ __device__ typename tuple_element<N, tuple<A &...>>::type operator()(A &...arguments) const {
        return std::get<N>(tuple<A &...>(arguments...));
    }
};
template <class T> struct literal {
    T value;
    template <class... A> __host__ __device__ T operator()(A &...) const { return value; }
};
template <class Operator, class X> struct unary_node {
    X x;
    template <class... A>
    __host__ __device__ result<Operator, result<const X, A &...>> operator()(A &...arguments) const {
        return Operator()(x(arguments...));
    }
};
template <class Operator, class X, class Y> struct binary_node {
    X x;
    Y y;
    template <class... A>
    __host__ __device__ result<Operator, result<const X, A &...>, result<const Y, A &...>>
    operator()(A &...arguments) const {
        return Operator()(x(arguments...), y(arguments...));
    }
};

#define KPORT_INFIX(name, sign)                                                                              \
    struct name##_operator {                                                                                 \
        template <class A, class B>                                                                          \
        __host__ __device__ auto operator()(A &&a, B &&b) const -> plain<decltype(a sign b)> {               \
            return a sign b;                                                                                 \
        }                                                                                                    \
    };                                                                                                       \
    template <class X, class Y>                                                                              \
    __host__ __device__ actor<binary_node<name##_operator, X, Y>> operator sign(const actor<X> &x,           \
                                                                                const actor<Y> &y) {         \
        return {{x.node, y.node}};                                                                           \
    }                                                                                                        \
    template <class X, class T>                                                                              \
    __host__ __device__ actor<binary_node<name##_operator, X, literal<T>>> operator sign(const actor<X> &x,  \
                                                                                         const T &y) {       \
        return {{x.node, {y}}};                                                                              \
    }                                                                                                        \
    template <class T, class Y>                                                                              \
    __host__ __device__ actor<binary_node<name##_operator, literal<T>, Y>> operator sign(                    \
        const T &x, const actor<Y> &y) {                                                                     \
        return {{{x}, y.node}};                                                                              \
    }
#define KPORT_PREFIX(name, sign)                                                                             \
    struct name##_operator {                                                                                 \
        template <class A> __host__ __device__ auto operator()(A &&a) const -> plain<decltype(sign a)> {     \
            return sign a;                                                                                   \
        }                                                                                                    \
    };                                                                                                       \
    template <class X>                                                                                       \
    __host__ __device__ actor<unary_node<name##_operator, X>> operator sign(const actor<X> &x) {             \
        return {{x.node}};                                                                                   \
    }
// clang-format off
KPORT_INFIX(add, +) KPORT_INFIX(subtract, -) KPORT_INFIX(multiply, *) KPORT_INFIX(divide, /) KPORT_INFIX(remainder, %)
KPORT_INFIX(equal, ==) KPORT_INFIX(unequal, !=) KPORT_INFIX(less, <) KPORT_INFIX(greater, >)
KPORT_INFIX(at_most, <=) KPORT_INFIX(at_least, >=) KPORT_INFIX(both, &&) KPORT_INFIX(any, ||)
KPORT_INFIX(bit_and, &) KPORT_INFIX(bit_or, |) KPORT_INFIX(bit_xor, ^) KPORT_INFIX(left, <<) KPORT_INFIX(right, >>)
KPORT_INFIX(add_to, +=) KPORT_INFIX(subtract_from, -=) KPORT_INFIX(multiply_by, *=) KPORT_INFIX(divide_by, /=)
KPORT_INFIX(keep_remainder, %=) KPORT_INFIX(keep_bits, &=) KPORT_INFIX(set_bits, |=) KPORT_INFIX(flip_bits, ^=)
KPORT_PREFIX(negate, -) KPORT_PREFIX(affirm, +) KPORT_PREFIX(deny, !) KPORT_PREFIX(complement, ~)
KPORT_PREFIX(increment, ++) KPORT_PREFIX(decrement, --)
// clang-format on
#undef KPORT_INFIX
#undef KPORT_PREFIX
} // namespace detail

template <unsigned N> struct placeholder { using type = detail::actor<detail::argument<N>>; };
namespace placeholders {
constexpr placeholder<0>::type _1{};
constexpr placeholder<1>::type _2{};
constexpr placeholder<2>::type _3{};
constexpr placeholder<3>::type _4{};
} // namespace placeholders
} // namespace thrust

namespace cuda {
using thrust::maximum;
using thrust::minimum;
} // namespace cuda
