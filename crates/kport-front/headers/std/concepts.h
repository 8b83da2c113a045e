#pragma once
// <concepts>

namespace std {

template <class A, class B>
concept same_as = is_same_v<A, B>;
template <class Derived, class Base>
concept derived_from = is_base_of_v<Base, Derived> && is_convertible_v<const Derived *, const Base *>;
template <class From, class To>
concept convertible_to = is_convertible_v<From, To>;
template <class T>
concept integral = is_integral_v<T>;
template <class T>
concept signed_integral = integral<T> && is_signed_v<T>;
template <class T>
concept unsigned_integral = integral<T> && !is_signed_v<T>;
template <class T>
concept floating_point = is_floating_point_v<T>;
template <class To, class From>
concept assignable_from = is_lvalue_reference_v<To> && is_assignable_v<To, From>;
template <class T>
concept destructible = is_destructible_v<T>;
template <class T, class... A>
concept constructible_from = destructible<T> && is_constructible_v<T, A...>;
template <class T>
concept default_initializable = constructible_from<T>;
template <class T>
concept move_constructible = constructible_from<T, T> && convertible_to<T, T>;
template <class T>
concept copy_constructible = move_constructible<T> && constructible_from<T, const T &>;
template <class T>
concept movable = is_object_v<T> && move_constructible<T> && assignable_from<T &, T>;
template <class T>
concept copyable = copy_constructible<T> && movable<T> && assignable_from<T &, const T &>;
template <class T>
concept semiregular = copyable<T> && default_initializable<T>;
template <class T>
concept equality_comparable = requires(const T &a) {
    bool(a == a);
    bool(a != a);
};
template <class T>
concept totally_ordered = equality_comparable<T> && requires(const T &a) {
    bool(a < a);
    bool(a > a);
    bool(a <= a);
    bool(a >= a);
};
template <class T>
concept regular = semiregular<T> && equality_comparable<T>;
template <class F, class... A>
concept invocable = is_invocable_v<F, A...>;
template <class F, class... A>
concept regular_invocable = invocable<F, A...>;
template <class F, class... A>
concept predicate = regular_invocable<F, A...> && is_constructible_v<bool, invoke_result_t<F, A...>>;

} // namespace std
