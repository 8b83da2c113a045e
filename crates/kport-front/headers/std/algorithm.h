#pragma once
// The common parts of <iterator>, <algorithm>, <numeric> and <numbers>.

namespace std {

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
template <class It, class = void> struct iterator_traits {};
template <class It> struct iterator_traits<It, void_t<typename It::iterator_category>> {
    typedef typename It::iterator_category iterator_category;
    typedef typename It::value_type value_type;
    typedef typename It::difference_type difference_type;
    typedef typename It::pointer pointer;
    typedef typename It::reference reference;
};
template <class T> struct iterator_traits<T *, void> {
    typedef random_access_iterator_tag iterator_category;
    typedef remove_cv_t<T> value_type;
    typedef ptrdiff_t difference_type;
    typedef T *pointer, &reference;
};

#define __KP_OVER(...) template <class It, __VA_ARGS__> __device__ constexpr
template <class It>
constexpr bool __kp_is_random =
    is_base_of_v<random_access_iterator_tag, typename iterator_traits<It>::iterator_category>;
template <class It> __device__ constexpr ptrdiff_t distance(It first, It last) {
    ptrdiff_t count = 0;
    if constexpr (__kp_is_random<It>)
        count = last - first;
    else
        for (; first != last; ++first) ++count;
    return count;
}
__KP_OVER(class N) void advance(It &at, N count) {
    if constexpr (__kp_is_random<It>)
        at += count;
    else {
        for (; count > 0; --count) ++at;
        if constexpr (requires { --at; })
            for (; count < 0; ++count) --at;
    }
}
template <class It> __device__ constexpr It next(It at, ptrdiff_t count = 1) {
    return std::advance(at, count), at;
}
template <class It> __device__ constexpr It prev(It at, ptrdiff_t count = 1) {
    return std::advance(at, -count), at;
}

__KP_OVER(class T) void fill(It first, It last, const T &value) {
    for (; first != last; ++first) *first = value;
}
__KP_OVER(class N, class T) It fill_n(It first, N count, const T &value) {
    for (; count > 0; --count, ++first) *first = value;
    return first;
}
__KP_OVER(class T) void iota(It first, It last, T value) {
    for (; first != last; ++first, ++value) *first = value;
}
__KP_OVER(class Out) Out copy(It first, It last, Out out) {
    for (; first != last; ++first, ++out) *out = *first;
    return out;
}
__KP_OVER(class N, class Out) Out copy_n(It first, N count, Out out) {
    for (; count > 0; --count, ++first, ++out) *out = *first;
    return out;
}
__KP_OVER(class Out, class F) Out transform(It first, It last, Out out, F change) {
    for (; first != last; ++first, ++out) *out = change(*first);
    return out;
}
__KP_OVER(class F) F for_each(It first, It last, F visit) {
    for (; first != last; ++first) visit(*first);
    return visit;
}
__KP_OVER(class F) It find_if(It first, It last, F test) {
    while (first != last && !test(*first)) ++first;
    return first;
}
__KP_OVER(class T) It find(It first, It last, const T &value) {
    while (first != last && !(*first == value)) ++first;
    return first;
}
__KP_OVER(class F) ptrdiff_t count_if(It first, It last, F test) {
    ptrdiff_t count = 0;
    for (; first != last; ++first) count += bool(test(*first));
    return count;
}
__KP_OVER(class T) ptrdiff_t count(It first, It last, const T &value) {
    return std::count_if(first, last, [&](const auto &own) { return own == value; });
}
__KP_OVER(class F) bool any_of(It first, It last, F test) { return std::find_if(first, last, test) != last; }
__KP_OVER(class F) bool none_of(It first, It last, F test) { return !std::any_of(first, last, test); }
__KP_OVER(class F) bool all_of(It first, It last, F test) {
    while (first != last && test(*first)) ++first;
    return first == last;
}
__KP_OVER(class Other) bool equal(It first, It last, Other other) {
    while (first != last && *first == *other) ++first, ++other;
    return first == last;
}
__KP_OVER(class Other) void iter_swap(It a, Other b) { swap(*a, *b); }
__KP_OVER(class Other) Other swap_ranges(It first, It last, Other other) {
    for (; first != last; ++first, ++other) swap(*first, *other);
    return other;
}
template <class It> __device__ constexpr void reverse(It first, It last) {
    for (; first != last && first != --last; ++first) swap(*first, *last);
}
__KP_OVER(class T, class F = plus<>) T accumulate(It first, It last, T sum, F add = {}) {
    for (; first != last; ++first) sum = add(sum, *first);
    return sum;
}
__KP_OVER(class Other, class T) T inner_product(It first, It last, Other other, T sum) {
    for (; first != last; ++first, ++other) sum = sum + *first * *other;
    return sum;
}

#define __KP_EXTREME(name, replaces)                                                                         \
    __KP_OVER(class Less = less<>) It name(It first, It last, Less less = {}) {                              \
        It best = first;                                                                                     \
        for (; first != last; ++first)                                                                       \
            if (replaces) best = first;                                                                      \
        return best;                                                                                         \
    }
__KP_EXTREME(min_element, less(*first, *best))
__KP_EXTREME(max_element, less(*best, *first))
#define __KP_BOUND(name, is_before)                                                                          \
    __KP_OVER(class T, class Less = less<>) It name(It first, It last, const T &value, Less less = {}) {     \
        for (ptrdiff_t count = std::distance(first, last); count > 0;) {                                     \
            It middle = std::next(first, count / 2);                                                         \
            if (is_before)                                                                                   \
                first = ++middle, count -= count / 2 + 1;                                                    \
            else                                                                                             \
                count /= 2;                                                                                  \
        }                                                                                                    \
        return first;                                                                                        \
    }
__KP_BOUND(lower_bound, less(*middle, value))
__KP_BOUND(upper_bound, !less(value, *middle))
__KP_OVER(class T, class Less = less<>)
bool binary_search(It first, It last, const T &value, Less less = {}) {
    first = std::lower_bound(first, last, value, less);
    return first != last && !less(value, *first);
}

template <class A, class B> __device__ constexpr common_type_t<A, B> gcd(A first, B second) {
    common_type_t<A, B> a = first < 0 ? -first : first, b = second < 0 ? -second : second;
    while (b != 0) a = std::exchange(b, a % b);
    return a;
}
template <class A, class B> __device__ constexpr common_type_t<A, B> lcm(A a, B b) {
    return a && b ? (a < 0 ? -a : a) / std::gcd(a, b) * (b < 0 ? -b : b) : 0;
}

namespace numbers {
#define __KP_CONSTANT(name, value)                                                                           \
    template <class T> constexpr T name##_v = value;                                                         \
    constexpr double name = value;
// clang-format off
__KP_CONSTANT(e, M_E)
__KP_CONSTANT(log2e, M_LOG2E)
__KP_CONSTANT(log10e, M_LOG10E)
__KP_CONSTANT(pi, M_PI)
__KP_CONSTANT(inv_pi, M_1_PI)
__KP_CONSTANT(inv_sqrtpi, M_2_SQRTPI / 2)
__KP_CONSTANT(ln2, M_LN2)
__KP_CONSTANT(ln10, M_LN10)
__KP_CONSTANT(sqrt2, M_SQRT2)
__KP_CONSTANT(sqrt3, 1.7320508075688772935)
__KP_CONSTANT(inv_sqrt3, 0.5773502691896257645)
__KP_CONSTANT(egamma, 0.5772156649015328606)
__KP_CONSTANT(phi, 1.6180339887498948482)
// clang-format on
} // namespace numbers

} // namespace std
