// The device-wide sorts.
#pragma once
#include <kport/cub/block_order.h>
#include <kport/cub/device_scan.h>

namespace cub {
namespace detail {
template <class T> sort_arrays<T> alternate(DoubleBuffer<T> &buffers, int passes) {
    T *current = buffers.Current(), *other = buffers.Alternate();
    return passes % 2 ? sort_arrays<T>{current, other, current} : sort_arrays<T>{current, current, other};
}

// The input is copied first if the first pass would write over it.
template <class T>
sort_arrays<T> with_spare(workspace &space, void *stream, const T *in, T *out, index size, int passes) {
    if (std::is_same<T, no_value>::value) return {};
    T *spare = space.take<T>(size);
    if (in != out || passes % 2 == 0 || space.only_measures()) return {in, out, spare};
    cudaMemcpyAsync(spare, in, size * sizeof(T), cudaMemcpyDefault, cudaStream_t(stream));
    return {spare, out, spare};
}

// A block for each segment merges runs of doubling width, back and forth between the output and the spare array.
template <class Key, class Value, class Begins, class Ends>
__global__ void sort_segments(digit range, sort_arrays<Key> keys, sort_arrays<Value> values, Begins begins,
                              Ends ends) {
    const index begin = at(begins, blockIdx.x), size = at(ends, blockIdx.x) - begin;
    by_digit less{range};
    // An odd number of passes writes the output first, which may be where the input is. So there is an even number.
    int passes = 2;
    while (index(1) << passes < size) passes += 2;
    for (int pass = 0; pass < passes; pass++) {
        Key *keys_out = pass % 2 ? keys.out : keys.spare;
        Value *values_out = pass % 2 ? values.out : values.spare;
        for (index i = threadIdx.x; i < size; i += blockDim.x) {
            const Key key = keys.in[begin + i];
            const index place = begin + place_in_merge(keys.in + begin, size, index(1) << pass, i, key, less);
            keys_out[place] = key;
            if constexpr (!std::is_same<Value, no_value>::value) values_out[place] = values.in[begin + i];
        }
        keys.in = keys_out, values.in = values_out;
        __syncthreads();
    }
}

template <class Key, class Value>
cudaError_t sort_copy(KPORT_STORAGE, cudaStream_t stream, index size, digit range, const Key *keys,
                      Key *keys_out, const Value *values, Value *values_out) {
    return with_storage(storage, bytes, [&](workspace &space) {
        const sort_arrays<Key> key_arrays =
            with_spare(space, stream, keys, keys_out, size, radix_passes(range.bits));
        const sort_arrays<Value> value_arrays =
            with_spare(space, stream, values, values_out, size, radix_passes(range.bits));
        radix_sort(space, stream, size, range, key_arrays, value_arrays);
    });
}
template <class Key, class Value>
cudaError_t sort_buffers(KPORT_STORAGE, cudaStream_t stream, index size, digit range, DoubleBuffer<Key> &keys,
                         DoubleBuffer<Value> &values) {
    const int passes = radix_passes(range.bits);
    const cudaError_t status = with_storage(storage, bytes, [&](workspace &space) {
        radix_sort(space, stream, size, range, alternate(keys, passes), alternate(values, passes));
    });
    if (storage && status == cudaSuccess && size > 0)
        keys.selector ^= passes % 2, values.selector ^= passes % 2;
    return status;
}
template <class Key, class Value, class Begins, class Ends>
cudaError_t sort_each_segment(KPORT_STORAGE, cudaStream_t stream, index size, int segments, Begins begins,
                              Ends ends, digit range, const Key *keys, Key *keys_out, const Value *values,
                              Value *values_out) {
    return with_storage(storage, bytes, [&](workspace &space) {
        const sort_arrays<Key> key_arrays = with_spare(space, stream, keys, keys_out, size, 2);
        const sort_arrays<Value> value_arrays = with_spare(space, stream, values, values_out, size, 2);
        if (segments > 0 && !space.only_measures())
            sort_segments<<<segments, (size / segments > 256 ? 256 : 32), 0, stream>>>(
                range, key_arrays, value_arrays, begins, ends);
    });
}
} // namespace detail

#define KPORT_BITS int begin = 0, int end = 8 * sizeof(Key)
#define KPORT_NO_VALUES                                                                                      \
    static_cast<const detail::no_value *>(nullptr), static_cast<detail::no_value *>(nullptr)

struct DeviceRadixSort {
#define KPORT_SORTS(Order, is_descending)                                                                    \
    template <class Key, class Value>                                                                        \
    static cudaError_t SortPairs##Order(KPORT_STORAGE, const Key *keys, Key *keys_out, const Value *values,  \
                                        Value *values_out, detail::index size, KPORT_BITS, KPORT_STREAM) {   \
        return detail::sort_copy(storage, bytes, stream, size, {begin, end - begin, is_descending}, keys,    \
                                 keys_out, values, values_out);                                              \
    }                                                                                                        \
    template <class Key>                                                                                     \
    static cudaError_t SortKeys##Order(KPORT_STORAGE, const Key *keys, Key *keys_out, detail::index size,    \
                                       KPORT_BITS, KPORT_STREAM) {                                           \
        return SortPairs##Order(storage, bytes, keys, keys_out, KPORT_NO_VALUES, size, begin, end, stream);  \
    }                                                                                                        \
    template <class Key, class Value>                                                                        \
    static cudaError_t SortPairs##Order(KPORT_STORAGE, DoubleBuffer<Key> &keys, DoubleBuffer<Value> &values, \
                                        detail::index size, KPORT_BITS, KPORT_STREAM) {                      \
        return detail::sort_buffers(storage, bytes, stream, size, {begin, end - begin, is_descending}, keys, \
                                    values);                                                                 \
    }                                                                                                        \
    template <class Key>                                                                                     \
    static cudaError_t SortKeys##Order(KPORT_STORAGE, DoubleBuffer<Key> &keys, detail::index size,           \
                                       KPORT_BITS, KPORT_STREAM) {                                           \
        DoubleBuffer<detail::no_value> none;                                                                 \
        return SortPairs##Order(storage, bytes, keys, none, size, begin, end, stream);                       \
    }
    KPORT_SORTS(, false)
    KPORT_SORTS(Descending, true)
