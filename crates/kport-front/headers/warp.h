// Warps. NVIDIA gets the instructions. Elsewhere every operation is one exchange through local memory: each thread
// publishes a word, waits, and may then read the others' words until its next wait.
//
// Where all threads wait together, an exchange is two barriers. Otherwise the kernel becomes a state machine, each
// exchange a pause in it, and __kp_schedule does the publishing.

__shared__ unsigned __kp_words[1024];

__device__ unsigned __kp_thread() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ unsigned __kp_threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned __kp_warp_start() { return __kp_thread() & ~31u; }
__device__ unsigned __kp_warp_lanes() { return min(32u, __kp_threads() - __kp_warp_start()); }

__role(lane) __device__ unsigned __kp_lane() {
    unsigned lane;
    if (__kport_has_ptx) asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    else lane = __kp_thread() & 31;
    return lane;
}

__role(block_exchange) __device__ void __kp_block_exchange(unsigned word) {
    __syncthreads();
    __kp_words[__kp_thread()] = word;
    __syncthreads();
}

// A mask of 0 waits for whichever lanes are on their way here.
__role(warp_exchange) __device__ void __kp_warp_exchange(unsigned mask, unsigned word) { __kp_block_exchange(word); }
__role(arrived) __device__ unsigned __kp_arrived() { return 0xffffffffu >> (32 - __kp_warp_lanes()); }
__device__ unsigned __kp_word_of(unsigned lane) { return lane < __kp_warp_lanes() ? __kp_words[__kp_warp_start() + lane] : 0; }

// Where each thread waits: an odd site for its warp, an even one for the block.
__shared__ unsigned __kp_sites[1024];
__shared__ unsigned __kp_masks[1024];
// For each warp the last round in which a lane ran, then the last in which any thread lived, or waited for its warp.
__shared__ unsigned __kp_rounds[34];
#define __KP_DONE 0xfffffffeu
#define __KP_WAIT 0
#define __KP_RUN 1
#define __KP_FINISHED 2

__device__ unsigned __kp_schedule(unsigned site, unsigned mask, unsigned word, unsigned round, unsigned verdict) {
    unsigned thread = __kp_thread(), start = __kp_warp_start();
    if (round == 1 && thread == 0) __kp_rounds[32] = __kp_rounds[33] = 0;
    __syncthreads();
    __kp_sites[thread] = site;
    __kp_masks[thread] = mask;
    __kp_words[thread] = site == __KP_DONE ? 0 : word;
    if (verdict == __KP_RUN) __kp_rounds[thread / 32] = round;
    if (site != __KP_DONE) __kp_rounds[32] = round;
    if (site & 1) __kp_rounds[33] = round;
    __syncthreads();
    bool released = site != __KP_DONE && __kp_rounds[33] != round;
    if (site & 1) {
        bool complete = mask != 0, hindmost = true;
        for (unsigned lane = 0; lane < __kp_warp_lanes(); ++lane) {
            unsigned other = __kp_sites[start + lane];
            bool present = (other & 1) && __kp_masks[start + lane] == mask;
            complete &= !(mask >> lane & 1) || present || other == __KP_DONE;
            hindmost &= !(other & 1) || other >= site;
        }
        // A warp in which nothing moves goes on with the lanes that are furthest behind.
        released = complete || (hindmost && (mask == 0 || __kp_rounds[thread / 32] != round));
    }
    return __kp_rounds[32] != round ? __KP_FINISHED : released ? __KP_RUN : __KP_WAIT;
}

__device__ unsigned __kp_arrived_scheduled() {
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < __kp_warp_lanes(); ++lane)
        lanes |= (unsigned)(__kp_sites[__kp_warp_start() + lane] == __kp_sites[__kp_thread()]) << lane;
    return lanes;
}

// The last round in which a thread voted. If it starts out as some round's number, a loop only idles once more.
__shared__ unsigned __kp_voted_in;

__device__ bool __kp_any_thread(bool vote, unsigned round) {
    if (vote) __kp_voted_in = round;
    __syncthreads();
    bool any = __kp_voted_in == round;
    __syncthreads();
    return any;
}

