// Prefix sums, and the algorithms that are made of them: compaction, partitions and the work on runs of equal keys.
#pragma once
#include <kport/thrust/reduce.h>

namespace thrust {
namespace detail {
template <class T, bool D, class Get, class Out, class Op>
__host__ __device__ Out scan_from(policy<D> p, index count, Get get, Out out, T initial, Op op) {
    detail::prefixes<T>(p, count, get_after_initial<T, Get, Op>{get, initial, op}, op,
                        put_exclusive<Out, T>{out, initial});
    return thrust::next(out, count);
}

// Gives the number of elements that pass the test.
template <bool D, class In, class Test, class Chosen, class Others>
__host__ __device__ index split(policy<D> p, In in, index count, Test test, Chosen chosen, Others others) {
    if (count == 0) return 0;
    outcome<index, D> passed(0);
    detail::prefixes<index>(
        p, count, test, plus<index>(),
        put_partitioned<In, Chosen, Others, index *>{in, chosen, others, passed.get(), count});
    return passed.read(p);
}
template <bool D, class In, class Test, class Out>
__host__ __device__ Out select(policy<D> p, In in, index count, Test test, Out out) {
    return thrust::next(out, detail::split(p, in, count, test, out, discard_iterator<>()));
}

// A test's outcomes, kept from before the algorithm overwrites what the test reads.
template <bool D> struct marks : buffer<bool, D> {
    template <class Test>
    __host__ __device__ marks(policy<D> p, index count, Test test) : buffer<bool, D>(count) {
        detail::loop(p, count, mark_step<Test>{this->get(), test});
    }
    __host__ __device__ read_as<bool, bool *> test() const { return {this->get()}; }
};

template <bool D, class It, class Test>
__host__ __device__ It keep(policy<D> p, It first, index count, Test test) {
    if constexpr (launches<D>::value) {
        buffer<value<It>, D> kept(count);
        return thrust::copy(p, kept.get(), detail::select(p, first, count, test, kept.get()), first);
    } else {
        return detail::select(p, first, count, test, first);
    }
}

template <class T, bool D, class Keys, class In, class Equal, class Op, class Put>
__host__ __device__ void scan_runs(policy<D> p, Keys keys, index count, In in, Equal equal, Op op, Put put) {
    const marks<D> starts(p, count, starts_run<Keys, Equal>{keys, equal});
    detail::prefixes<in_run<T>>(p, count,
                                get_in_run<T, read_as<bool, bool *>, read_as<T, In>>{starts.test(), {in}},
                                within_run<T, Op>{op}, put);
}
} // namespace detail

template <bool D, class In, class Out, class Op = plus<>>
__host__ __device__ Out inclusive_scan(detail::policy<D> p, In first, In last, Out out, Op op = Op()) {
    using T = detail::value<In>;
    const detail::index n = thrust::distance(first, last);
    detail::prefixes<T>(p, n, detail::read_as<T, In>{first}, op, detail::put_inclusive<Out>{out});
    return thrust::next(out, n);
}
template <bool D, class In, class Out, class T = detail::value<In>, class Op = plus<>>
__host__ __device__ Out exclusive_scan(detail::policy<D> p, In first, In last, Out out, T initial = T(),
                                       Op op = Op()) {
    using U = detail::given_t<T>;
    return detail::scan_from<U>(p, thrust::distance(first, last), detail::read_as<U, In>{first}, out, initial,
                                op);
}
template <bool D, class In, class Out, class F, class Op>
__host__ __device__ Out transform_inclusive_scan(detail::policy<D> p, In first, In last, Out out, F function,
                                                 Op op) {
    const transform_iterator<F, In> transformed(first, function);
    return thrust::inclusive_scan(p, transformed, transformed + (last - first), out, op);
}
template <bool D, class In, class Out, class F, class T, class Op>
__host__ __device__ Out transform_exclusive_scan(detail::policy<D> p, In first, In last, Out out, F function,
                                                 T initial, Op op) {
    return detail::scan_from<T>(p, thrust::distance(first, last),
                                detail::get_transformed<T, In, F>{first, function}, out, initial, op);
}

template <bool D, class Keys, class In, class Out, class Equal = equal_to<>, class Op = plus<>>
__host__ __device__ Out inclusive_scan_by_key(detail::policy<D> p, Keys first, Keys last, In in, Out out,
                                              Equal equal = Equal(), Op op = Op()) {
    detail::scan_runs<detail::value<In>>(p, first, last - first, in, equal, op,
                                         detail::put_inclusive_in_run<Out>{out});
    return thrust::next(out, last - first);
}
template <bool D, class Keys, class In, class Out, class T = detail::value<In>, class Equal = equal_to<>,
          class Op = plus<>>
__host__ __device__ Out exclusive_scan_by_key(detail::policy<D> p, Keys first, Keys last, In in, Out out,
                                              T initial = T(), Equal equal = Equal(), Op op = Op()) {
    detail::scan_runs<T>(p, first, last - first, in, equal, op,
                         detail::put_exclusive_in_run<Out, T, Op>{out, initial, op});
    return thrust::next(out, last - first);
}
template <bool D, class Keys, class In, class OutKeys, class Out, class Equal = equal_to<>, class Op = plus<>>
__host__ __device__ pair<OutKeys, Out> reduce_by_key(detail::policy<D> p, Keys first, Keys last, In in,
                                                     OutKeys out_keys, Out out, Equal equal = Equal(),
                                                     Op op = Op()) {
    using detail::index;
    if (first == last) return pair<OutKeys, Out>(out_keys, out);
    // Programs often write the result over the input, which other threads still read.
    using T = detail::value<In>;
    const index n = last - first;
    const detail::snapshot<Keys, D> keys(p, first, n);
    const detail::snapshot<In, D> values(p, in, n);
    detail::outcome<index, D> counted(0);
    detail::scan_runs<T>(p, keys.get(), n, values.get(), equal, op,
                         detail::put_runs<detail::value<Keys> *, OutKeys, Out, index *>{
                             keys.get(), out_keys, out, counted.get(), n});
    const index runs = counted.read(p);
    return pair<OutKeys, Out>(thrust::next(out_keys, runs), thrust::next(out, runs));
}

template <bool D, class In, class Stencil, class Out, class P>
__host__ __device__ Out copy_if(detail::policy<D> p, In first, In last, Stencil stencil, Out out,
                                P predicate) {
    return detail::select(p, first, thrust::distance(first, last),
                          detail::satisfies<Stencil, P>{stencil, predicate}, out);
}
template <bool D, class In, class Out, class P>
__host__ __device__ Out copy_if(detail::policy<D> p, In first, In last, Out out, P predicate) {
    return thrust::copy_if(p, first, last, first, out, predicate);
}
template <bool D, class In, class Stencil, class Out, class P>
__host__ __device__ Out remove_copy_if(detail::policy<D> p, In first, In last, Stencil stencil, Out out,
                                       P predicate) {
    return thrust::copy_if(p, first, last, stencil, out, thrust::not_fn(predicate));
}
template <bool D, class In, class Out, class P>
__host__ __device__ Out remove_copy_if(detail::policy<D> p, In first, In last, Out out, P predicate) {
    return thrust::remove_copy_if(p, first, last, first, out, predicate);
}
template <bool D, class In, class Out, class T>
__host__ __device__ Out remove_copy(detail::policy<D> p, In first, In last, Out out, T unwanted) {
    return thrust::remove_copy_if(p, first, last, out, detail::equals<detail::given_t<T>>{unwanted});
}
template <bool D, class It, class Stencil, class P>
__host__ __device__ It remove_if(detail::policy<D> p, It first, It last, Stencil stencil, P predicate) {
    return detail::keep(p, first, thrust::distance(first, last),
                        detail::satisfies<Stencil, not_fn_t<P>>{stencil, {predicate}});
}
template <bool D, class It, class P>
__host__ __device__ It remove_if(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::remove_if(p, first, last, first, predicate);
}
template <bool D, class It, class T>
__host__ __device__ It remove(detail::policy<D> p, It first, It last, T unwanted) {
    return thrust::remove_if(p, first, last, detail::equals<detail::given_t<T>>{unwanted});
}

template <bool D, class In, class Out, class Equal = equal_to<>>
__host__ __device__ Out unique_copy(detail::policy<D> p, In first, In last, Out out, Equal equal = Equal()) {
    return detail::select(p, first, thrust::distance(first, last),
                          detail::starts_run<In, Equal>{first, equal}, out);
}
template <bool D, class It, class Equal = equal_to<>>
__host__ __device__ It unique(detail::policy<D> p, It first, It last, Equal equal = Equal()) {
    return detail::keep(p, first, thrust::distance(first, last), detail::starts_run<It, Equal>{first, equal});
}
template <bool D, class It, class Equal = equal_to<>>
__host__ __device__ std::ptrdiff_t unique_count(detail::policy<D> p, It first, It last,
                                                Equal equal = Equal()) {
    return detail::fold(p, thrust::distance(first, last), detail::starts_run<It, Equal>{first, equal},
                        detail::index(0), plus<detail::index>());
}
template <bool D, class Keys, class In, class OutKeys, class Out, class Equal = equal_to<>>
__host__ __device__ pair<OutKeys, Out> unique_by_key_copy(detail::policy<D> p, Keys first, Keys last, In in,
                                                          OutKeys out_keys, Out out, Equal equal = Equal()) {
    const Out end = detail::select(p, in, last - first, detail::starts_run<Keys, Equal>{first, equal}, out);
    return pair<OutKeys, Out>(thrust::unique_copy(p, first, last, out_keys, equal), end);
}
template <bool D, class Keys, class Values, class Equal = equal_to<>>
__host__ __device__ pair<Keys, Values> unique_by_key(detail::policy<D> p, Keys first, Keys last,
                                                     Values values, Equal equal = Equal()) {
    const Values end = detail::keep(p, values, last - first, detail::starts_run<Keys, Equal>{first, equal});
    return pair<Keys, Values>(thrust::unique(p, first, last, equal), end);
}

template <bool D, class In, class Stencil, class Yes, class No, class P>
__host__ __device__ pair<Yes, No> stable_partition_copy(detail::policy<D> p, In first, In last,
                                                        Stencil stencil, Yes yes, No no, P predicate) {
    const detail::index n = thrust::distance(first, last),
                        passed = detail::split(p, first, n, detail::satisfies<Stencil, P>{stencil, predicate},
                                               yes, no);
    return pair<Yes, No>(thrust::next(yes, passed), thrust::next(no, n - passed));
}
template <bool D, class In, class Yes, class No, class P>
__host__ __device__ pair<Yes, No> stable_partition_copy(detail::policy<D> p, In first, In last, Yes yes,
                                                        No no, P predicate) {
    return thrust::stable_partition_copy(p, first, last, first, yes, no, predicate);
}
template <bool D, class... A>
__host__ __device__ auto partition_copy(detail::policy<D> p, A... all)
    -> decltype(thrust::stable_partition_copy(p, all...)) {
    return thrust::stable_partition_copy(p, all...);
}
template <bool D, class It, class Stencil, class P>
__host__ __device__ It stable_partition(detail::policy<D> p, It first, It last, Stencil stencil,
                                        P predicate) {
    detail::buffer<detail::value<It>, D> yes(last - first), no(last - first);
    const auto ends = thrust::stable_partition_copy(p, first, last, stencil, yes.get(), no.get(), predicate);
    const It middle = thrust::copy(p, yes.get(), ends.first, first);
    thrust::copy(p, no.get(), ends.second, middle);
    return middle;
}
template <bool D, class It, class P>
__host__ __device__ It stable_partition(detail::policy<D> p, It first, It last, P predicate) {
    return thrust::stable_partition(p, first, last, first, predicate);
}
template <bool D, class It, class... A>
__host__ __device__ It partition(detail::policy<D> p, It first, It last, A... rest) {
    return thrust::stable_partition(p, first, last, rest...);
}

KPORT_WITHOUT_POLICY(inclusive_scan)
KPORT_WITHOUT_POLICY(exclusive_scan)
KPORT_WITHOUT_POLICY(transform_inclusive_scan)
KPORT_WITHOUT_POLICY(transform_exclusive_scan)
KPORT_WITHOUT_POLICY(inclusive_scan_by_key)
KPORT_WITHOUT_POLICY(exclusive_scan_by_key)
KPORT_WITHOUT_POLICY(reduce_by_key)
KPORT_WITHOUT_POLICY(copy_if)
KPORT_WITHOUT_POLICY(remove_copy_if)
KPORT_WITHOUT_POLICY(remove_copy)
KPORT_WITHOUT_POLICY(remove_if)
KPORT_WITHOUT_POLICY(remove)
KPORT_WITHOUT_POLICY(unique_copy)
KPORT_WITHOUT_POLICY(unique)
KPORT_WITHOUT_POLICY(unique_count)
KPORT_WITHOUT_POLICY(unique_by_key_copy)
KPORT_WITHOUT_POLICY(unique_by_key)
KPORT_WITHOUT_POLICY(stable_partition_copy)
KPORT_WITHOUT_POLICY(partition_copy)
KPORT_WITHOUT_POLICY(stable_partition)
KPORT_WITHOUT_POLICY(partition)
} // namespace thrust
