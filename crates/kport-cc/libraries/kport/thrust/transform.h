// The algorithms that treat each element by itself.
#pragma once
#include <kport/thrust/dispatch.h>

namespace thrust {
namespace detail {
template <class It, class F> struct for_each_step {
    It it;
    F function;
    __host__ __device__ void operator()(index i) { function(at(it, i)); }
};
template <class It, class F> struct generate_step {
    It it;
    F function;
    __host__ __device__ void operator()(index i) { at(it, i) = function(); }
};
struct always {
    __host__ __device__ bool operator()(index) const { return true; }
};
template <class In, class Out, class F, class Test> struct transform_step {
    In in;
    Out out;
    F function;
    Test test;
    __host__ __device__ void operator()(index i) {
        if (test(i)) at(out, i) = function(at(in, i));
    }
};
template <class A, class B, class Out, class F, class Test> struct combine_step {
    A a;
    B b;
    Out out;
    F function;
    Test test;
    __host__ __device__ void operator()(index i) {
        if (test(i)) at(out, i) = function(at(a, i), at(b, i));
    }
};
template <class In, class Out, class Test> struct copy_where_step {
    In in;
    Out out;
    Test test;
    __host__ __device__ void operator()(index i) {
        if (test(i)) at(out, i) = at(in, i);
    }
};
template <class In, class Out, class T, class Test> struct replace_step {
    In in;
    Out out;
    T replacement;
    Test test;
    __host__ __device__ void operator()(index i) {
        if (test(i))
            at(out, i) = replacement;
        else
            at(out, i) = at(in, i);
    }
};
template <class A, class B> struct swap_step {
    A a;
    B b;
    __host__ __device__ void operator()(index i) const {
        value<A> held = at(a, i);
        at(a, i) = at(b, i);
        at(b, i) = held;
    }
};
template <class T> struct progression {
    T first, step;
    __host__ __device__ T operator()(index i) const { return first + step * static_cast<T>(i); }
};
template <class T> struct equals {
    T wanted;
    template <class U> __host__ __device__ bool operator()(const U &own) const { return own == wanted; }
};

// A value that an algorithm is given may be an element of a device_vector.
template <class T> struct given { using type = T; };
template <class T> struct given<device_reference<T>> { using type = plain<T>; };
template <class T> using given_t = typename given<T>::type;

template <class In, class Out> Out copy_to_host(In first, index count, Out out) {
    using T = value<In>;
    if constexpr (copies_bytes<In, Out>::value) {
        return detail::copy_within(device, first, count, out);
    } else {
        buffer<T, false> staged(count);
        if constexpr (is_contiguous<In>::value)
            detail::copy_bytes(nullptr, staged.get(), thrust::raw_pointer_cast(first), count * sizeof(T));
        else
            detail::copy_bytes(nullptr, staged.get(), snapshot<In, true>(device, first, count).get(),
                               count * sizeof(T));
        return std::copy(staged.get(), staged.get() + count, out);
    }
}

template <class In, class Out> Out copy_to_device(In first, In last, Out out) {
    if constexpr (copies_bytes<In, Out>::value) {
        return detail::copy_within(device, first, last - first, out);
    } else {
        // The elements are converted on the host where the target's type allows. Wrapping them keeps bools apart.
        using T = either<is_contiguous<Out>::value, value<Out>, value<In>>;
        struct wrapped {
            T item;
        };
        std::vector<wrapped> staged;
        for (; first != last; ++first) staged.push_back({static_cast<T>(*first)});
        if constexpr (is_contiguous<Out>::value) {
            detail::copy_bytes(nullptr, thrust::raw_pointer_cast(out), staged.data(),
                               staged.size() * sizeof(T));
            return out + staged.size();
        } else {
            buffer<T, true> uploaded(staged.size());
            detail::copy_bytes(nullptr, uploaded.get(), staged.data(), staged.size() * sizeof(T));
            return detail::copy_within(device, uploaded.get(), staged.size(), out);
        }
    }
}
} // namespace detail

template <bool D, class In, class Out>
__host__ __device__ Out copy(detail::policy<D> p, In first, In last, Out out) {
    return detail::copy_within(p, first, thrust::distance(first, last), out);
}
// Without a policy, the two ranges may be in different systems.
template <class In, class Out> Out copy(In first, In last, Out out) {
    if constexpr (detail::is_on_device<In>::value && detail::is_on_host<Out>::value) {
        return detail::copy_to_host(first, last - first, out);
    } else if constexpr (detail::is_on_host<In>::value && detail::is_on_device<Out>::value) {
        return detail::copy_to_device(first, last, out);
    } else if constexpr (std::is_same<detail::policy_for<In, Out>, host_system_tag>::value) {
        for (; first != last; ++first, (void)++out) *out = *first;
        return out;
    } else {
        return thrust::copy(device, first, last, out);
    }
}
template <bool D, class In, class N, class Out>
__host__ __device__ Out copy_n(detail::policy<D> p, In first, N n, Out out) {
    return detail::copy_within(p, first, n, out);
}
template <class In, class N, class Out> Out copy_n(In first, N n, Out out) {
    return thrust::copy(first, thrust::next(first, n), out);
}

template <bool D, class It, class N, class F>
__host__ __device__ It for_each_n(detail::policy<D> p, It first, N n, F function) {
    detail::loop(p, n, detail::for_each_step<It, F>{first, function});
    return thrust::next(first, n);
}
template <bool D, class It, class F>
__host__ __device__ It for_each(detail::policy<D> p, It first, It last, F function) {
    return thrust::for_each_n(p, first, thrust::distance(first, last), function);
}

template <bool D, class In, class Out, class F>
__host__ __device__ Out transform(detail::policy<D> p, In first, In last, Out out, F function) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n, detail::transform_step<In, Out, F, detail::always>{first, out, function, {}});
    return thrust::next(out, n);
}
template <bool D, class A, class B, class Out, class F>
__host__ __device__ Out transform(detail::policy<D> p, A first, A last, B second, Out out, F function) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n, detail::combine_step<A, B, Out, F, detail::always>{first, second, out, function, {}});
    return thrust::next(out, n);
}
template <bool D, class In, class Stencil, class Out, class F, class P>
__host__ __device__ Out transform_if(detail::policy<D> p, In first, In last, Stencil stencil, Out out,
                                     F function, P predicate) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n,
                 detail::transform_step<In, Out, F, detail::satisfies<Stencil, P>>{
                     first, out, function, {stencil, predicate}});
    return thrust::next(out, n);
}
template <bool D, class In, class Out, class F, class P>
__host__ __device__ Out transform_if(detail::policy<D> p, In first, In last, Out out, F function,
                                     P predicate) {
    return thrust::transform_if(p, first, last, first, out, function, predicate);
}
template <bool D, class A, class B, class Stencil, class Out, class F, class P>
__host__ __device__ Out transform_if(detail::policy<D> p, A first, A last, B second, Stencil stencil, Out out,
                                     F function, P predicate) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n,
                 detail::combine_step<A, B, Out, F, detail::satisfies<Stencil, P>>{
                     first, second, out, function, {stencil, predicate}});
    return thrust::next(out, n);
}

