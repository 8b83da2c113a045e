#pragma once
// Blocks, tiles, and coalesced groups.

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
    __device__ operator thread_group() const { return {0}; }
};

__device__ thread_block this_thread_block() { return {}; }

// Its sync() is refused, since OpenCL cannot make blocks wait for each other.
struct grid_group {
    __device__ static unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
    __device__ static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    __device__ static unsigned long long thread_rank() { return block_rank() * __kp_threads() + __kp_thread(); }
    __device__ static unsigned long long size() { return num_blocks() * __kp_threads(); }
    __device__ static unsigned long long num_threads() { return size(); }
    __device__ static dim3 block_index() { return blockIdx; }
    __device__ static dim3 dim_blocks() { return gridDim; }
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
    __device__ unsigned ballot(int predicate) const {
        unsigned votes = __ballot_sync(lanes, predicate), ranks = 0, rank = 0;
        for (unsigned rest = lanes; rest; rest &= rest - 1) ranks |= (unsigned)((votes & rest & -rest) != 0) << rank++;
        return ranks;
    }

    template <class T> __device__ T shfl(T value, unsigned rank) const {
        unsigned rest = lanes;
        for (unsigned skipped = 0; skipped < rank; ++skipped) rest &= rest - 1;
        return __shfl_sync(lanes, value, rest ? __ffs(rest) - 1 : __kp_lane());
    }
    template <class T> __device__ T shfl_down(T value, unsigned delta) const { return shfl(value, thread_rank() + delta); }
    template <class T> __device__ T shfl_up(T value, unsigned delta) const { return shfl(value, thread_rank() - (delta > thread_rank() ? 0 : delta)); }
};

__device__ coalesced_group coalesced_threads() { return {__activemask()}; }

template <class Group> __device__ coalesced_group binary_partition(Group group, bool predicate) {
    return {__match_any_sync(thread_group(group).lanes, (int)predicate)};
}

template <class Group> __device__ coalesced_group labeled_partition(Group group, int label) {
    return {__match_any_sync(thread_group(group).lanes, label)};
}

template <class Group> __device__ void sync(Group group) { group.sync(); }
template <class Group> __device__ unsigned thread_rank(Group group) { return group.thread_rank(); }
template <class Group> __device__ unsigned group_size(Group group) { return group.size(); }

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

}
