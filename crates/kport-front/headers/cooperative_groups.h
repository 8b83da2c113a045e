#pragma once
// Blocks, tiles, and coalesced groups.

#include <kport/copy.h>

namespace cooperative_groups {

// A group whose kind is known only at run time: the block if `lanes` is 0, and otherwise those lanes.
struct thread_group {
    unsigned lanes;
    __device__ void sync() const { if (lanes) __syncwarp(lanes); else __syncthreads(); }
    __device__ unsigned size() const { return lanes ? __popc(lanes) : __kp_threads(); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const { return lanes ? __popc(lanes & __ptx_lanemask_lt()) : __kp_thread(); }
};

struct thread_block {
    __device__ static void sync() { __syncthreads(); }
    __device__ static unsigned size() { return __kp_threads(); }
    __device__ static unsigned num_threads() { return __kp_threads(); }
    __device__ static unsigned thread_rank() { return __kp_thread(); }
    __device__ static dim3 group_index() { return blockIdx; }
    __device__ static dim3 thread_index() { return threadIdx; }
    __device__ static dim3 group_dim() { return blockDim; }
    __device__ static dim3 dim_threads() { return blockDim; }
    // Arriving does nothing, so waiting is the whole barrier.
    struct arrival_token {};
    __device__ static arrival_token barrier_arrive() { return {}; }
    __device__ static void barrier_wait(arrival_token) { __syncthreads(); }
    __device__ operator thread_group() const { return {0}; }
};

__device__ thread_block this_thread_block() { return {}; }

// Its sync() needs a whole program, whose runtime sees to it that all blocks run at once.
struct grid_group {
    __device__ static unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    __device__ static unsigned long long thread_rank() { return block_rank() * __kp_threads() + __kp_thread(); }
    __device__ static unsigned long long size() { return num_blocks() * __kp_threads(); }
    __device__ static unsigned long long num_threads() { return size(); }
    __device__ static dim3 block_index() { return blockIdx; }
    __device__ static dim3 dim_blocks() { return gridDim; }
    __device__ static dim3 group_dim() { return gridDim; }
    __device__ static bool is_valid() { return true; }
    __device__ static void sync() { __kp_grid_sync(); }
};

__device__ grid_group this_grid() { return {}; }

// Moves a value of any type, one word at a time.
template <class T, class Move> __device__ T __kp_by_words(T value, Move move) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
    for (unsigned &word : words) word = move(word);
    memcpy(&value, words, sizeof(T));
    return value;
}

#define __KP_TILE_SHUFFLE(name)                                                                                    \
    template <class T> __device__ static T name(T value, int operand) {                                            \
        if constexpr (__kport_is_class(T)) return __kp_by_words(value, [=](unsigned word) { return name(word, operand); }); \
        else return __##name##_sync(__lanes(), value, operand, Size);                                              \
    }

template <unsigned Size> struct __kp_tile {
    static_assert((Size & (Size - 1)) == 0, "the size of a tile must be a power of two");
    __device__ static unsigned __first() { return __kp_lane() & -Size; }
    __device__ static unsigned __lanes() { return Size == 32 ? 0xffffffffu : 0xffffffffu >> (32 - Size) << __first(); }
    __device__ static void sync() { __syncwarp(__lanes()); }
    __device__ static constexpr unsigned size() { return Size; }
    __device__ static constexpr unsigned num_threads() { return Size; }
    __device__ static unsigned thread_rank() { return __kp_lane() % Size; }
    __KP_TILE_SHUFFLE(shfl) __KP_TILE_SHUFFLE(shfl_up) __KP_TILE_SHUFFLE(shfl_down) __KP_TILE_SHUFFLE(shfl_xor)
    __device__ static int any(int predicate) { return __any_sync(__lanes(), predicate); }
    __device__ static int all(int predicate) { return __all_sync(__lanes(), predicate); }
    __device__ static unsigned ballot(int predicate) { return __ballot_sync(__lanes(), predicate) >> __first(); }
    template <class T> __device__ static unsigned match_any(T value) { return __match_any_sync(__lanes(), value) >> __first(); }
    template <class T> __device__ static unsigned match_all(T value, int &same) { return __match_all_sync(__lanes(), value, &same) >> __first(); }
    __device__ operator thread_group() const { return {__lanes()}; }
};

// How many warps have come to each tile's barrier, and a word for each tile to share. A tile of n threads has the
// place 1024 / n + its number.
__shared__ unsigned __kp_tile_arrivals[32], __kp_tile_words[32];
template <unsigned MaxThreads = 1024> struct block_tile_memory {};
template <unsigned MaxThreads> __device__ thread_block this_thread_block(block_tile_memory<MaxThreads> &) { return {}; }

// A tile of several warps.
template <unsigned Size> struct __kp_wide_tile {
    static_assert(Size <= 1024 && (Size & (Size - 1)) == 0, "the size of a tile must be a power of two");
    __device__ static unsigned __place() { return 1024 / Size + __kp_thread() / Size; }
    __device__ static constexpr unsigned size() { return Size; }
    __device__ static constexpr unsigned num_threads() { return Size; }
    __device__ static unsigned thread_rank() { return __kp_thread() % Size; }

    __device__ static void sync() {
        unsigned *arrivals = &__kp_tile_arrivals[__place()], goal = 0, seen;
        __threadfence_block();
        __syncwarp();
        do {
            seen = __shfl_sync(0xffffffffu, __kp_lane() == 0 ? atomicAdd(arrivals, (unsigned)(goal == 0)) : 0, 0);
            if (goal == 0) goal = (seen / (Size / 32) + 1) * (Size / 32);
        } while (seen < goal);
        __threadfence_block();
    }

    template <class T> __device__ static T shfl(T value, int rank) {
        return __kp_by_words(value, [=](unsigned word) {
            if (thread_rank() == rank % Size) atomicExch(&__kp_tile_words[__place()], word);
            sync();
            word = atomicOr(&__kp_tile_words[__place()], 0u);
            sync();
            return word;
        });
    }

    template <class T, class Operation> __device__ static T __reduce(T value, Operation operation) {
        for (int gap = 16; gap > 0; gap /= 2) value = operation(value, __kp_tile<32>::shfl_xor(value, gap));
        T total = value;
        for (int warp = 0; warp < Size / 32; ++warp) {
            T part = shfl(value, 32 * warp);
            total = warp ? operation(total, part) : part;
        }
        return total;
    }

    __device__ static int any(int predicate) { return __reduce(predicate != 0, [](bool a, bool b) { return a || b; }); }
    __device__ static int all(int predicate) { return !any(!predicate); }
};

template <unsigned Size, class Parent = void> struct thread_block_tile : std::conditional_t<(Size > 32), __kp_wide_tile<Size>, __kp_tile<Size>> {
    unsigned __parent_size;
    __device__ explicit thread_block_tile(unsigned parent_size) : __parent_size(parent_size) {}
    template <class Other> __device__ thread_block_tile(thread_block_tile<Size, Other> other) : __parent_size(other.__parent_size) {}
    __device__ unsigned meta_group_rank() const { return __kp_thread() % __parent_size / Size; }
    __device__ unsigned meta_group_size() const { return (__parent_size + Size - 1) / Size; }
};

template <unsigned Size, class Parent> __device__ thread_block_tile<Size, Parent> tiled_partition(Parent parent) {
    if constexpr (Size > 32 && std::is_same<Parent, thread_block>::value) {
        __syncthreads();
        if (__kp_thread() < 32) __kp_tile_arrivals[__kp_thread()] = 0;
        __syncthreads();
    }
    return thread_block_tile<Size, Parent>(parent.size());
}

__device__ thread_group tiled_partition(thread_group, unsigned size) { return {0xffffffffu >> (32 - size) << (__kp_lane() & -size)}; }

struct coalesced_group {
    unsigned lanes;
    __device__ void sync() const { __syncwarp(lanes); }
    __device__ unsigned size() const { return __popc(lanes); }
    __device__ unsigned num_threads() const { return __popc(lanes); }
    __device__ unsigned thread_rank() const { return __popc(lanes & __ptx_lanemask_lt()); }
    __device__ int any(int predicate) const { return __any_sync(lanes, predicate); }
    __device__ int all(int predicate) const { return __all_sync(lanes, predicate); }
    __device__ operator thread_group() const { return {lanes}; }

