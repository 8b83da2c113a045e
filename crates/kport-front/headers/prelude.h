// What every CUDA file can use without an include.
//
// These headers are CUDA C++ with three additions:
//   __opencl("text")     the OpenCL spelling of a function or a type; $0, $1... are the arguments
//   __role(name)         what the passes must know about a declaration: its `Intrinsic`
//   if (__kport_has_ptx) a branch for the targets that take inline PTX
// Only what a kernel uses is printed, with the prefix kp_.

// Defined so that `#ifndef __device__` does not define them away.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __forceinline__ __forceinline__
#define __align__ __align__
#define __launch_bounds__ __launch_bounds__
#define __builtin_align__ __align__
#define __extension__
#define __PRETTY_FUNCTION__ __func__
#define __builtin_expect(value, expected) (value)
#define __builtin_assume(condition) ((void)0)
#define __builtin_assume_aligned(pointer, ...) ((void *)(pointer))
#define __builtin_unreachable() ((void)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
#define __typeof__(...) ::std::remove_reference_t<decltype(__VA_ARGS__)>
#define __typeof(...) __typeof__(__VA_ARGS__)
#define typeof(...) __typeof__(__VA_ARGS__)
#define __device_builtin__
#define NULL 0

#define __KP_STD(name) namespace std { using ::name; }
#define __KP_TYPEDEF(type, name) typedef type name; __KP_STD(name)
__KP_TYPEDEF(signed char, int8_t)
__KP_TYPEDEF(unsigned char, uint8_t)
__KP_TYPEDEF(short, int16_t)
__KP_TYPEDEF(unsigned short, uint16_t)
__KP_TYPEDEF(int, int32_t)
__KP_TYPEDEF(unsigned, uint32_t)
__KP_TYPEDEF(long, int64_t)
__KP_TYPEDEF(unsigned long, uint64_t)
__KP_TYPEDEF(long, intptr_t)
__KP_TYPEDEF(unsigned long, uintptr_t)
__KP_TYPEDEF(long, ptrdiff_t)
__KP_TYPEDEF(unsigned long, size_t)
__KP_TYPEDEF(decltype(nullptr), nullptr_t)
__KP_TYPEDEF(long, intmax_t)
__KP_TYPEDEF(unsigned long, uintmax_t)
__KP_TYPEDEF(long, int_fast32_t)
__KP_TYPEDEF(unsigned long, uint_fast32_t)
__KP_TYPEDEF(long, int_fast64_t)
__KP_TYPEDEF(unsigned long, uint_fast64_t)
__KP_TYPEDEF(signed char, int_fast8_t)
__KP_TYPEDEF(unsigned char, uint_fast8_t)
__KP_TYPEDEF(long, int_fast16_t)
__KP_TYPEDEF(unsigned long, uint_fast16_t)
#define __KP_LEAST(bits) __KP_TYPEDEF(int##bits##_t, int_least##bits##_t) __KP_TYPEDEF(uint##bits##_t, uint_least##bits##_t)
__KP_LEAST(8) __KP_LEAST(16) __KP_LEAST(32) __KP_LEAST(64)
typedef long ssize_t;
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, u_int16_t;
typedef unsigned int u_int, u_int32_t;
typedef unsigned long u_long, u_int64_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
namespace cuda { namespace std { using namespace ::std; } }

#include <kport/limits.h>
#include <kport/vector.h>

__role(thread_index) __opencl("(uint)get_local_id($0)") unsigned __kp_thread_index(int);
__role(block_index) __opencl("(uint)get_group_id($0)") unsigned __kp_block_index(int);
__role(block_size) __opencl("(uint)get_local_size($0)") unsigned __kp_block_size(int);
__role(grid_size) __opencl("(uint)get_num_groups($0)") unsigned __kp_grid_size(int);
__role(thread_vector) const uint3 threadIdx((__kp_thread_index(0)), __kp_thread_index(1), __kp_thread_index(2));
__role(thread_vector) const uint3 blockIdx((__kp_block_index(0)), __kp_block_index(1), __kp_block_index(2));
__role(thread_vector) const dim3 blockDim((__kp_block_size(0)), __kp_block_size(1), __kp_block_size(2));
__role(thread_vector) const dim3 gridDim((__kp_grid_size(0)), __kp_grid_size(1), __kp_grid_size(2));
constexpr int warpSize = 32;

// CUDA's barrier orders global memory too.
__role(barrier) __opencl("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)") void __syncthreads();
__role(effect) __opencl("mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)") void __threadfence_block();

// NVIDIA's mem_fence reaches the block alone.
__device__ void __threadfence() {
    if (__kport_has_ptx) asm volatile("membar.gl;" ::: "memory");
    else __threadfence_block();
}

__device__ void __threadfence_system() {
    if (__kport_has_ptx) asm volatile("membar.sys;" ::: "memory");
    else __threadfence_block();
}

#ifndef __KP_PROGRAM
__role(printf) __opencl("printf") int printf(const char *, ...);
__KP_STD(printf)

// OpenCL cannot stop a kernel, so elsewhere a trap only reports itself.
__device__ void __trap() {
    if (__kport_has_ptx) asm volatile("trap;");
    else printf("kport: a thread called __trap()\n");
}
#endif

__device__ void __nanosleep(unsigned) {}

__role(copy) __device__ void *memcpy(void *to, const void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

__device__ void *memset(void *to, int value, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) ((char *)to)[i] = (char)value;
    return to;
}
__KP_STD(memcpy)
__KP_STD(memset)
#define __builtin_memcpy memcpy
#define __builtin_memset memset
template <class T> __device__ constexpr T *__builtin_addressof(T &object) {
    if constexpr (requires { object.operator&(); }) return (T *)&(const volatile char &)object;
    else return &object;
}
#define __builtin_bit_cast(T, ...) ::std::bit_cast<T>(__VA_ARGS__)
#define __builtin_trap __trap
#define __is_same(...) ::std::is_same_v<__VA_ARGS__>
#define __is_enum __kport_is_enum
#define __is_class __kport_is_class
#define __is_union __kport_is_union
#define __is_empty __kport_is_empty
#define __is_base_of __kport_is_base_of
#define __is_trivially_copyable __kport_is_trivially_copyable

// Cache hints have no OpenCL equivalent. Those that bypass a cache must at least reach memory.
#define __KP_LOAD(name) template <class T> __device__ T name(const T *p) { return *p; }
#define __KP_STORE(name) template <class T, class U> __device__ void name(T *p, U value) { *p = value; }
__KP_LOAD(__ldg) __KP_LOAD(__ldca) __KP_LOAD(__ldcs) __KP_LOAD(__ldlu)
__KP_STORE(__stwb) __KP_STORE(__stcg) __KP_STORE(__stcs) __KP_STORE(__stwt)
template <class T> __device__ T __ldcg(const T *p) { return *(const volatile T *)p; }
template <class T> __device__ T __ldcv(const T *p) { return *(const volatile T *)p; }

struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaExtent { size_t width, height, depth; };

#include <assert.h>
#include <kport/math.h>
#include <kport/intrinsics.h>
#include <kport/simd.h>
#include <kport/special_functions.h>
#include <kport/atomic.h>
#include <kport/warp.h>
#include <kport/texture.h>
// nvcc's own headers bring these in.
#include <type_traits>

#include <kport/ptx.h>
