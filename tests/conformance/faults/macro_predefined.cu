// flags: -O2 -Xcompiler -fopenmp,-DVIA_HOST=3,-mavx2 -DA=1,B=2
// Predefined macros, and those of system headers, are the same for host and device code.
#include <cstdio>
#include <cstdint>
#include <climits>
#include <cstdlib>
#include <cfloat>
#include <cmath>
#include <cuda.h>
__host__ __device__ unsigned long long survey() {
    unsigned long long seen = 0;
#if defined(__GNUC__)
    seen |= 1ull << 0;
#endif
#if __GNUC__ >= 9
    seen |= 1ull << 1;
#endif
#if defined(__linux__)
    seen |= 1ull << 2;
#endif
#if defined(__unix__)
    seen |= 1ull << 3;
#endif
#if defined(__x86_64__)
    seen |= 1ull << 4;
#endif
#if defined(__LP64__)
    seen |= 1ull << 5;
#endif
#if defined(_OPENMP)
    seen |= 1ull << 6;
#endif
#if defined(__AVX2__)
    seen |= 1ull << 7;
#endif
#if defined(__SSE2__)
    seen |= 1ull << 8;
#endif
#if defined(__OPTIMIZE__)
    seen |= 1ull << 9;
#endif
#if VIA_HOST == 3
    seen |= 1ull << 10;
#endif
#if B == 2
    seen |= 1ull << 11;
#endif
#if defined(__NVCC__)
    seen |= 1ull << 12;
#endif
#if __CUDACC_VER_MAJOR__ >= 11
    seen |= 1ull << 13;
#endif
#if CUDART_VERSION >= 11000
    seen |= 1ull << 14;
#endif
#if CUDA_VERSION >= 11000
    seen |= 1ull << 15;
#endif
#if __cplusplus == 201703L
    seen |= 1ull << 16;
#endif
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    seen |= 1ull << 17;
#endif
#if __WORDSIZE == 64
    seen |= 1ull << 18;
#endif
#if UINTPTR_MAX > 0xffffffffu
    seen |= 1ull << 19;
#endif
#if ULONG_MAX > 0xffffffffu
    seen |= 1ull << 20;
#endif
#if SIZE_MAX > 0xffffffffu
    seen |= 1ull << 21;
#endif
#if RAND_MAX > 32767
    seen |= 1ull << 22;
#endif
#if __SIZEOF_POINTER__ == 8
    seen |= 1ull << 23;
#endif
#if defined(__SIZEOF_INT128__)
    seen |= 1ull << 24;
#endif
#if defined(__GLIBC__)
    seen |= 1ull << 25;
#endif
#if defined(_GNU_SOURCE)
    seen |= 1ull << 26;
#endif
#if defined(M_PI)
    seen |= 1ull << 27;
#endif
#if defined(M_PIf)
    seen |= 1ull << 28;
#endif
#if FLT_EVAL_METHOD == 0
    seen |= 1ull << 29;
#endif
#if DBL_MANT_DIG == 53
    seen |= 1ull << 30;
#endif
#if CHAR_MIN < 0
    seen |= 1ull << 31;
#endif
#if defined(__cpp_if_constexpr)
    seen |= 1ull << 32;
#endif
#if defined(__cpp_lib_void_t)
    seen |= 1ull << 33;
#endif
#if defined(__GLIBCXX__)
    seen |= 1ull << 34;
#endif
#if BYTE_ORDER == BIG_ENDIAN
    seen |= 1ull << 35;
#endif
#if defined(LITTLE_ENDIAN)
    seen |= 1ull << 36;
#endif
#if PATH_MAX > 255
    seen |= 1ull << 37;
#endif
#if BUFSIZ > 255
    seen |= 1ull << 38;
#endif
#if defined(__CUDA_ARCH_LIST__)
    seen |= 1ull << 39;
#endif
#if defined(__CUDA_RUNTIME_H__)
    seen |= 1ull << 40;
#endif
#if defined(__VECTOR_TYPES_H__)
    seen |= 1ull << 41;
#endif
#if defined(__DRIVER_TYPES_H__)
    seen |= 1ull << 42;
#endif
#if defined(_STDINT_H)
    seen |= 1ull << 43;
#endif
#if defined(__clang__)
    seen |= 1ull << 44;
#endif
#if defined(INT64_C)
    seen |= 1ull << 45;
#endif
#if defined(EXIT_FAILURE)
    seen |= 1ull << 46;
#endif
#if defined(__has_builtin)
    seen |= 1ull << 47;
#endif
#if defined(_POSIX_C_SOURCE)
    seen |= 1ull << 48;
#endif
#if defined(cudaStreamNonBlocking)
    seen |= 1ull << 49;
#endif
    return seen;
}
const char *tests[] = {
    "defined(__GNUC__)",
    "__GNUC__ >= 9",
    "defined(__linux__)",
    "defined(__unix__)",
    "defined(__x86_64__)",
    "defined(__LP64__)",
    "defined(_OPENMP)",
    "defined(__AVX2__)",
    "defined(__SSE2__)",
    "defined(__OPTIMIZE__)",
    "VIA_HOST == 3",
    "B == 2",
    "defined(__NVCC__)",
    "__CUDACC_VER_MAJOR__ >= 11",
    "CUDART_VERSION >= 11000",
    "CUDA_VERSION >= 11000",
    "__cplusplus == 201703L",
    "__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__",
    "__WORDSIZE == 64",
    "UINTPTR_MAX > 0xffffffffu",
    "ULONG_MAX > 0xffffffffu",
    "SIZE_MAX > 0xffffffffu",
    "RAND_MAX > 32767",
    "__SIZEOF_POINTER__ == 8",
    "defined(__SIZEOF_INT128__)",
    "defined(__GLIBC__)",
    "defined(_GNU_SOURCE)",
    "defined(M_PI)",
    "defined(M_PIf)",
    "FLT_EVAL_METHOD == 0",
    "DBL_MANT_DIG == 53",
    "CHAR_MIN < 0",
    "defined(__cpp_if_constexpr)",
    "defined(__cpp_lib_void_t)",
    "defined(__GLIBCXX__)",
    "BYTE_ORDER == BIG_ENDIAN",
    "defined(LITTLE_ENDIAN)",
    "PATH_MAX > 255",
    "BUFSIZ > 255",
    "defined(__CUDA_ARCH_LIST__)",
    "defined(__CUDA_RUNTIME_H__)",
    "defined(__VECTOR_TYPES_H__)",
    "defined(__DRIVER_TYPES_H__)",
    "defined(_STDINT_H)",
    "defined(__clang__)",
    "defined(INT64_C)",
    "defined(EXIT_FAILURE)",
    "defined(__has_builtin)",
    "defined(_POSIX_C_SOURCE)",
    "defined(cudaStreamNonBlocking)",
};
__global__ void look(unsigned long long *out) { *out = survey(); }
int main() {
    unsigned long long *out, device;
    cudaMalloc(&out, 8);
    look<<<1, 1>>>(out);
    cudaMemcpy(&device, out, 8, cudaMemcpyDeviceToHost);
    int differ = 0;
    for (unsigned i = 0; i < sizeof tests / sizeof *tests; ++i)
        if ((device ^ survey()) >> i & 1) ++differ, printf("%s: device %d\n", tests[i], int(device >> i & 1));
    printf("%d differ\n", differ);
}
