// The device-wide reductions and scans, and the selections that are made of scans.
#pragma once
#include <kport/cub/basics.h>
#include <kport/parallel/each.h>
#include <kport/parallel/reduce.h>
#include <kport/parallel/scan.h>

namespace cub {
namespace detail {
// With null storage it only says how much `work` needs.
template <class Work> cudaError_t with_storage(void *storage, size_t &bytes, Work work) {
    workspace measure(nullptr), space(storage);
    work(measure);
    if (!storage) {
        bytes = measure.bytes();
        return cudaSuccess;
    }
    if (bytes < measure.bytes()) return cudaErrorInvalidValue;
    work(space);
    return cudaPeekAtLastError();
}

// The type of what is written to `Out`, or of `In` if that has none.
template <class In, class Out>
using output = either<std::is_same<value<Out>, thrust::detail::ignored>::value, value<In>, value<Out>>;
template <class Op, class T, class In> using accumulator = plain<thrust::detail::result<Op, T, value<In>>>;

template <class Out> void clear_count(void *stream, Out count) {
    using Zero = thrust::constant_iterator<int>;
    each(stream, 1, copy_step<Zero, Out>{Zero(0), count});
}

// The result of ArgMin or ArgMax, with its index counted from its segment's start.
template <class Out, class Begins, class T> struct put_found {
    Out out;
    Begins begins;
    T if_empty;
    __device__ void empty(index segment) { at(out, segment).key = 1, at(out, segment).value = if_empty; }
    __device__ void operator()(index segment, KeyValuePair<index, T> found) {
        at(out, segment).key = found.key - at(begins, segment), at(out, segment).value = found.value;
    }
};
template <class In> using get_indexed = read_as<KeyValuePair<index, value<In>>, ArgIndexInputIterator<In>>;

template <class In, class Test, class Chosen, class Others, class Count>
cudaError_t split(void *storage, size_t &bytes, cudaStream_t stream, In in, index size, Test test,
                  Chosen chosen, Others others, Count count) {
    return with_storage(storage, bytes, [&](workspace &space) {
        if (size == 0 && !space.only_measures()) clear_count(stream, count);
        scan<index>(space, stream, size, test, thrust::plus<index>(),
                    put_partitioned<In, Chosen, Others, Count>{in, chosen, others, count, size});
    });
}

// Selects from a copy, since the selected elements overwrite the others.
template <class It, class Select>
cudaError_t select_in_place(void *storage, size_t &bytes, cudaStream_t stream, It data, index size,
                            Select select) {
    return with_storage(storage, bytes, [&](workspace &space) {
        value<It> *copy = space.take<value<It>>(size);
        size_t more = 0;
        select(nullptr, more, copy);
        char *rest = space.take<char>(more);
        if (space.only_measures()) return;
        each(stream, size, copy_step<It, value<It> *>{data, copy});
        select(rest, more, copy);
    });
}

template <class T, class Keys, class In, class Equal, class Op, class Put>
cudaError_t scan_runs(void *storage, size_t &bytes, cudaStream_t stream, Keys keys, In in, index size,
                      Equal equal, Op op, Put put) {
    return with_storage(storage, bytes, [&](workspace &space) {
        // The output may overwrite the keys.
        bool *starts = space.take<bool>(size);
        if (!space.only_measures())
            each(stream, size, mark_step<starts_run<Keys, Equal>>{starts, {keys, equal}});
        scan<in_run<T>>(space, stream, size,
                        get_in_run<T, read_as<bool, bool *>, read_as<T, In>>{{starts}, {in}},
                        within_run<T, Op>{op}, put);
    });
}
} // namespace detail

#define KPORT_STORAGE void *storage, size_t &bytes
#define KPORT_STREAM cudaStream_t stream = nullptr

struct DeviceReduce {
    template <class In, class Out, class Op, class T>
    static cudaError_t Reduce(KPORT_STORAGE, In in, Out out, detail::index size, Op op, T initial,
                              KPORT_STREAM) {
        using U = detail::accumulator<Op, T, In>;
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {
            detail::reduce<U>(space, stream, size, detail::read_as<U, In>{in}, op,
                              detail::put_total<Out, T, Op>{out, initial, op});
        });
    }
    template <class In, class Out, class Op, class F, class T>
    static cudaError_t TransformReduce(KPORT_STORAGE, In in, Out out, detail::index size, Op op, F function,
                                       T initial, KPORT_STREAM) {
        return Reduce(storage, bytes, thrust::make_transform_iterator(in, function), out, size, op, initial,
                      stream);
    }
    template <class In, class Out>
    static cudaError_t Sum(KPORT_STORAGE, In in, Out out, detail::index size, KPORT_STREAM) {
        return Reduce(storage, bytes, in, out, size, cub::Sum(), detail::output<In, Out>(), stream);
    }

#define KPORT_EXTREME(name, identity)                                                                        \
    template <class In, class Out>                                                                           \
    static cudaError_t name(KPORT_STORAGE, In in, Out out, detail::index size, KPORT_STREAM) {               \
        return Reduce(storage, bytes, in, out, size, cub::name(), Traits<detail::value<In>>::identity(),     \
                      stream);                                                                               \
    }                                                                                                        \
    template <class In, class Out>                                                                           \
    static cudaError_t Arg##name(KPORT_STORAGE, In in, Out out, detail::index size, KPORT_STREAM) {          \
        using T = detail::value<In>;                                                                         \
        const detail::put_found<Out, thrust::constant_iterator<int>, T> put{                                 \
            out, {0}, Traits<T>::identity()};                                                                \
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {                          \
            detail::reduce<KeyValuePair<detail::index, T>>(space, stream, size, detail::get_indexed<In>{in}, \
                                                           cub::Arg##name(), put);                           \
        });                                                                                                  \
    }
    KPORT_EXTREME(Min, Max)
    KPORT_EXTREME(Max, Lowest)