template <bool D, class It, class N, class T>
__host__ __device__ It fill_n(detail::policy<D> p, It first, N n, T value) {
    return detail::copy_within(p, constant_iterator<detail::given_t<T>>(value), n, first);
}
template <bool D, class It, class T>
__host__ __device__ void fill(detail::policy<D> p, It first, It last, T value) {
    thrust::fill_n(p, first, thrust::distance(first, last), value);
}
template <bool D, class It, class N, class F>
__host__ __device__ It generate_n(detail::policy<D> p, It first, N n, F function) {
    detail::loop(p, n, detail::generate_step<It, F>{first, function});
    return thrust::next(first, n);
}
template <bool D, class It, class F>
__host__ __device__ void generate(detail::policy<D> p, It first, It last, F function) {
    thrust::generate_n(p, first, thrust::distance(first, last), function);
}
template <bool D, class It, class F>
__host__ __device__ void tabulate(detail::policy<D> p, It first, It last, F function) {
    const counting_iterator<detail::index> zero(0);
    thrust::transform(p, zero, zero + thrust::distance(first, last), first, function);
}
template <bool D, class It, class T>
__host__ __device__ void sequence(detail::policy<D> p, It first, It last, T start, T step) {
    thrust::tabulate(p, first, last, detail::progression<T>{start, step});
}
template <bool D, class It, class T>
__host__ __device__ void sequence(detail::policy<D> p, It first, It last, T start) {
    thrust::sequence(p, first, last, start, T(1));
}
template <bool D, class It> __host__ __device__ void sequence(detail::policy<D> p, It first, It last) {
    thrust::sequence(p, first, last, detail::value<It>(0));
}