// NVIDIA's lanes are in step already, but its compilers must not move an access past this point. An empty statement
// would not stop the one that reads PTX.
__role(warp_sync) __device__ void __kp_converge() {
    if (__kport_has_ptx) asm volatile("{ .reg .b32 m; activemask.b32 m; bar.warp.sync m; }" ::: "memory");
    else __kp_warp_exchange(0, 0);
}

__role(warp_sync) __device__ void __syncwarp(unsigned mask = 0xffffffffu) {
    if (__kport_has_ptx) asm volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
    else __kp_warp_exchange(mask, 0);
}

__role(active_mask) __device__ unsigned __activemask() {
    unsigned lanes;
    if (__kport_has_ptx) {
        asm volatile("activemask.b32 %0;" : "=r"(lanes));
    } else {
        __kp_warp_exchange(0, 0);
        lanes = __kp_arrived();
    }
    return lanes;
}

__device__ unsigned __kp_lanes_with(unsigned word) {
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < __kp_warp_lanes(); ++lane) lanes |= (unsigned)(__kp_word_of(lane) == word) << lane;
    return lanes;
}

__role(ballot) __device__ unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned lanes;
    if (__kport_has_ptx) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(lanes) : "r"(predicate), "r"(mask));
    } else {
        __kp_warp_exchange(mask, predicate != 0);
        lanes = __kp_lanes_with(1) & mask;
    }
    return lanes;
}
__device__ int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__device__ int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
__device__ int __uni_sync(unsigned mask, int predicate) { return __all_sync(mask, predicate) | __all_sync(mask, !predicate); }