#undef KPORT_EXTREME

    template <class Keys, class OutKeys, class In, class Out, class Count, class Op>
    static cudaError_t ReduceByKey(KPORT_STORAGE, Keys keys, OutKeys out_keys, In in, Out out, Count count,
                                   Op op, detail::index size, KPORT_STREAM) {
        if (storage && size == 0) detail::clear_count(stream, count);
        return detail::scan_runs<detail::accumulator<Op, detail::value<In>, In>>(
            storage, bytes, stream, keys, in, size, Equality(), op,
            detail::put_runs<Keys, OutKeys, Out, Count>{keys, out_keys, out, count, size});
    }
};

struct DeviceSegmentedReduce {
    template <class T, class... Arguments>
    static cudaError_t launch(KPORT_STORAGE, cudaStream_t stream, int segments, Arguments... arguments) {
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {
            if (segments > 0 && !space.only_measures())
                detail::reduce_segments<T><<<segments, detail::reduce_threads, 0, stream>>>(arguments...);
        });
    }
    template <class In, class Out, class Begins, class Ends, class Op, class T>
    static cudaError_t Reduce(KPORT_STORAGE, In in, Out out, int segments, Begins begins, Ends ends, Op op,
                              T initial, KPORT_STREAM) {
        using U = detail::accumulator<Op, T, In>;
        return launch<U>(storage, bytes, stream, segments, detail::read_as<U, In>{in}, op,
                         detail::put_total<Out, T, Op>{out, initial, op}, begins, ends);
    }
    template <class In, class Out, class Begins, class Ends>
    static cudaError_t Sum(KPORT_STORAGE, In in, Out out, int segments, Begins begins, Ends ends,
                           KPORT_STREAM) {
        return Reduce(storage, bytes, in, out, segments, begins, ends, cub::Sum(), detail::output<In, Out>(),
                      stream);
    }

#define KPORT_EXTREME(name, identity)                                                                        \
    template <class In, class Out, class Begins, class Ends>                                                 \
    static cudaError_t name(KPORT_STORAGE, In in, Out out, int segments, Begins begins, Ends ends,           \
                            KPORT_STREAM) {                                                                  \
        return Reduce(storage, bytes, in, out, segments, begins, ends, cub::name(),                          \
                      Traits<detail::value<In>>::identity(), stream);                                        \
    }                                                                                                        \
    template <class In, class Out, class Begins, class Ends>                                                 \
    static cudaError_t Arg##name(KPORT_STORAGE, In in, Out out, int segments, Begins begins, Ends ends,      \
                                 KPORT_STREAM) {                                                             \
        using T = detail::value<In>;                                                                         \
        return launch<KeyValuePair<detail::index, T>>(                                                       \
            storage, bytes, stream, segments, detail::get_indexed<In>{in}, cub::Arg##name(),                 \
            detail::put_found<Out, Begins, T>{out, begins, Traits<T>::identity()}, begins, ends);            \
    }
    KPORT_EXTREME(Min, Max)
    KPORT_EXTREME(Max, Lowest)
