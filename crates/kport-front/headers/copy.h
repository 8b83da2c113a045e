#pragma once
// One thread's share of a copy that `threads` make together, in words where the types' alignment allows.

template <class T, class U>
__device__ void __kp_copy_share(T *to, const U *from, size_t bytes, size_t rank, size_t threads) {
    size_t done = 0;
    if constexpr (requires { requires alignof(T) >= 4 && alignof(U) >= 4; }) {
        typedef std::conditional_t<std::is_arithmetic_v<T>, T, char> Word;
        for (size_t i = rank; i < bytes / sizeof(Word); i += threads)
            ((Word *)to)[i] = ((const Word *)from)[i];
        done = bytes - bytes % sizeof(Word);
    }
    for (size_t i = done + rank; i < bytes; i += threads) ((char *)to)[i] = ((const char *)from)[i];
}