#undef KPORT_SORTS
};

// With a DoubleBuffer, the result is in the current array.
#define KPORT_SEGMENTS detail::index size, int segments, Begins begins, Ends ends
#define KPORT_SORTS(Pairs, Keys, is_descending, range, ...)                                                  \
    template <class Key, class Value, class Begins, class Ends>                                              \
    static cudaError_t Pairs(KPORT_STORAGE, const Key *keys, Key *keys_out, const Value *values,             \
                             Value *values_out, __VA_ARGS__) {                                               \
        return detail::sort_each_segment(storage, bytes, stream, size, segments, begins, ends,               \
                                         {range, is_descending}, keys, keys_out, values, values_out);        \
    }                                                                                                        \
    template <class Key, class... Rest>                                                                      \
    static cudaError_t Keys(KPORT_STORAGE, const Key *keys, Key *keys_out, Rest... rest) {                   \
        return Pairs(storage, bytes, keys, keys_out, KPORT_NO_VALUES, rest...);                              \
    }                                                                                                        \
    template <class Key, class Value, class... Rest>                                                         \
    static cudaError_t Pairs(KPORT_STORAGE, DoubleBuffer<Key> &keys, DoubleBuffer<Value> &values,            \
                             Rest... rest) {                                                                 \
        return Pairs(storage, bytes, keys.Current(), keys.Current(), values.Current(), values.Current(),     \
                     rest...);                                                                               \
    }                                                                                                        \
    template <class Key, class... Rest>                                                                      \
    static cudaError_t Keys(KPORT_STORAGE, DoubleBuffer<Key> &keys, Rest... rest) {                          \
        return Keys(storage, bytes, keys.Current(), keys.Current(), rest...);                                \
    }
#define KPORT_SOME_BITS begin, end - begin
#define KPORT_ALL_BITS 0, 8 * sizeof(Key)

struct DeviceSegmentedRadixSort {
    KPORT_SORTS(SortPairs, SortKeys, false, KPORT_SOME_BITS, KPORT_SEGMENTS, KPORT_BITS, KPORT_STREAM)
    KPORT_SORTS(SortPairsDescending, SortKeysDescending, true, KPORT_SOME_BITS, KPORT_SEGMENTS, KPORT_BITS,
                KPORT_STREAM)
};
struct DeviceSegmentedSort {
    KPORT_SORTS(SortPairs, SortKeys, false, KPORT_ALL_BITS, KPORT_SEGMENTS, KPORT_STREAM)
    KPORT_SORTS(SortPairsDescending, SortKeysDescending, true, KPORT_ALL_BITS, KPORT_SEGMENTS, KPORT_STREAM)
    KPORT_SORTS(StableSortPairs, StableSortKeys, false, KPORT_ALL_BITS, KPORT_SEGMENTS, KPORT_STREAM)
    KPORT_SORTS(StableSortPairsDescending, StableSortKeysDescending, true, KPORT_ALL_BITS, KPORT_SEGMENTS,
                KPORT_STREAM)
};
#undef KPORT_SORTS
#undef KPORT_SEGMENTS
#undef KPORT_SOME_BITS
#undef KPORT_ALL_BITS
#undef KPORT_BITS
#undef KPORT_NO_VALUES

struct DeviceMergeSort {
    template <class In, class Out, class Less>
    static cudaError_t SortKeysCopy(KPORT_STORAGE, In in, Out out, detail::index size, Less less,
                                    KPORT_STREAM) {
        return detail::with_storage(storage, bytes, [&](detail::workspace &space) {
            detail::merge_sort_range(space, stream, size, in, out, less);
        });
    }
    template <class Keys, class In, class OutKeys, class Out, class Less>
    static cudaError_t SortPairsCopy(KPORT_STORAGE, Keys keys, In in, OutKeys out_keys, Out out,
                                     detail::index size, Less less, KPORT_STREAM) {
        return SortKeysCopy(storage, bytes, thrust::make_zip_iterator(keys, in),
                            thrust::make_zip_iterator(out_keys, out), size, detail::by_key<Less>{less},
                            stream);
    }
    template <class Keys, class Less>
    static cudaError_t SortKeys(KPORT_STORAGE, Keys keys, detail::index size, Less less, KPORT_STREAM) {
        return SortKeysCopy(storage, bytes, keys, keys, size, less, stream);
    }
    template <class Keys, class Values, class Less>
    static cudaError_t SortPairs(KPORT_STORAGE, Keys keys, Values values, detail::index size, Less less,
                                 KPORT_STREAM) {
        return SortPairsCopy(storage, bytes, keys, values, keys, values, size, less, stream);
    }
    template <class... Rest> static cudaError_t StableSortKeys(KPORT_STORAGE, Rest... rest) {
        return SortKeys(storage, bytes, rest...);
    }
    template <class... Rest> static cudaError_t StableSortPairs(KPORT_STORAGE, Rest... rest) {
        return SortPairs(storage, bytes, rest...);
    }
};
} // namespace cub
