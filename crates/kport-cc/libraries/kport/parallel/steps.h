// The function objects from which Thrust and CUB build their algorithms on reductions, scans and loops.
#pragma once
#include <kport/parallel/lanes.h>
#include <kport/thrust/functional.h>

namespace kport {
namespace parallel {
template <class T, class It> struct read_as {
    It it;
    __host__ __device__ T operator()(index i) const { return static_cast<T>(at(it, i)); }
};

template <class In, class Out> struct copy_step {
    In in;
    Out out;
    __host__ __device__ void operator()(index i) const { at(out, i) = at(in, i); }
};

// The result of a reduction, with its initial value.
template <class Out, class T, class Op> struct put_total {
    Out out;
    T initial;
    Op op;
    __host__ __device__ void empty(index segment) { at(out, segment) = initial; }
    template <class U> __host__ __device__ void operator()(index segment, U &total) {
        at(out, segment) = op(initial, total);
    }
};

struct put_nowhere {
    template <class T> __host__ __device__ void operator()(index, T &, T &) const {}
};
template <class Out> struct put_inclusive {
    Out out;
    template <class T> __host__ __device__ void operator()(index i, T &, T &through) const {
        at(out, i) = through;
    }
};

// An exclusive scan takes its initial value into the first element, so that it adds in the order of a serial loop.
template <class T, class Get, class Op> struct get_after_initial {
    Get get;
    T initial;
    Op op;
    __host__ __device__ T operator()(index i) {
        T own = get(i);
        return i == 0 ? T(op(initial, own)) : own;
    }
};
template <class Out, class T> struct put_exclusive {
    Out out;
    T initial;
    __host__ __device__ void operator()(index i, T &before, T &) const {
        at(out, i) = i == 0 ? initial : before;
    }
};

// Tests of an index.
template <class It, class Predicate> struct satisfies {
    It it;
    Predicate predicate;
    __host__ __device__ bool operator()(index i) { return bool(predicate(at(it, i))); }
};
template <class It, class Equal> struct starts_run {
    It it;
    Equal equal;
    __host__ __device__ bool operator()(index i) { return i == 0 || !equal(at(it, i - 1), at(it, i)); }
};
template <class Test> struct mark_step {
    bool *marks;
    Test test;
    __host__ __device__ void operator()(index i) { marks[i] = test(i); }
};

// A scan of the test's outcomes sends each element to the next place of `chosen` or of `others`.
template <class In, class Chosen, class Others, class Count> struct put_partitioned {
    In in;
    Chosen chosen;
    Others others;
    Count count;
    index size;
    __host__ __device__ void operator()(index i, index before, index through) const {
        if (through > (i == 0 ? 0 : before))
            at(chosen, through - 1) = at(in, i);
        else
            at(others, i - through) = at(in, i);
        if (i == size - 1) at(count, 0) = through;
    }
};

// A scan that starts again at each run of equal keys. `runs` counts the runs that have begun.
template <class T> struct in_run {
    T total;
    index runs;
};
template <class T, class Starts, class Get> struct get_in_run {
    Starts starts;
    Get get;
    __host__ __device__ in_run<T> operator()(index i) { return {get(i), starts(i)}; }
};
template <class T, class Op> struct within_run {
    Op op;
    __host__ __device__ in_run<T> operator()(in_run<T> a, in_run<T> b) {
        return {b.runs ? b.total : T(op(a.total, b.total)), a.runs + b.runs};
    }
};
template <class Out> struct put_inclusive_in_run {
    Out out;
    template <class T> __host__ __device__ void operator()(index i, T &, T &through) const {
        at(out, i) = through.total;
    }
};
template <class Out, class T, class Op> struct put_exclusive_in_run {
    Out out;
    T initial;
    Op op;
    __host__ __device__ void operator()(index i, in_run<T> &before, in_run<T> &through) {
        at(out, i) = i == 0 || before.runs != through.runs ? initial : T(op(initial, before.total));
    }
};
// The first element of a run writes its key, and the total of the run before it.
template <class Keys, class OutKeys, class Out, class Count> struct put_runs {
    Keys keys;
    OutKeys out_keys;
    Out out;
    Count count;
    index size;
    template <class T> __host__ __device__ void operator()(index i, T &before, T &through) const {
        if (i == 0 || before.runs != through.runs) {
            at(out_keys, through.runs - 1) = at(keys, i);
            if (i > 0) at(out, before.runs - 1) = before.total;
        }
        if (i == size - 1) {
            at(out, through.runs - 1) = through.total;
            at(count, 0) = through.runs;
        }
    }
};

// Gives the total. `carry` is what stands before the range, if `has_carry`.
template <class T, class Get, class Op, class Put>
__host__ __device__ T scan_serially(index begin, index end, bool has_carry, T carry, Get &get, Op &op,
                                    Put &put) {
    if (!has_carry) {
        carry = get(begin);
        put(begin++, carry, carry);
    }
    for (index i = begin; i < end; i++) {
        T own = get(i), through = op(carry, own);
        put(i, carry, through);
        carry = through;
    }
    return carry;
}

// The first index from `low` for which `is_before` fails, or `high`. It must fail for all later ones too.
template <class Test> __host__ __device__ index bisect(index low, index high, Test is_before) {
    while (low < high) {
        const index middle = low + (high - low) / 2;
        if (is_before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Writes places `from` to `to` of the stable merge of two sorted ranges. A binary search finds how many of the elements
// before `from` come from the first range (the "merge path"), so that parts of a merge can be written side by side.
template <class A, class B, class Out, class Less>
__host__ __device__ void merge_part(A a, index a_size, B b, index b_size, Out out, index from, index to,
                                    Less &less) {
    index i = bisect(from > b_size ? from - b_size : 0, lesser(from, a_size),
                     [&](index m) { return !less(at(b, from - 1 - m), at(a, m)); });
    for (index j = from - i; i + j < to;) {
        if (j == b_size || (i < a_size && !less(at(b, j), at(a, i))))
            at(out, i + j) = at(a, i), i++;
        else
            at(out, i + j) = at(b, j), j++;
    }
}

template <class It, class Less>
__host__ __device__ void insertion_sort(It it, index begin, index end, Less &less) {
    for (index i = begin + 1; i < end; i++) {
        value<It> moving = at(it, i);
        index place = i;
        for (; place > begin && less(moving, at(it, place - 1)); place--) at(it, place) = at(it, place - 1);
        at(it, place) = moving;
    }
}

// Merge sort begins with sorted runs of this length.
constexpr index first_run = 8;

template <class It, class Less> struct sort_runs_step {
    It it;
    index size;
    Less less;
    __host__ __device__ void operator()(index run) {
        insertion_sort(it, run * first_run, lesser(size, (run + 1) * first_run), less);
    }
};

// Each call writes `part` places of a pass that merges neighbouring runs of `width` elements.
template <class T, class Less> struct merge_runs_step {
    T *in, *out;
    index size, width, part;
    Less less;
    __host__ __device__ void operator()(index call) {
        const index to = lesser(size, (call + 1) * part);
        for (index from = call * part; from < to;) {
            const index begin = from / (2 * width) * (2 * width), middle = lesser(begin + width, size);
            const index end = lesser(middle + width, size), stop = lesser(end, to);
            merge_part(in + begin, middle - begin, in + middle, end - middle, out + begin, from - begin,
                       stop - begin, less);
            from = stop;
        }
    }
};

// `run(count, step)` calls a step with every index. The result is in the array that it returns.
template <class Run, class T, class Less>
__host__ __device__ T *merge_sort(Run run, index part, T *items, T *spare, index size, Less less) {
    run(ceil_div(size, first_run), sort_runs_step<T *, Less>{items, size, less});
    for (index width = first_run; width < size; width *= 2) {
        run(ceil_div(size, part), merge_runs_step<T, Less>{items, spare, size, width, part, less});
        T *merged = spare;
        spare = items, items = merged;
    }
    return items;
}

// Orders pairs of a key and a value.
template <class Less> struct by_key {
    Less less;
    template <class A, class B> __host__ __device__ bool operator()(const A &a, const B &b) {
        return less(std::get<0>(a), std::get<0>(b));
    }
};
} // namespace parallel
} // namespace kport