    // One bit for each rank, not for each lane.
    __device__ unsigned __ranks(unsigned votes) const {
        unsigned ranks = 0, rank = 0;
        for (unsigned rest = lanes; rest; rest &= rest - 1) ranks |= (unsigned)((votes & rest & -rest) != 0) << rank++;
        return ranks;
    }
    __device__ unsigned ballot(int predicate) const { return __ranks(__ballot_sync(lanes, predicate)); }
    template <class T> __device__ unsigned match_any(T value) const { return __ranks(__match_any_sync(lanes, value)); }
    template <class T> __device__ unsigned match_all(T value, int &same) const { return __ranks(__match_all_sync(lanes, value, &same)); }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        unsigned rest = lanes;
        for (unsigned skipped = 0; skipped < rank; ++skipped) rest &= rest - 1;
        int source = rest ? __ffs(rest) - 1 : __kp_lane();
        if constexpr (__kport_is_class(T)) return __kp_by_words(value, [=, lanes = lanes](unsigned word) { return __shfl_sync(lanes, word, source); });
        else return __shfl_sync(lanes, value, source);
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const { return shfl(value, thread_rank() + delta); }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const { return shfl(value, thread_rank() - (delta > thread_rank() ? 0 : delta)); }
};

__device__ coalesced_group coalesced_threads() { return {__activemask()}; }

__device__ coalesced_group tiled_partition(coalesced_group group, unsigned size) { return {__match_any_sync(group.lanes, group.thread_rank() / size)}; }
__device__ thread_block_tile<1> this_thread() { return thread_block_tile<1>(1); }
template <class Group> __device__ coalesced_group binary_partition(Group group, bool predicate) {
    return {__match_any_sync(thread_group(group).lanes, (int)predicate)};
}

template <class Group> __device__ coalesced_group labeled_partition(Group group, int label) {
    return {__match_any_sync(thread_group(group).lanes, label)};
}

template <class Group> __device__ void sync(Group group) { group.sync(); }
template <class Group> __device__ unsigned thread_rank(Group group) { return group.thread_rank(); }
template <class Group> __device__ unsigned group_size(Group group) { return group.size(); }
template <class Group> __device__ void synchronize(Group group) { group.sync(); }
template <class Group, class F, class... A> __device__ void invoke_one(Group group, F &&function, A &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<A &&>(arguments)...);
}
template <class Group, class F, class... A> __device__ auto invoke_one_broadcast(Group group, F &&function, A &&...arguments) {
    std::decay_t<decltype(function(static_cast<A &&>(arguments)...))> result{};
    if (group.thread_rank() == 0) result = function(static_cast<A &&>(arguments)...);
    return group.shfl(result, 0);
}