#undef KPORT_EXTREME
};

struct DeviceScan {
    template <class In, class Out, class Op>
    static cudaError_t InclusiveScan(KPORT_STORAGE, In in, Out out, Op op, detail::index size, KPORT_STREAM) {
        using T = detail::accumulator<Op, detail::value<In>, In>;
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {
            detail::scan<T>(space, stream, size, detail::read_as<T, In>{in}, op,
                            detail::put_inclusive<Out>{out});
        });
    }
    template <class In, class Out, class Op, class U>
    static cudaError_t ExclusiveScan(KPORT_STORAGE, In in, Out out, Op op, U initial, detail::index size,
                                     KPORT_STREAM) {
        using T = detail::accumulator<Op, U, In>;
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {
            detail::scan<T>(space, stream, size,
                            detail::get_after_initial<T, detail::read_as<T, In>, Op>{{in}, T(initial), op},
                            op, detail::put_exclusive<Out, T>{out, T(initial)});
        });
    }
    template <class In, class Out, class = detail::when<!std::is_integral<Out>::value>>
    static cudaError_t InclusiveSum(KPORT_STORAGE, In in, Out out, detail::index size, KPORT_STREAM) {
        return InclusiveScan(storage, bytes, in, out, Sum(), size, stream);
    }
    template <class In, class Out, class = detail::when<!std::is_integral<Out>::value>>
    static cudaError_t ExclusiveSum(KPORT_STORAGE, In in, Out out, detail::index size, KPORT_STREAM) {
        return ExclusiveScan(storage, bytes, in, out, Sum(), detail::value<In>(), size, stream);
    }
    template <class It>
    static cudaError_t InclusiveSum(KPORT_STORAGE, It data, detail::index size, KPORT_STREAM) {
        return InclusiveSum(storage, bytes, data, data, size, stream);
    }
    template <class It>
    static cudaError_t ExclusiveSum(KPORT_STORAGE, It data, detail::index size, KPORT_STREAM) {
        return ExclusiveSum(storage, bytes, data, data, size, stream);
    }

    template <class Keys, class In, class Out, class Op, class Equal = Equality>
    static cudaError_t InclusiveScanByKey(KPORT_STORAGE, Keys keys, In in, Out out, Op op, detail::index size,
                                          Equal equal = Equal(), KPORT_STREAM) {
        return detail::scan_runs<detail::accumulator<Op, detail::value<In>, In>>(
            storage, bytes, stream, keys, in, size, equal, op, detail::put_inclusive_in_run<Out>{out});
    }
    template <class Keys, class In, class Out, class Op, class U, class Equal = Equality>
    static cudaError_t ExclusiveScanByKey(KPORT_STORAGE, Keys keys, In in, Out out, Op op, U initial,
                                          detail::index size, Equal equal = Equal(), KPORT_STREAM) {
        using T = detail::accumulator<Op, U, In>;
        return detail::scan_runs<T>(storage, bytes, stream, keys, in, size, equal, op,
                                    detail::put_exclusive_in_run<Out, T, Op>{out, T(initial), op});
    }
    template <class Keys, class In, class Out, class Equal = Equality>
    static cudaError_t InclusiveSumByKey(KPORT_STORAGE, Keys keys, In in, Out out, detail::index size,
                                         Equal equal = Equal(), KPORT_STREAM) {
        return InclusiveScanByKey(storage, bytes, keys, in, out, Sum(), size, equal, stream);
    }
    template <class Keys, class In, class Out, class Equal = Equality>
    static cudaError_t ExclusiveSumByKey(KPORT_STORAGE, Keys keys, In in, Out out, detail::index size,
                                         Equal equal = Equal(), KPORT_STREAM) {
        return ExclusiveScanByKey(storage, bytes, keys, in, out, Sum(), detail::value<In>(), size, equal,
                                  stream);
    }
};