__role(match) __device__ unsigned __kp_match(unsigned mask, unsigned word) {
    unsigned lanes;
    if (__kport_has_ptx) {
        asm volatile("match.any.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(word), "r"(mask));
    } else {
        __kp_warp_exchange(mask, word);
        lanes = __kp_lanes_with(word) & __kp_arrived() & mask;
    }
    return lanes;
}
__device__ unsigned __match_any_sync(unsigned mask, int value) { return __kp_match(mask, value); }
__device__ unsigned __match_any_sync(unsigned mask, unsigned value) { return __kp_match(mask, value); }
__device__ unsigned __match_any_sync(unsigned mask, float value) { return __kp_match(mask, __float_as_uint(value)); }
__device__ unsigned __match_any_sync(unsigned mask, unsigned long long value) { return __kp_match(mask, value) & __kp_match(mask, value >> 32); }
template <class T> __device__ unsigned __match_all_sync(unsigned mask, T value, int *same) {
    *same = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
    return *same ? mask : 0;
}

// `source` is the lane to read; a lane beyond the segment of `width` lanes keeps its own value.
#define __KP_SHUFFLE(name, role, mode, limit, source, in_range)                                               \
    __role(role) __device__ unsigned name(unsigned mask, unsigned value, int operand, int width = 32) {       \
        if (__kport_has_ptx) {                                                                                 \
            asm volatile("shfl.sync." mode ".b32 %0, %0, %1, %2, %3;"                                         \
                         : "+r"(value) : "r"(operand), "r"((32 - width) << 8 | limit), "r"(mask));            \
            return value;                                                                                     \
        } else {                                                                                              \
            __kp_warp_exchange(mask, value);                                                                  \
            int lane = __kp_lane(), first = lane & -width, from = source;                                     \
            return in_range ? __kp_word_of(from) : value;                                                     \
        }                                                                                                     \
    }                                                                                                         \
    __device__ int name(unsigned mask, int value, int operand, int width = 32) {                              \
        return name(mask, (unsigned)value, operand, width);                                                   \
    }                                                                                                         \
    __device__ float name(unsigned mask, float value, int operand, int width = 32) {                          \
        return __uint_as_float(name(mask, __float_as_uint(value), operand, width));                           \
    }                                                                                                         \
    __device__ unsigned long long name(unsigned mask, unsigned long long value, int operand, int width = 32) { \
        unsigned low = name(mask, (unsigned)value, operand, width);                                           \
        return __kp_join(name(mask, (unsigned)(value >> 32), operand, width), low);                           \
    }                                                                                                         \
    __device__ double name(unsigned mask, double value, int operand, int width = 32) {                        \
        return __longlong_as_double(name(mask, (unsigned long long)__double_as_longlong(value), operand, width)); \
    }                                                                                                         \
    __KP_WIDE_SHUFFLE(name, long long) __KP_WIDE_SHUFFLE(name, long) __KP_WIDE_SHUFFLE(name, unsigned long)
#define __KP_WIDE_SHUFFLE(name, T) \
    __device__ T name(unsigned mask, T value, int operand, int width = 32) { return name(mask, (unsigned long long)value, operand, width); }
__KP_SHUFFLE(__shfl_sync, shuffle_index, "idx", 31, first | (operand & (width - 1)), from < 32)
__KP_SHUFFLE(__shfl_up_sync, shuffle_up, "up", 0, lane - (operand & 31), from >= first)
__KP_SHUFFLE(__shfl_down_sync, shuffle_down, "down", 31, lane + (operand & 31), from < first + width)
__KP_SHUFFLE(__shfl_xor_sync, shuffle_xor, "bfly", 31, lane ^ (operand & 31), from < first + width)

// The forms from before CUDA 9 act on the lanes that are there.
#define __KP_OLD_SHUFFLE(name) \
    template <class T> __device__ auto name(T value, int operand, int width = 32) -> decltype(name##_sync(0, value, operand, width)) { \
        return name##_sync(__activemask(), value, operand, width); \
    }
__KP_OLD_SHUFFLE(__shfl) __KP_OLD_SHUFFLE(__shfl_up) __KP_OLD_SHUFFLE(__shfl_down) __KP_OLD_SHUFFLE(__shfl_xor)
__device__ unsigned __ballot(int predicate) { return __ballot_sync(__activemask(), predicate); }
__device__ int __any(int predicate) { return __any_sync(__activemask(), predicate); }
__device__ int __all(int predicate) { return __all_sync(__activemask(), predicate); }

#define __KP_REDUCTION(name, role, T, instruction, combined)                                                  \
    __role(role) __device__ T name(unsigned mask, T value) {                                                  \
        if (__kport_has_ptx) {                                                                                 \
            asm volatile("redux.sync." instruction " %0, %0, %1;" : "+r"(value) : "r"(mask));                 \
        } else {                                                                                              \
            __kp_warp_exchange(mask, value);                                                                  \
            for (unsigned rest = __kp_arrived() & mask & ~(1u << __kp_lane()); rest; rest &= rest - 1) {      \
                T other = __kp_word_of(__ffs(rest) - 1);                                                      \
                value = combined;                                                                             \
            }                                                                                                 \
        }                                                                                                     \
        return value;                                                                                         \
    }
__KP_REDUCTION(__reduce_add_sync, reduce_add, int, "add.s32", (unsigned)value + other)
__KP_REDUCTION(__reduce_add_sync, reduce_add, unsigned, "add.u32", value + other)
__KP_REDUCTION(__reduce_min_sync, reduce_min, int, "min.s32", min(value, other))
__KP_REDUCTION(__reduce_min_sync, reduce_umin, unsigned, "min.u32", min(value, other))
__KP_REDUCTION(__reduce_max_sync, reduce_max, int, "max.s32", max(value, other))
__KP_REDUCTION(__reduce_max_sync, reduce_umax, unsigned, "max.u32", max(value, other))
__KP_REDUCTION(__reduce_and_sync, reduce_and, unsigned, "and.b32", value & other)
__KP_REDUCTION(__reduce_or_sync, reduce_or, unsigned, "or.b32", value | other)
__KP_REDUCTION(__reduce_xor_sync, reduce_xor, unsigned, "xor.b32", value ^ other)

__device__ int __syncthreads_count(int predicate) {
    int count = 0;
    if (__kport_has_ptx) {
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.popc.u32 %0, 0, p; }" : "=r"(count) : "r"(predicate) : "memory");
    } else {
        __kp_block_exchange(predicate != 0);
        for (unsigned thread = 0; thread < __kp_threads(); ++thread) count += __kp_words[thread];
    }
    return count;
}
__device__ int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__device__ int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
