#pragma once
// <tuple>. As in GCC's library, the last element comes first in memory and an empty one takes no room.

namespace std {

template <size_t I, class First, class... Rest> struct __kp_at : __kp_at<I - 1, Rest...> {};
template <class First, class... Rest> struct __kp_at<0, First, Rest...> { typedef First type; };
template <size_t I, class First, class... Rest>
__device__ constexpr auto &&__kp_nth(First &&first, Rest &&...rest) {
    if constexpr (I == 0)
        return static_cast<First &&>(first);
    else
        return __kp_nth<I - 1>(static_cast<Rest &&>(rest)...);
}

template <size_t I, class T, bool = is_empty_v<T>> struct __kp_leaf {
    T _M_head_impl;
    __device__ constexpr __kp_leaf() : _M_head_impl() {}
    template <class U>
    __device__ constexpr __kp_leaf(int, U &&value) : _M_head_impl(static_cast<U &&>(value)) {}
    __device__ constexpr T &__kp_get() { return _M_head_impl; }
    __device__ constexpr const T &__kp_get() const { return _M_head_impl; }
};
template <size_t I, class T> struct __kp_leaf<I, T, true> : T {
    __device__ constexpr __kp_leaf() {}
    template <class U> __device__ constexpr __kp_leaf(int, U &&value) : T(static_cast<U &&>(value)) {}
    __device__ constexpr T &__kp_get() { return *this; }
    __device__ constexpr const T &__kp_get() const { return *this; }
};
template <size_t I, class... T> using __kp_leaf_at = __kp_leaf<I, typename __kp_at<I, T...>::type>;

template <class Indices, class... T> struct __kp_leaves;
template <size_t... I, class... T>
struct __kp_leaves<index_sequence<I...>, T...> : __kp_leaf_at<sizeof...(T) - 1 - I, T...>... {
    __device__ constexpr __kp_leaves() {}
    template <class... U>
    __device__ constexpr __kp_leaves(int, U &&...values)
        : __kp_leaf_at<sizeof...(T) - 1 - I, T...>(
              0, __kp_nth<sizeof...(T) - 1 - I>(static_cast<U &&>(values)...))... {}
    template <class Other>
    __device__ constexpr __kp_leaves(true_type, const Other &other) : __kp_leaves(0, get<I>(other)...) {}
    template <class Other> __device__ constexpr void __kp_assign(const Other &other) {
        ((static_cast<__kp_leaf<I, T> &>(*this).__kp_get() = get<I>(other)), ...);
    }
};

template <class... T> struct __kp_types {
    template <class... U> __device__ static constexpr bool __kp_accepts() {
        if constexpr (sizeof...(U) == sizeof...(T) && sizeof...(U) > 0)
            return (is_constructible_v<T, U> && ...);
        else
            return false;
    }
};

template <class Indices, bool HasReference, class... T> struct __kp_assignable : __kp_leaves<Indices, T...> {
    using __kp_leaves<Indices, T...>::__kp_leaves;
};
template <class Indices, class... T>
struct __kp_assignable<Indices, true, T...> : __kp_leaves<Indices, T...> {
    using __kp_leaves<Indices, T...>::__kp_leaves;
    __kp_assignable(const __kp_assignable &) = default;
    __device__ constexpr __kp_assignable &operator=(const __kp_assignable &other) {
        return this->__kp_assign(static_cast<const tuple<T...> &>(other)), *this;
    }
};

template <class... T>
class tuple : public __kp_assignable<index_sequence_for<T...>, (is_reference_v<T> || ...), T...> {
    typedef __kp_assignable<index_sequence_for<T...>, (is_reference_v<T> || ...), T...> Base;