template <bool D, class In, class Stencil, class Out, class P, class T>
__host__ __device__ Out replace_copy_if(detail::policy<D> p, In first, In last, Stencil stencil, Out out,
                                        P predicate, T replacement) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n,
                 detail::replace_step<In, Out, detail::given_t<T>, detail::satisfies<Stencil, P>>{
                     first, out, replacement, {stencil, predicate}});
    return thrust::next(out, n);
}
template <bool D, class In, class Out, class P, class T>
__host__ __device__ Out replace_copy_if(detail::policy<D> p, In first, In last, Out out, P predicate,
                                        T replacement) {
    return thrust::replace_copy_if(p, first, last, first, out, predicate, replacement);
}
template <bool D, class In, class Out, class T>
__host__ __device__ Out replace_copy(detail::policy<D> p, In first, In last, Out out, T old, T replacement) {
    return thrust::replace_copy_if(p, first, last, out, detail::equals<detail::given_t<T>>{old}, replacement);
}
template <bool D, class It, class Stencil, class P, class T>
__host__ __device__ void replace_if(detail::policy<D> p, It first, It last, Stencil stencil, P predicate,
                                    T replacement) {
    thrust::replace_copy_if(p, first, last, stencil, first, predicate, replacement);
}
template <bool D, class It, class P, class T>
__host__ __device__ void replace_if(detail::policy<D> p, It first, It last, P predicate, T replacement) {
    thrust::replace_if(p, first, last, first, predicate, replacement);
}
template <bool D, class It, class T>
__host__ __device__ void replace(detail::policy<D> p, It first, It last, T old, T replacement) {
    thrust::replace_copy(p, first, last, first, old, replacement);
}

template <bool D, class Map, class In, class Out>
__host__ __device__ Out gather(detail::policy<D> p, Map first, Map last, In in, Out out) {
    return detail::copy_within(p, thrust::make_permutation_iterator(in, first), thrust::distance(first, last),
                               out);
}
template <bool D, class In, class Map, class Out>
__host__ __device__ void scatter(detail::policy<D> p, In first, In last, Map map, Out out) {
    thrust::copy(p, first, last, thrust::make_permutation_iterator(out, map));
}
template <bool D, class Map, class Stencil, class In, class Out, class P = identity<>>
__host__ __device__ Out gather_if(detail::policy<D> p, Map first, Map last, Stencil stencil, In in, Out out,
                                  P predicate = P()) {
    const detail::index n = thrust::distance(first, last);
    detail::loop(p, n,
                 detail::copy_where_step<permutation_iterator<In, Map>, Out, detail::satisfies<Stencil, P>>{
                     {in, first}, out, {stencil, predicate}});
    return thrust::next(out, n);
}
template <bool D, class In, class Map, class Stencil, class Out, class P = identity<>>
__host__ __device__ void scatter_if(detail::policy<D> p, In first, In last, Map map, Stencil stencil, Out out,
                                    P predicate = P()) {
    detail::loop(p, thrust::distance(first, last),
                 detail::copy_where_step<In, permutation_iterator<Out, Map>, detail::satisfies<Stencil, P>>{
                     first, {out, map}, {stencil, predicate}});
}

template <bool D, class A, class B>
__host__ __device__ B swap_ranges(detail::policy<D> p, A first, A last, B second) {
    detail::loop(p, last - first, detail::swap_step<A, B>{first, second});
    return second + (last - first);
}
template <bool D, class It> __host__ __device__ void reverse(detail::policy<D> p, It first, It last) {
    thrust::swap_ranges(p, first, first + (last - first) / 2, reverse_iterator<It>(last));
}
template <bool D, class In, class Out>
__host__ __device__ Out reverse_copy(detail::policy<D> p, In first, In last, Out out) {
    return detail::copy_within(p, reverse_iterator<In>(last), last - first, out);
}

template <bool D, class In, class Out, class Op = minus<detail::value<In>>>
__host__ __device__ Out adjacent_difference(detail::policy<D> p, In first, In last, Out out, Op op = Op()) {
    const detail::index n = thrust::distance(first, last);
    if (n == 0) return out;
    const detail::snapshot<In, D> in(p, first, n);
    return thrust::transform(p, in.get() + 1, in.get() + n, in.get(), thrust::copy_n(p, in.get(), 1, out),
                             op);
}

KPORT_WITHOUT_POLICY(for_each_n)
KPORT_WITHOUT_POLICY(for_each)
KPORT_WITHOUT_POLICY(transform)
KPORT_WITHOUT_POLICY(transform_if)
KPORT_WITHOUT_POLICY(fill_n)
KPORT_WITHOUT_POLICY(fill)
KPORT_WITHOUT_POLICY(generate_n)
KPORT_WITHOUT_POLICY(generate)
KPORT_WITHOUT_POLICY(tabulate)
KPORT_WITHOUT_POLICY(sequence)
KPORT_WITHOUT_POLICY(replace_copy_if)
KPORT_WITHOUT_POLICY(replace_copy)
KPORT_WITHOUT_POLICY(replace_if)
KPORT_WITHOUT_POLICY(replace)
KPORT_WITHOUT_POLICY(gather)
KPORT_WITHOUT_POLICY(scatter)
KPORT_WITHOUT_POLICY(gather_if)
KPORT_WITHOUT_POLICY(scatter_if)
KPORT_WITHOUT_POLICY(swap_ranges)
KPORT_WITHOUT_POLICY(reverse)
KPORT_WITHOUT_POLICY(reverse_copy)
KPORT_WITHOUT_POLICY(adjacent_difference)
} // namespace thrust