struct DeviceSelect {
    template <class Count> using if_iterator = detail::when<!std::is_integral<Count>::value>;

    template <class In, class Flags, class Out, class Count, class P>
    static cudaError_t FlaggedIf(KPORT_STORAGE, In in, Flags flags, Out out, Count count, detail::index size,
                                 P predicate, KPORT_STREAM) {
        return detail::split(storage, bytes, stream, in, size, detail::satisfies<Flags, P>{flags, predicate},
                             out, thrust::discard_iterator<>(), count);
    }
    template <class In, class Flags, class Out, class Count, class = if_iterator<Count>>
    static cudaError_t Flagged(KPORT_STORAGE, In in, Flags flags, Out out, Count count, detail::index size,
                               KPORT_STREAM) {
        return FlaggedIf(storage, bytes, in, flags, out, count, size, thrust::identity<>(), stream);
    }
    template <class In, class Out, class Count, class P, class = if_iterator<Count>>
    static cudaError_t If(KPORT_STORAGE, In in, Out out, Count count, detail::index size, P predicate,
                          KPORT_STREAM) {
        return FlaggedIf(storage, bytes, in, in, out, count, size, predicate, stream);
    }
    template <class It, class Flags, class Count>
    static cudaError_t Flagged(KPORT_STORAGE, It data, Flags flags, Count count, detail::index size,
                               KPORT_STREAM) {
        return detail::select_in_place(storage, bytes, stream, data, size,
                                       [&](KPORT_STORAGE, detail::value<It> *copy) {
                                           Flagged(storage, bytes, copy, flags, data, count, size, stream);
                                       });
    }
    template <class It, class Count, class P>
    static cudaError_t If(KPORT_STORAGE, It data, Count count, detail::index size, P predicate,
                          KPORT_STREAM) {
        return detail::select_in_place(storage, bytes, stream, data, size,
                                       [&](KPORT_STORAGE, detail::value<It> *copy) {
                                           If(storage, bytes, copy, data, count, size, predicate, stream);
                                       });
    }
    template <class In, class Out, class Count>
    static cudaError_t Unique(KPORT_STORAGE, In in, Out out, Count count, detail::index size, KPORT_STREAM) {
        return detail::split(storage, bytes, stream, in, size, detail::starts_run<In, Equality>{in, {}}, out,
                             thrust::discard_iterator<>(), count);
    }
    template <class Keys, class In, class OutKeys, class Out, class Count>
    static cudaError_t UniqueByKey(KPORT_STORAGE, Keys keys, In in, OutKeys out_keys, Out out, Count count,
                                   detail::index size, KPORT_STREAM) {
        return detail::split(storage, bytes, stream, thrust::make_zip_iterator(keys, in), size,
                             detail::starts_run<Keys, Equality>{keys, {}},
                             thrust::make_zip_iterator(out_keys, out), thrust::discard_iterator<>(), count);
    }
};

// The rejected elements fill the output from its end.
struct DevicePartition {
    template <class In, class Flags, class Out, class Count>
    static cudaError_t Flagged(KPORT_STORAGE, In in, Flags flags, Out out, Count count, detail::index size,
                               KPORT_STREAM) {
        return detail::split(storage, bytes, stream, in, size, detail::read_as<bool, Flags>{flags}, out,
                             thrust::make_reverse_iterator(out + size), count);
    }
    template <class In, class Out, class Count, class P>
    static cudaError_t If(KPORT_STORAGE, In in, Out out, Count count, detail::index size, P predicate,
                          KPORT_STREAM) {
        return detail::split(storage, bytes, stream, in, size, detail::satisfies<In, P>{in, predicate}, out,
                             thrust::make_reverse_iterator(out + size), count);
    }
};

struct DeviceRunLengthEncode {
    template <class In, class Out, class Lengths, class Count>
    static cudaError_t Encode(KPORT_STORAGE, In in, Out out, Lengths lengths, Count count, detail::index size,
                              KPORT_STREAM) {
        return DeviceReduce::ReduceByKey(storage, bytes, in, out, thrust::constant_iterator<detail::index>(1),
                                         lengths, count, Sum(), size, stream);
    }
};
} // namespace cub