  public:
    __device__ constexpr tuple() : Base(0, T()...) {}
    template <int = 0, class = enable_if_t<__kp_types<T...>::template __kp_accepts<const T &...>()>>
    __device__ constexpr tuple(const T &...values) : Base(0, values...) {}
    template <class... U, class = enable_if_t<(!is_same_v<remove_cvref_t<U>, tuple> && ...)>,
              class = enable_if_t<__kp_types<T...>::template __kp_accepts<U...>()>>
    __device__ constexpr tuple(U &&...values) : Base(0, static_cast<U &&>(values)...) {}
    template <class... U, class = enable_if_t<!is_same_v<tuple<U...>, tuple>>,
              class = enable_if_t<__kp_types<T...>::template __kp_accepts<const U &...>()>>
    __device__ constexpr tuple(const tuple<U...> &other) : Base(true_type(), other) {}
    template <class A, class B>
    __device__ constexpr tuple(const pair<A, B> &both) : Base(0, both.first, both.second) {}
    template <class... U> __device__ constexpr tuple &operator=(const tuple<U...> &other) {
        return this->__kp_assign(other), *this;
    }
    template <class A, class B> __device__ constexpr tuple &operator=(const pair<A, B> &both) {
        return this->__kp_assign(both), *this;
    }
    __device__ constexpr void swap(tuple &other) { std::swap(*this, other); }
};
template <class... T> tuple(T...) -> tuple<T...>;
template <class A, class B> tuple(pair<A, B>) -> tuple<A, B>;

template <class... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <size_t I, class... T> struct tuple_element<I, tuple<T...>> : __kp_at<I, T...> {};

template <class Wanted, class First, class... Rest> __device__ constexpr size_t __kp_index_of() {
    if constexpr (is_same_v<Wanted, First>)
        return 0;
    else
        return 1 + __kp_index_of<Wanted, Rest...>();
}
#define __KP_GET(qualifier, reference)                                                                       \
    template <size_t I, class... T>                                                                          \
    __device__ constexpr qualifier typename __kp_at<I, T...>::type reference get(                            \
        qualifier tuple<T...> reference all) {                                                               \
        return static_cast<qualifier typename __kp_at<I, T...>::type reference>(                             \
            static_cast<qualifier __kp_leaf_at<I, T...> &>(all).__kp_get());                                 \
    }                                                                                                        \
    template <class Wanted, class... T>                                                                      \
    __device__ constexpr qualifier Wanted reference get(qualifier tuple<T...> reference all) {               \
        return static_cast<qualifier Wanted reference>(get<__kp_index_of<Wanted, T...>()>(all));             \
    }
__KP_GET(, &)
__KP_GET(const, &)
__KP_GET(, &&)

template <class... T> __device__ constexpr tuple<unwrap_ref_decay_t<T>...> make_tuple(T &&...values) {
    return {static_cast<T &&>(values)...};
}
template <class... T> __device__ constexpr tuple<T &...> tie(T &...objects) { return {objects...}; }
template <class... T> __device__ constexpr tuple<T &&...> forward_as_tuple(T &&...values) {
    return {static_cast<T &&>(values)...};
}
struct __kp_ignore {
    template <class T> __device__ constexpr const __kp_ignore &operator=(const T &) const { return *this; }
};
constexpr __kp_ignore ignore = {};

template <class Tuple> using __kp_indices = make_index_sequence<tuple_size<remove_cvref_t<Tuple>>::value>;
template <class F, class Tuple, size_t... I>
__device__ constexpr decltype(auto) __kp_apply(F &&function, Tuple &&all, index_sequence<I...>) {
    return static_cast<F &&>(function)(get<I>(static_cast<Tuple &&>(all))...);
}
template <class F, class Tuple> __device__ constexpr decltype(auto) apply(F &&function, Tuple &&all) {
    return __kp_apply(static_cast<F &&>(function), static_cast<Tuple &&>(all), __kp_indices<Tuple>());
}
template <class T, class Tuple> __device__ constexpr T make_from_tuple(Tuple &&all) {
    return apply([](auto &&...values) { return T(static_cast<decltype(values) &&>(values)...); },
                 static_cast<Tuple &&>(all));
}
template <class A, class B, size_t... I, size_t... J>
__device__ constexpr auto __kp_join(const A &a, const B &b, index_sequence<I...>, index_sequence<J...>) {
    return tuple<tuple_element_t<I, A>..., tuple_element_t<J, B>...>(get<I>(a)..., get<J>(b)...);
}
__device__ constexpr tuple<> tuple_cat() { return {}; }
template <class First, class... Rest>
__device__ constexpr auto tuple_cat(const First &first, const Rest &...rest) {
    auto tail = tuple_cat(rest...);
    return __kp_join(first, tail, __kp_indices<First>(), __kp_indices<decltype(tail)>());
}

template <class A, class B, size_t... I>
__device__ constexpr bool __kp_equal(const A &a, const B &b, index_sequence<I...>) {
    return ((get<I>(a) == get<I>(b)) && ...);
}
template <size_t I, class A, class B> __device__ constexpr bool __kp_less(const A &a, const B &b) {
    if constexpr (I == tuple_size<A>::value)
        return false;
    else
        return get<I>(a) < get<I>(b) || (!(get<I>(b) < get<I>(a)) && __kp_less<I + 1>(a, b));
}
#define __KP_TUPLES(op, result)                                                                              \
    template <class... T, class... U>                                                                        \
    __device__ constexpr bool operator op(const tuple<T...> &a, const tuple<U...> &b) {                      \
        return result;                                                                                       \
    }
__KP_TUPLES(==, __kp_equal(a, b, index_sequence_for<T...>()))
__KP_TUPLES(!=, !(a == b))
__KP_TUPLES(<, __kp_less<0>(a, b)) __KP_TUPLES(>, b < a) __KP_TUPLES(<=, !(b < a)) __KP_TUPLES(>=, !(a < b))

} // namespace std
