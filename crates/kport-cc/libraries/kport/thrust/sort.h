// Sorting, merging, and the operations on sorted sets. Every sort is stable.
#pragma once
#include <kport/thrust/scan.h>

namespace thrust {
namespace detail {
// 1 or -1 if a radix sort gives this order, ascending or descending.
template <class Less, class T>
struct direction
    : std::integral_constant<int, !std::is_arithmetic<T>::value || (sizeof(T) > 8) ? 0
                                  : std::is_same<Less, less<T>>::value || std::is_same<Less, less<>>::value ||
                                          std::is_same<Less, std::less<T>>::value
                                      ? 1
                                  : std::is_same<Less, greater<T>>::value ||
                                          std::is_same<Less, greater<>>::value ||
                                          std::is_same<Less, std::greater<T>>::value
                                      ? -1
                                      : 0> {};

struct run_serially {
    template <class Step> __host__ __device__ void operator()(index count, Step step) const {
        detail::loop(host_system_tag(), count, step);
    }
};

#ifdef __CUDACC__
template <class It, class Less>
void launch_merge_sort(device_system_tag p, It first, index count, Less less) {
    detail::with_workspace(p, [&](workspace &space) {
        kport::parallel::merge_sort_range(space, p.stream, count, first, first, less);
    });
}

// A range as a plain array with a spare one, of which `store` writes the sorted one back.
template <class It> class sortable {
    using T = value<It>;
    buffer<T, true> spare, copied;
    T *items;

  public:
    sortable(device_system_tag p, It first, index count)
        : spare(count), copied(is_contiguous<It>::value ? 0 : count), items(copied.get()) {
        if constexpr (is_contiguous<It>::value)
            items = thrust::raw_pointer_cast(first);
        else
            detail::copy_within(p, first, count, items);
    }
    sort_arrays<T> arrays(int passes) const {
        return passes % 2 ? sort_arrays<T>{items, spare.get(), items}
                          : sort_arrays<T>{items, items, spare.get()};
    }
    void store(device_system_tag p, It first, index count, int passes) const {
        if (passes % 2 || !is_contiguous<It>::value) detail::copy_within(p, arrays(passes).out, count, first);
    }
};

template <class Keys, class Value>
void launch_radix_sort(device_system_tag p, Keys first, index count, bool is_descending,
                       sort_arrays<Value> values) {
    constexpr int passes = sizeof(value<Keys>);
    const sortable<Keys> keys(p, first, count);
    detail::with_workspace(p, [&](workspace &space) {
        kport::parallel::radix_sort(space, p.stream, count, digit{0, 8 * passes, is_descending},
                                    keys.arrays(passes), values);
    });
    keys.store(p, first, count, passes);
}
template <class Keys> void launch_key_sort(device_system_tag p, Keys first, index count, bool is_descending) {
    detail::launch_radix_sort(p, first, count, is_descending, sort_arrays<no_value>());
}
template <class Keys, class Values>
void launch_pair_sort(device_system_tag p, Keys keys, Values first, index count, bool is_descending) {
    const sortable<Values> values(p, first, count);
    detail::launch_radix_sort(p, keys, count, is_descending, values.arrays(sizeof(value<Keys>)));
    values.store(p, first, count, sizeof(value<Keys>));
}
#else
template <class... A> void launch_merge_sort(A... all) { launch_each(all...); }
template <class... A> void launch_key_sort(A... all) { launch_each(all...); }
template <class... A> void launch_pair_sort(A... all) { launch_each(all...); }
#endif

template <class A, class B, class Out, class Less> struct merge_step {
    A a;
    B b;
    index a_size, b_size, part;
    Out out;
    Less less;
    __host__ __device__ void operator()(index call) {
        merge_part(a, a_size, b, b_size, out, call * part, lesser(a_size + b_size, (call + 1) * part), less);
    }
};

// Whether an element has a partner in the other range. The k-th of equal elements is paired with the other's k-th.
template <class Own, class Other, class Less> struct is_paired {
    Own own;
    Other other;
    index other_size;
    Less less;
    bool wanted;
    __host__ __device__ bool operator()(index i) {
        const value<Own> item = at(own, i);
        const index partner = detail::search<bound::lower>(other, other_size, item, less) + i -
                              detail::search<bound::lower>(own, i, item, less);
        return (partner < other_size && !less(item, at(other, partner))) == wanted;
    }
};
} // namespace detail

template <bool D, class It, class Less = less<detail::value<It>>>
__host__ __device__ void stable_sort(detail::policy<D> p, It first, It last, Less less = Less()) {
    using T = detail::value<It>;
    const detail::index n = last - first;
    if constexpr (detail::launches<D>::value && detail::direction<Less, T>::value != 0) {
        detail::launch_key_sort(p, first, n, detail::direction<Less, T>::value < 0);
    } else if constexpr (detail::launches<D>::value) {
        detail::launch_merge_sort(p, first, n, less);
    } else if (n <= 64) {
        detail::insertion_sort(first, 0, n, less);
    } else {
        const detail::snapshot<It, D> items(p, first, n);
        const detail::buffer<T, D> spare(n);
        detail::copy_within(
            p, detail::merge_sort(detail::run_serially(), n, items.get(), spare.get(), n, less), n, first);
    }
}
template <bool D, class Keys, class Values, class Less = less<detail::value<Keys>>>
__host__ __device__ void stable_sort_by_key(detail::policy<D> p, Keys first, Keys last, Values values,
                                            Less less = Less()) {
    constexpr int direction = detail::direction<Less, detail::value<Keys>>::value;
    if constexpr (detail::launches<D>::value && direction != 0) {
        detail::launch_pair_sort(p, first, values, last - first, direction < 0);
    } else {
        const auto pairs = thrust::make_zip_iterator(first, values);
        thrust::stable_sort(p, pairs, pairs + (last - first), detail::by_key<Less>{less});
    }
}
template <bool D, class... A> __host__ __device__ void sort(detail::policy<D> p, A... all) {
    thrust::stable_sort(p, all...);
}
template <bool D, class... A> __host__ __device__ void sort_by_key(detail::policy<D> p, A... all) {
    thrust::stable_sort_by_key(p, all...);
}

template <bool D, class A, class B, class Out, class Less = less<>>
__host__ __device__ Out merge(detail::policy<D> p, A a, A a_last, B b, B b_last, Out out,
                              Less less = Less()) {
    const detail::index n = (a_last - a) + (b_last - b), part = detail::launches<D>::value ? 16 : n + 1;
    detail::loop(p, detail::ceil_div(n, part),
                 detail::merge_step<A, B, Out, Less>{a, b, a_last - a, b_last - b, part, out, less});
    return thrust::next(out, n);
}
template <bool D, class A, class B, class Out, class Less = less<>>
__host__ __device__ Out set_intersection(detail::policy<D> p, A a, A a_last, B b, B b_last, Out out,
                                         Less less = Less()) {
    return detail::select(p, a, a_last - a, detail::is_paired<A, B, Less>{a, b, b_last - b, less, true}, out);
}
template <bool D, class A, class B, class Out, class Less = less<>>
__host__ __device__ Out set_difference(detail::policy<D> p, A a, A a_last, B b, B b_last, Out out,
                                       Less less = Less()) {
    return detail::select(p, a, a_last - a, detail::is_paired<A, B, Less>{a, b, b_last - b, less, false},
                          out);
}
template <bool D, class A, class B, class Out, class Less = less<>>
__host__ __device__ Out set_union(detail::policy<D> p, A a, A a_last, B b, B b_last, Out out,
                                  Less less = Less()) {
    const detail::buffer<detail::value<B>, D> only_b(b_last - b);
    return thrust::merge(p, a, a_last, only_b.get(),
                         thrust::set_difference(p, b, b_last, a, a_last, only_b.get(), less), out, less);
}
template <bool D, class A, class B, class Out, class Less = less<>>
__host__ __device__ Out set_symmetric_difference(detail::policy<D> p, A a, A a_last, B b, B b_last, Out out,
                                                 Less less = Less()) {
    const detail::buffer<detail::value<A>, D> only_a(a_last - a);
    const detail::buffer<detail::value<B>, D> only_b(b_last - b);
    return thrust::merge(p, only_a.get(), thrust::set_difference(p, a, a_last, b, b_last, only_a.get(), less),
                         only_b.get(), thrust::set_difference(p, b, b_last, a, a_last, only_b.get(), less),
                         out, less);
}

#define KPORT_BY_KEY(name)                                                                                   \
    template <bool D, class A, class B, class AValues, class BValues, class OutKeys, class Out,              \
              class Less = less<>>                                                                           \
    __host__ __device__ pair<OutKeys, Out> name##_by_key(detail::policy<D> p, A a, A a_last, B b, B b_last,  \
                                                         AValues a_values, BValues b_values,                 \
                                                         OutKeys out_keys, Out out, Less less = Less()) {    \
        const auto left = thrust::make_zip_iterator(a, a_values);                                            \
        const auto right = thrust::make_zip_iterator(b, b_values);                                           \
        const auto both = thrust::make_zip_iterator(out_keys, out);                                          \
        const detail::index n = thrust::name(p, left, left + (a_last - a), right, right + (b_last - b),      \
                                             both, detail::by_key<Less>{less}) -                             \
                                both;                                                                        \
        return pair<OutKeys, Out>(out_keys + n, out + n);                                                    \
    }                                                                                                        \
    KPORT_WITHOUT_POLICY(name)                                                                               \
    KPORT_WITHOUT_POLICY(name##_by_key)
KPORT_BY_KEY(merge)
KPORT_BY_KEY(set_difference)
KPORT_BY_KEY(set_union)
KPORT_BY_KEY(set_symmetric_difference)
#undef KPORT_BY_KEY

template <bool D, class A, class B, class Values, class OutKeys, class Out, class Less = less<>>
__host__ __device__ pair<OutKeys, Out> set_intersection_by_key(detail::policy<D> p, A a, A a_last, B b,
                                                               B b_last, Values values, OutKeys out_keys,
                                                               Out out, Less less = Less()) {
    const detail::is_paired<A, B, Less> test{a, b, b_last - b, less, true};
    const Out end = detail::select(p, values, a_last - a, test, out);
    return pair<OutKeys, Out>(detail::select(p, a, a_last - a, test, out_keys), end);
}

KPORT_WITHOUT_POLICY(stable_sort)
KPORT_WITHOUT_POLICY(stable_sort_by_key)
KPORT_WITHOUT_POLICY(sort)
KPORT_WITHOUT_POLICY(sort_by_key)
KPORT_WITHOUT_POLICY(set_intersection)
KPORT_WITHOUT_POLICY(set_intersection_by_key)
} // namespace thrust
