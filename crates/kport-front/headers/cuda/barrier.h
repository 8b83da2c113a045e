#pragma once
// <cuda/barrier>, <cuda/latch>, <cuda/semaphore>, <cuda/pipeline> and <cuda_pipeline.h>, which host code shares.
// An asynchronous copy is made at once, so waiting for one only means waiting for the threads that made it.

#include <cuda/atomic>

#ifdef __CUDA_ARCH__
#include <kport/copy.h>
__device__ void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    for (size_t i = 0; i < bytes / 4; ++i)
        ((unsigned *)to)[i] = 4 * i + 4 <= bytes - zeros ? ((const unsigned *)from)[i] : 0;
    for (size_t i = bytes - zeros & ~3ul; i < bytes - zeros; ++i) ((char *)to)[i] = ((const char *)from)[i];
}
__device__ void __pipeline_commit() {}
__device__ void __pipeline_wait_prior(size_t) {}
#endif

namespace cuda {

template <size_t Alignment> struct aligned_size_t {
    static constexpr size_t align = Alignment;
    size_t value;
    __device__ explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    __device__ constexpr operator size_t() const { return value; }
};

struct __kp_nothing {
    __device__ void operator()() const {}
};

template <thread_scope Scope, class Completion = __kp_nothing> class barrier {
    atomic<int, Scope> __kp_expected, __kp_pending, __kp_phase;
    Completion __kp_completion;

  public:
    typedef unsigned long arrival_token;
    barrier() = default;
    __device__ barrier(ptrdiff_t count, Completion completion = Completion())
        : __kp_expected(count), __kp_pending(count), __kp_phase(0), __kp_completion(completion) {}
    friend __device__ void init(barrier *self, ptrdiff_t count) {
        self->__kp_expected = count, self->__kp_pending = count, self->__kp_phase = 0;
    }
    __device__ arrival_token arrive(ptrdiff_t count = 1) {
        int phase = __kp_phase;
        if (__kp_pending.fetch_sub(count) == count)
            __kp_completion(), __kp_pending = __kp_expected.load(), ++__kp_phase;
        return phase;
    }
    __device__ void wait(arrival_token &&phase) const { __kp_phase.wait(phase); }
    __device__ void wait_parity(bool parity) const {
        while ((__kp_phase & 1) == parity) cuda::__kp_yield();
    }
    __device__ void arrive_and_wait() { wait(arrive()); }
    __device__ void arrive_and_drop() { --__kp_expected, (void)arrive(); }
};

template <thread_scope Scope> class latch {
    atomic<int, Scope> __kp_count;

  public:
    __device__ constexpr latch(ptrdiff_t count) : __kp_count(count) {}
    __device__ void count_down(ptrdiff_t count = 1) { __kp_count -= count; }
    __device__ bool try_wait() const { return __kp_count == 0; }
    __device__ void wait() const {
        while (!try_wait()) cuda::__kp_yield();
    }
    __device__ void arrive_and_wait(ptrdiff_t count = 1) { count_down(count), wait(); }
};

template <thread_scope Scope, ptrdiff_t Most = 0x7fffffff> class counting_semaphore {
    atomic<int, Scope> __kp_count;

  public:
    __device__ constexpr counting_semaphore(ptrdiff_t count = 0) : __kp_count(count) {}
    __device__ static constexpr ptrdiff_t max() { return Most; }
    __device__ void release(ptrdiff_t count = 1) { __kp_count += count; }
    __device__ bool try_acquire() {
        int count = __kp_count;
        return count > 0 && __kp_count.compare_exchange_strong(count, count - 1);
    }
    __device__ void acquire() {
        while (!try_acquire()) cuda::__kp_yield();
    }
};
template <thread_scope Scope> using binary_semaphore = counting_semaphore<Scope, 1>;

namespace std {
template <class Completion = __kp_nothing> using barrier = cuda::barrier<thread_scope_system, Completion>;
typedef cuda::latch<thread_scope_system> latch;
template <ptrdiff_t Most = 0x7fffffff>
using counting_semaphore = cuda::counting_semaphore<thread_scope_system, Most>;
typedef counting_semaphore<1> binary_semaphore;
} // namespace std

enum class pipeline_role { producer, consumer };

template <thread_scope Scope> struct __kp_stage { barrier<Scope> produced, consumed; };
template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
    __kp_stage<Scope> stages[Stages];
    atomic<int, Scope> producers;
};

// `head` and `tail` count the stages that this thread has produced and consumed.
template <thread_scope Scope> struct pipeline {
    __kp_stage<Scope> *stages;
    unsigned count, head, tail;
    __device__ void producer_acquire() {
        if (head >= count) stages[head % count].consumed.wait_parity((head / count - 1) & 1);
    }
    __device__ void producer_commit() { (void)stages[head++ % count].produced.arrive(); }
    __device__ void consumer_wait() { stages[tail % count].produced.wait_parity(tail / count & 1); }
    __device__ void consumer_release() { (void)stages[tail++ % count].consumed.arrive(); }
};
template <> struct pipeline<thread_scope_thread> {
    __device__ void producer_acquire() {}
    __device__ void producer_commit() {}
    __device__ void consumer_wait() {}
    __device__ void consumer_release() {}
};
__device__ pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <unsigned char Prior>
__device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}
template <thread_scope Scope>
__device__ void pipeline_producer_commit(pipeline<thread_scope_thread> &, barrier<Scope> &) {}

template <class Group, thread_scope Scope, unsigned char Stages>
__device__ pipeline<Scope> __kp_pipeline(const Group &group, pipeline_shared_state<Scope, Stages> *state,
                                         int producers, int consumers) {
    for (unsigned stage = group.thread_rank(); stage < Stages; stage += group.size())
        init(&state->stages[stage].produced, producers), init(&state->stages[stage].consumed, consumers);
    group.sync();
    return {state->stages, Stages, 0, 0};
}
#define __KP_MAKE_PIPELINE(...)                                                                              \
    template <class Group, thread_scope Scope, unsigned char Stages>                                         \
    __device__ pipeline<Scope> make_pipeline(const Group &group, __VA_ARGS__)
__KP_MAKE_PIPELINE(pipeline_shared_state<Scope, Stages> *state) {
    return __kp_pipeline(group, state, group.size(), group.size());
}
__KP_MAKE_PIPELINE(pipeline_shared_state<Scope, Stages> *state, size_t producers) {
    return __kp_pipeline(group, state, producers, group.size() - producers);
}
__KP_MAKE_PIPELINE(pipeline_shared_state<Scope, Stages> *state, pipeline_role role) {
    if (group.thread_rank() == 0) state->producers = 0;
    group.sync();
    state->producers += role == pipeline_role::producer;
    group.sync();
    return make_pipeline(group, state, size_t(state->producers));
}

#ifdef __CUDA_ARCH__
template <class T, class U, class Waiter>
__device__ void memcpy_async(T *to, const U *from, size_t bytes, Waiter &) {
    __kp_copy_share(to, from, bytes, 0, 1);
}
template <class Group, class T, class U, class Waiter>
__device__ void memcpy_async(const Group &group, T *to, const U *from, size_t bytes, Waiter &) {
    __kp_copy_share(to, from, bytes, group.thread_rank(), group.size());
}
#endif

} // namespace cuda
