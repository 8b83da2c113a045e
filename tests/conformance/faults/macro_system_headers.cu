// Macros of included system headers decide #if the same way on both sides.
#include <cstdio>
#include <endian.h>
#include <sys/param.h>
#include <sys/types.h>
#include <unistd.h>
#include <cinttypes>
#include <cerrno>
#include <cfenv>
#include <ctime>
#include <cstdlib>
#include <cassert>
#include <cstdarg>
#include <cmath>
#include <cfloat>
#include <pthread.h>
#include <cstddef>
#include <climits>
__host__ __device__ unsigned long long survey() {
    unsigned long long seen = 0;
#if BYTE_ORDER == BIG_ENDIAN
    seen |= 1ull << 0;
#endif
#if BYTE_ORDER == LITTLE_ENDIAN
    seen |= 1ull << 1;
#endif
#if __FLOAT_WORD_ORDER == __BIG_ENDIAN
    seen |= 1ull << 2;
#endif
#if defined(MIN)
    seen |= 1ull << 3;
#endif
#if defined(PRIu64)
    seen |= 1ull << 4;
#endif
#if defined(_POSIX_VERSION)
    seen |= 1ull << 5;
#endif
#if defined(EDOM)
    seen |= 1ull << 6;
#endif
#if defined(FE_UPWARD)
    seen |= 1ull << 7;
#endif
#if defined(assert)
    seen |= 1ull << 8;
#endif
#if defined(va_arg)
    seen |= 1ull << 9;
#endif
#if defined(NAN)
    seen |= 1ull << 10;
#endif
#if defined(FP_NAN)
    seen |= 1ull << 11;
#endif
#if defined(HUGE_VALF)
    seen |= 1ull << 12;
#endif
#if defined(M_SQRT2)
    seen |= 1ull << 13;
#endif
#if FLT_RADIX == 2
    seen |= 1ull << 14;
#endif
#if defined(FLT_TRUE_MIN)
    seen |= 1ull << 15;
#endif
#if defined(offsetof)
    seen |= 1ull << 16;
#endif
#if LONG_BIT == 64
    seen |= 1ull << 17;
#endif
#if defined(SSIZE_MAX)
    seen |= 1ull << 18;
#endif
#if defined(INT_FAST16_MAX)
    seen |= 1ull << 19;
#endif
#if defined(LLONG_MAX)
    seen |= 1ull << 20;
#endif
#if defined(ULONG_LONG_MAX)
    seen |= 1ull << 21;
#endif
#if defined(NULL)
    seen |= 1ull << 22;
#endif
#if defined(EOF)
    seen |= 1ull << 23;
#endif
#if defined(MAXFLOAT)
    seen |= 1ull << 24;
#endif
#if defined(LDBL_MAX)
    seen |= 1ull << 25;
#endif
#if defined(WORD_BIT)
    seen |= 1ull << 26;
#endif
    return seen;
}
const char *tests[] = {
    "BYTE_ORDER == BIG_ENDIAN",
    "BYTE_ORDER == LITTLE_ENDIAN",
    "__FLOAT_WORD_ORDER == __BIG_ENDIAN",
    "defined(MIN)",
    "defined(PRIu64)",
    "defined(_POSIX_VERSION)",
    "defined(EDOM)",
    "defined(FE_UPWARD)",
    "defined(assert)",
    "defined(va_arg)",
    "defined(NAN)",
    "defined(FP_NAN)",
    "defined(HUGE_VALF)",
    "defined(M_SQRT2)",
    "FLT_RADIX == 2",
    "defined(FLT_TRUE_MIN)",
    "defined(offsetof)",
    "LONG_BIT == 64",
    "defined(SSIZE_MAX)",
    "defined(INT_FAST16_MAX)",
    "defined(LLONG_MAX)",
    "defined(ULONG_LONG_MAX)",
    "defined(NULL)",
    "defined(EOF)",
    "defined(MAXFLOAT)",
    "defined(LDBL_MAX)",
    "defined(WORD_BIT)",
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
