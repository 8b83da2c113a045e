#pragma once
// <cuda/atomic>, which host code shares. Every operation has the system's scope, and an order other than relaxed is a full fence.

#include <cuda/std/type_traits>

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

namespace std {
enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};
}
using std::memory_order;
using std::memory_order_acq_rel;
using std::memory_order_acquire;
using std::memory_order_consume;
using std::memory_order_relaxed;
using std::memory_order_release;
using std::memory_order_seq_cst;

#ifdef __CUDA_ARCH__
__device__ void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    if (order == memory_order_relaxed) return;
    if (scope >= thread_scope_block)
        __threadfence_block();
    else if (scope == thread_scope_device)
        __threadfence();
    else
        __threadfence_system();
}
// Lets the other threads of the block run, where they take turns.
__device__ void __kp_yield() { __syncwarp(1u << __kp_lane()); }

template <class T> using __kp_word = ::std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
template <class T> __device__ __kp_word<T> __kp_bits(T value) {
    __kp_word<T> bits = 0;
    memcpy(&bits, &value, sizeof(T));
    return bits;
}
template <class T> __device__ T __kp_value(__kp_word<T> bits) {
    T value;
    memcpy(&value, &bits, sizeof(T));
    return value;
}

// Gives the old bits. A value of one or two bytes is swapped within its word.
template <class T>
__role(emulated_swap) __device__ __kp_word<T> __kp_swap(T *address, __kp_word<T> compare,
                                                        __kp_word<T> value) {
    static_assert(sizeof(T) <= 8, "an atomic value has at most 8 bytes");
    if constexpr (sizeof(T) >= 4)
        return atomicCAS_system((__kp_word<T> *)address, compare, value);
    else {
        unsigned shift = 8 * (__kp_address(address) & 3), mask = (1u << 8 * sizeof(T)) - 1 << shift, expected,
                 seen = 0;
        do {
            expected = (seen & ~mask) | compare << shift;
            seen = atomicCAS_system((unsigned *)((char *)address - shift / 8), expected,
                                    (expected & ~mask) | value << shift);
        } while (seen != expected && (seen & mask) == (expected & mask));
        return (seen & mask) >> shift;
    }
}
template <class T> __device__ T __kp_load(T *address) { return __kp_value<T>(__kp_swap(address, 0, 0)); }
template <class T>
__role(emulated_swap) __device__ bool __kp_compare_exchange(T *address, T &expected, T value) {
    auto compare = __kp_bits(expected), seen = __kp_swap(address, compare, __kp_bits(value));
    expected = __kp_value<T>(seen);
    return seen == compare;
}
#else
inline void atomic_thread_fence(memory_order order, thread_scope = thread_scope_system) {
    __atomic_thread_fence(order);
}
inline void __kp_yield() {}
template <class T> T __kp_load(T *address) {
    T value;
    __atomic_load(address, &value, __ATOMIC_SEQ_CST);
    return value;
}
template <class T> bool __kp_compare_exchange(T *address, T &expected, T value) {
    return __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
#endif

// Each has a loop that any type can use, and the instruction that some can.
#define __KP_LOOP(updated)                                                                                   \
    T old = T();                                                                                             \
    while (!cuda::__kp_compare_exchange(address, old, T(updated))) {                                         \
    }                                                                                                        \
    return old;
#ifdef __CUDA_ARCH__
#define __KP_CHANGE(name, updated, instruction, operand)                                                     \
    template <class T, class U> __device__ T __kp_##name(T *address, U value) {                              \
        typedef ::std::conditional_t<                                                                        \
            ::std::is_same_v<T, long>, long long,                                                            \
            ::std::conditional_t<::std::is_same_v<T, unsigned long>, unsigned long long, T>>                 \
            Word;                                                                                            \
        if constexpr (requires(Word * word) { ::instruction(word, *word); })                                 \
            return ::instruction##_system((Word *)address, (Word)operand);                                   \
        else {                                                                                               \
            __KP_LOOP(updated)                                                                               \
        }                                                                                                    \
    }
#else
#define __KP_CHANGE(name, updated, instruction, operand)                                                     \
    template <class T, class U> T __kp_##name(T *address, U value) { __KP_LOOP(updated) }
#endif
__KP_CHANGE(exchange, value, atomicExch, value)
__KP_CHANGE(fetch_add, old + value, atomicAdd, value)
__KP_CHANGE(fetch_sub, old - value, atomicAdd, -value)
__KP_CHANGE(fetch_and, old &value, atomicAnd, value)
__KP_CHANGE(fetch_or, old | value, atomicOr, value)
__KP_CHANGE(fetch_xor, old ^ value, atomicXor, value)
__KP_CHANGE(fetch_min, value < old ? value : old, atomicMin, value)
__KP_CHANGE(fetch_max, old < value ? value : old, atomicMax, value)

