// The algorithms that give one value, and the searches.
#pragma once
#include <kport/thrust/transform.h>

namespace thrust {
namespace detail {
template <class T, class In, class F> struct get_transformed {
    In in;
    F function;
    __host__ __device__ T operator()(index i) { return function(at(in, i)); }
};
template <class T, class A, class B, class F> struct get_combined {
    A a;
    B b;
    F function;
    __host__ __device__ T operator()(index i) { return function(at(a, i), at(b, i)); }
};
template <class Test> struct index_if {
    Test test;
    index otherwise;
    __host__ __device__ index operator()(index i) { return test(i) ? i : otherwise; }
};
template <class Less> struct reversed {
    Less less;
    template <class A, class B> __host__ __device__ bool operator()(A &&a, B &&b) { return less(b, a); }
};

template <bool D, class Test> __host__ __device__ index first_where(policy<D> p, index count, Test test) {
    if constexpr (launches<D>::value) {
        return detail::fold(p, count, index_if<Test>{test, count}, count, minimum<index>());
    } else {
        index i = 0;
        while (i < count && !test(i)) i++;
        return i;
    }
}

// An element with its place. The place -1 stands for none.
template <class T> struct placed {
    T item;
    index place;
};
template <class It> struct get_placed {
    It it;
    __host__ __device__ placed<value<It>> operator()(index i) const { return {at(it, i), i}; }
};
template <class T, class Less> struct first_least {
    Less less;
    __host__ __device__ placed<T> operator()(placed<T> a, placed<T> b) {
        if (a.place < 0 || less(b.item, a.item)) return b;
        return less(a.item, b.item) || a.place < b.place ? a : b;
    }
};

enum class bound { lower, upper, presence };

template <bound Kind, class It, class T, class Less>
__host__ __device__ index search(It it, index size, const T &wanted, Less &less) {
    if constexpr (Kind == bound::upper) {
        return bisect(0, size, [&](index i) { return !less(wanted, at(it, i)); });
    } else {
        const index place = bisect(0, size, [&](index i) { return bool(less(at(it, i), wanted)); });
        if constexpr (Kind == bound::presence) return place < size && !less(wanted, at(it, place));
        return place;
    }
}
template <bound Kind, class It, class Wanted, class Out, class Less> struct search_step {
    It it;
    index size;
    Wanted wanted;
    Out out;
    Less less;
    __host__ __device__ void operator()(index i) {
        at(out, i) = detail::search<Kind>(it, size, at(wanted, i), less);
    }
};
template <bound Kind, bool D, class It, class Wanted, class Out, class Less>
__host__ __device__ Out search_all(policy<D> p, It first, It last, Wanted wanted, index count, Out out,
                                   Less less) {
    detail::loop(
        p, count,
        search_step<Kind, It, Wanted, Out, Less>{first, thrust::distance(first, last), wanted, out, less});
    return thrust::next(out, count);
}
template <bound Kind, bool D, class It, class T, class Less>
__host__ __device__ index search_one(policy<D> p, It first, It last, T wanted, Less less) {
    outcome<index, D> found(0);
    detail::search_all<Kind>(p, first, last, constant_iterator<given_t<T>>(wanted), 1, found.get(), less);
    return found.read(p);
}
} // namespace detail

template <bool D, class It, class T, class Op>
__host__ __device__ detail::given_t<T> reduce(detail::policy<D> p, It first, It last, T initial, Op op) {
    using U = detail::given_t<T>;
    return detail::fold(p, thrust::distance(first, last), detail::read_as<U, It>{first}, U(initial), op);
}
template <bool D, class It, class T>
__host__ __device__ detail::given_t<T> reduce(detail::policy<D> p, It first, It last, T initial) {
    return thrust::reduce(p, first, last, initial, plus<detail::given_t<T>>());
}
template <bool D, class It>
__host__ __device__ detail::value<It> reduce(detail::policy<D> p, It first, It last) {
    return thrust::reduce(p, first, last, detail::value<It>());
}

template <bool D, class It, class F, class T, class Op>
__host__ __device__ detail::given_t<T> transform_reduce(detail::policy<D> p, It first, It last, F function,
                                                        T initial, Op op) {
    using U = detail::given_t<T>;
    return detail::fold(p, thrust::distance(first, last), detail::get_transformed<U, It, F>{first, function},
                        U(initial), op);
}
template <bool D, class A, class B, class T, class Add = plus<T>, class Multiply = multiplies<T>>
__host__ __device__ T inner_product(detail::policy<D> p, A first, A last, B second, T initial,
                                    Add add = Add(), Multiply multiply = Multiply()) {
    return detail::fold(p, thrust::distance(first, last),
                        detail::get_combined<T, A, B, Multiply>{first, second, multiply}, initial, add);
}

template <bool D, class It, class P>
__host__ __device__ std::ptrdiff_t count_if(detail::policy<D> p, It first, It last, P predicate) {
    return detail::fold(p, thrust::distance(first, last), detail::satisfies<It, P>{first, predicate},
                        detail::index(0), plus<detail::index>());
}
template <bool D, class It, class T>
__host__ __device__ std::ptrdiff_t count(detail::policy<D> p, It first, It last, T wanted) {
    return thrust::count_if(p, first, last, detail::equals<detail::given_t<T>>{wanted});
}

template <bool D, class It, class P>
__host__ __device__ It find_if(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::next(first, detail::first_where(p, thrust::distance(first, last),
                                                   detail::satisfies<It, P>{first, predicate}));
}
template <bool D, class It, class P>
__host__ __device__ It find_if_not(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::find_if(p, first, last, thrust::not_fn(predicate));
}
template <bool D, class It, class T>
__host__ __device__ It find(detail::policy<D> p, It first, It last, T wanted) {
    return thrust::find_if(p, first, last, detail::equals<detail::given_t<T>>{wanted});
}
template <bool D, class It, class P>
__host__ __device__ bool any_of(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::find_if(p, first, last, predicate) != last;
}
template <bool D, class It, class P>
__host__ __device__ bool none_of(detail::policy<D> p, It first, It last, P predicate) {
    return !thrust::any_of(p, first, last, predicate);
}
template <bool D, class It, class P>
__host__ __device__ bool all_of(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::find_if_not(p, first, last, predicate) == last;
}
template <bool D, class It, class P>
__host__ __device__ It partition_point(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::find_if_not(p, first, last, predicate);
}
template <bool D, class It, class P>
__host__ __device__ bool is_partitioned(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::none_of(p, thrust::find_if_not(p, first, last, predicate), last, predicate);
}

template <bool D, class A, class B, class Equal = equal_to<>>
__host__ __device__ pair<A, B> mismatch(detail::policy<D> p, A first, A last, B second,
                                        Equal equal = Equal()) {
    const detail::index place =
        detail::first_where(p, thrust::distance(first, last),
                            detail::get_combined<bool, A, B, not_fn_t<Equal>>{first, second, {equal}});
    return pair<A, B>(thrust::next(first, place), thrust::next(second, place));
}
template <bool D, class A, class B, class Equal = equal_to<>>
__host__ __device__ bool equal(detail::policy<D> p, A first, A last, B second, Equal equal = Equal()) {
    return thrust::mismatch(p, first, last, second, equal).first == last;
}
template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ It is_sorted_until(detail::policy<D> p, It first, It last, Less less = Less()) {
    return first == last ? last
                         : thrust::mismatch(p, thrust::next(first), last, first, thrust::not_fn(less)).first;
}
template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ bool is_sorted(detail::policy<D> p, It first, It last, Less less = Less()) {
    return thrust::is_sorted_until(p, first, last, less) == last;
}

template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ It min_element(detail::policy<D> p, It first, It last, Less less = Less()) {
    using T = detail::value<It>;
    if (first == last) return last;
    return thrust::next(first, detail::fold(p, thrust::distance(first, last), detail::get_placed<It>{first},
                                            detail::placed<T>{T(), -1}, detail::first_least<T, Less>{less})
                                   .place);
}
template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ It max_element(detail::policy<D> p, It first, It last, Less less = Less()) {
    return thrust::min_element(p, first, last, detail::reversed<Less>{less});
}
template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ pair<It, It> minmax_element(detail::policy<D> p, It first, It last, Less less = Less()) {
    return pair<It, It>(thrust::min_element(p, first, last, less), thrust::max_element(p, first, last, less));
}

#define KPORT_SEARCH(name, kind, Result, outcome)                                                            \
    template <bool D, class It, class T, class Less = less<>>                                                \
    __host__ __device__ Result name(detail::policy<D> p, It first, It last, T wanted, Less less = Less()) {  \
        const detail::index found = detail::search_one<detail::bound::kind>(p, first, last, wanted, less);   \
        return outcome;                                                                                      \
    }                                                                                                        \
    template <bool D, class It, class Wanted, class Out, class Less = less<>>                                \
    __host__ __device__ Out name(detail::policy<D> p, It first, It last, Wanted wanted, Wanted wanted_last,  \
                                 Out out, Less less = Less()) {                                              \
        return detail::search_all<detail::bound::kind>(p, first, last, wanted,                               \
                                                       thrust::distance(wanted, wanted_last), out, less);    \
    }
KPORT_SEARCH(lower_bound, lower, It, thrust::next(first, found))
KPORT_SEARCH(upper_bound, upper, It, thrust::next(first, found))
KPORT_SEARCH(binary_search, presence, bool, found)
#undef KPORT_SEARCH

template <bool D, class It, class T, class Less = less<>>
__host__ __device__ pair<It, It> equal_range(detail::policy<D> p, It first, It last, T wanted,
                                             Less less = Less()) {
    return pair<It, It>(thrust::lower_bound(p, first, last, wanted, less),
                        thrust::upper_bound(p, first, last, wanted, less));
}

KPORT_WITHOUT_POLICY(reduce)
KPORT_WITHOUT_POLICY(transform_reduce)
KPORT_WITHOUT_POLICY(inner_product)
KPORT_WITHOUT_POLICY(count_if)
KPORT_WITHOUT_POLICY(count)
KPORT_WITHOUT_POLICY(find_if)
KPORT_WITHOUT_POLICY(find_if_not)
KPORT_WITHOUT_POLICY(find)
KPORT_WITHOUT_POLICY(any_of)
KPORT_WITHOUT_POLICY(none_of)
KPORT_WITHOUT_POLICY(all_of)
KPORT_WITHOUT_POLICY(partition_point)
KPORT_WITHOUT_POLICY(is_partitioned)
KPORT_WITHOUT_POLICY(mismatch)
KPORT_WITHOUT_POLICY(equal)
KPORT_WITHOUT_POLICY(is_sorted_until)
KPORT_WITHOUT_POLICY(is_sorted)
KPORT_WITHOUT_POLICY(min_element)
KPORT_WITHOUT_POLICY(max_element)
KPORT_WITHOUT_POLICY(minmax_element)
KPORT_WITHOUT_POLICY(lower_bound)
KPORT_WITHOUT_POLICY(upper_bound)
KPORT_WITHOUT_POLICY(binary_search)
KPORT_WITHOUT_POLICY(equal_range)
} // namespace thrust