// The copy is made at once, so waiting for it means waiting for the group.
template <class Group, class T, class U> __device__ void memcpy_async(Group group, T *to, const U *from, size_t bytes) {
    __kp_copy_share(to, from, bytes, group.thread_rank(), group.size());
}
template <class Group, class T> __device__ void memcpy_async(Group group, T *to, size_t room, const T *from, size_t count) {
    __kp_copy_share(to, from, min(room, count) * sizeof(T), group.thread_rank(), group.size());
}
template <class Group> __device__ void wait(Group group) { group.sync(); }
template <unsigned Prior, class Group> __device__ void wait_prior(Group group) { group.sync(); }

#define __KP_OPERATION(name, result) template <class T> struct name { __device__ T operator()(T a, T b) const { return result; } };
__KP_OPERATION(plus, a + b) __KP_OPERATION(less, b < a ? b : a) __KP_OPERATION(greater, a < b ? b : a)
__KP_OPERATION(bit_and, a & b) __KP_OPERATION(bit_or, a | b) __KP_OPERATION(bit_xor, a ^ b)

template <class Group, class T, class Operation = plus<T>> __device__ T inclusive_scan(Group group, T value, Operation operation = {}) {
    for (unsigned gap = 1; gap < group.size(); gap *= 2) {
        T before = group.shfl_up(value, gap);
        if (group.thread_rank() >= gap) value = operation(before, value);
    }
    return value;
}

template <class Group, class T, class Operation = plus<T>> __device__ T exclusive_scan(Group group, T value, Operation operation = {}) {
    T before = group.shfl_up(inclusive_scan(group, value, operation), 1);
    return group.thread_rank() ? before : T();
}

template <unsigned Size, class Parent, class T, class Operation> __device__ T reduce(thread_block_tile<Size, Parent> tile, T value, Operation operation) {
    if constexpr (Size > 32) value = tile.__reduce(value, operation);
    else for (int gap = Size / 2; gap > 0; gap /= 2) value = operation(value, tile.shfl_xor(value, gap));
    return value;
}

template <class T, class Operation> __device__ T reduce(coalesced_group group, T value, Operation operation) {
    return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

#define __KP_UPDATE_WITH(Operation, method) \
    template <class Atomic, class T> __device__ auto __kp_update(Atomic &&target, T value, Operation<T>) { return target.method(value, {}); }
__KP_UPDATE_WITH(plus, fetch_add) __KP_UPDATE_WITH(less, fetch_min) __KP_UPDATE_WITH(greater, fetch_max)
__KP_UPDATE_WITH(bit_and, fetch_and) __KP_UPDATE_WITH(bit_or, fetch_or) __KP_UPDATE_WITH(bit_xor, fetch_xor)
template <class Group, class Atomic, class T, class Operation> __device__ void reduce_update_async(Group group, Atomic &&target, T value, Operation operation) {
    value = reduce(group, value, operation);
    if (group.thread_rank() == 0) __kp_update(target, value, operation);
}
template <class Group, class Target, class T, class Operation> __device__ void reduce_store_async(Group group, Target &&target, T value, Operation operation) {
    value = reduce(group, value, operation);
    if (group.thread_rank() != 0) return;
    if constexpr (std::is_pointer_v<std::decay_t<Target>>) *target = value;
    else target.store(value);
}
#define __KP_SCAN_UPDATE(name, result)                                                                                  \
    template <class Group, class Atomic, class T, class Operation = plus<T>> __device__ T name(Group group, Atomic &&target, T value, Operation operation = {}) { \
        T through = inclusive_scan(group, value, operation), before = group.shfl_up(through, 1), old{};                 \
        if (group.thread_rank() == group.size() - 1) old = __kp_update(target, through, operation);                     \
        old = group.shfl(old, group.size() - 1);                                                                        \
        return result;                                                                                                  \
    }
__KP_SCAN_UPDATE(inclusive_scan_update, operation(old, through))
__KP_SCAN_UPDATE(exclusive_scan_update, group.thread_rank() ? operation(old, before) : old)

namespace experimental { using namespace cooperative_groups; }

}