// The operations of `Self`, which says where the value is.
template <class Self, class T, thread_scope Scope> struct __kp_atomic {
    typedef T value_type;
    typedef typename ::std::conditional<::std::is_pointer<T>::value, ptrdiff_t, T>::type difference_type;
    static constexpr bool is_always_lock_free = true;
    __device__ bool is_lock_free() const { return true; }
    __device__ T *__kp_at() const { return static_cast<const Self *>(this)->__kp_place(); }

#define __KP_ORDER memory_order order = memory_order_seq_cst
#define __KP_FENCED(operation)                                                                               \
    cuda::atomic_thread_fence(order, Scope);                                                                 \
    auto result = operation;                                                                                 \
    cuda::atomic_thread_fence(order, Scope);                                                                 \
    return result;
#define __KP_METHOD(name, Operand)                                                                           \
    __device__ T name(Operand value, __KP_ORDER) const { __KP_FENCED(cuda::__kp_##name(__kp_at(), value)) }
#define __KP_OPERATOR(op, name, Operand)                                                                     \
    __KP_METHOD(name, Operand) __device__ T operator op##=(Operand value) const {                            \
        return name(value) op value;                                                                         \
    }
    __KP_METHOD(exchange, T)
    __KP_METHOD(fetch_min, T)
    __KP_METHOD(fetch_max, T)
    __KP_OPERATOR(+, fetch_add, difference_type)
    __KP_OPERATOR(-, fetch_sub, difference_type)
    __KP_OPERATOR(&, fetch_and, T)
    __KP_OPERATOR(|, fetch_or, T)
    __KP_OPERATOR(^, fetch_xor, T) __device__ T
        load(__KP_ORDER) const {__KP_FENCED(cuda::__kp_load(__kp_at()))} __device__
        void store(T value, __KP_ORDER) const {
        exchange(value, order);
    }
    __device__ bool compare_exchange_strong(T &expected, T value, __KP_ORDER,
                                            memory_order = memory_order_relaxed) const {
        __KP_FENCED(cuda::__kp_compare_exchange(__kp_at(), expected, value))} __device__
        bool compare_exchange_weak(T &expected, T value, __KP_ORDER,
                                   memory_order = memory_order_relaxed) const {
        return compare_exchange_strong(expected, value, order);
    }
    __device__ operator T() const { return load(); }
    __device__ T operator++() const { return *this += 1; }
    __device__ T operator--() const { return *this -= 1; }
    __device__ T operator++(int) const { return fetch_add(1); }
    __device__ T operator--(int) const { return fetch_sub(1); }
    __device__ void wait(T old, __KP_ORDER) const {
        while (load(order) == old) cuda::__kp_yield();
    }
    __device__ void notify_one() const {}
    __device__ void notify_all() const {}
};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic : __kp_atomic<atomic<T, Scope>, T, Scope> {
    alignas(sizeof(T)) T __kp_held;
    atomic() = default;
    atomic(const atomic &) = delete;
    __device__ constexpr atomic(T value) : __kp_held(value) {}
    __device__ T *__kp_place() const { return const_cast<T *>(&__kp_held); }
    __device__ T operator=(T value) { return this->store(value), value; }
};

template <class T, thread_scope Scope = thread_scope_system>
struct atomic_ref : __kp_atomic<atomic_ref<T, Scope>, typename ::std::remove_cv<T>::type, Scope> {
    typedef typename ::std::remove_cv<T>::type value_type;
    static constexpr size_t required_alignment = sizeof(T);
    T *__kp_held;
    __device__ explicit constexpr atomic_ref(T &object) : __kp_held(&object) {}
    __device__ value_type *__kp_place() const { return const_cast<value_type *>(__kp_held); }
    __device__ value_type operator=(value_type value) const { return this->store(value), value; }
};

namespace std {
using cuda::atomic;
using cuda::atomic_ref;
using cuda::atomic_thread_fence;
typedef atomic<bool> atomic_bool;
typedef atomic<int> atomic_int, atomic_int32_t;
typedef atomic<unsigned> atomic_uint, atomic_uint32_t;
typedef atomic<long> atomic_long, atomic_int64_t;
typedef atomic<unsigned long> atomic_ulong, atomic_uint64_t, atomic_size_t;
struct atomic_flag {
    atomic<unsigned> __kp_held;
    __device__ constexpr atomic_flag(bool is_set = false) : __kp_held(is_set) {}
    __device__ bool test(__KP_ORDER) const { return __kp_held.load(order); }
    __device__ bool test_and_set(__KP_ORDER) { return __kp_held.exchange(1, order); }
    __device__ void clear(__KP_ORDER) { __kp_held.store(0, order); }
};
} // namespace std

} // namespace cuda
