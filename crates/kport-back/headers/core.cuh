// The helpers of translated OpenCL. Each paragraph defines one name, and is printed only if the output uses it.
// This file: types, conversions, work-items and memory.

typedef unsigned long long kp_ulong;

#ifdef __CUDACC_RTC__
constexpr float kp_infinity = __builtin_bit_cast(float, 0x7f800000);
#else
constexpr float kp_infinity = __builtin_huge_valf();
#endif

#ifdef __CUDACC_RTC__
constexpr float kp_not_a_number = __builtin_bit_cast(float, 0x7fc00000);
#else
constexpr float kp_not_a_number = __builtin_nanf("");
#endif

// OpenCL's half, without cuda_fp16.h, which NVRTC lacks. It computes in float, and rounds after each operation.
struct kp_half {
    unsigned short bits;
    __device__ operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    __device__ kp_half &operator=(float value) {
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return *this;
    }
};

template <class Num> __device__ kp_half kp_to_half(Num value) {
    kp_half result;
    if constexpr (sizeof(Num) == 8) asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result.bits) : "d"((double)value));
    else result = (float)value;
    return result;
}

// Mode is 0 for the nearest, 1 towards zero, 2 up and 3 down.
template <int Mode, class Num> __device__ kp_half kp_round_to_half(Num value) {
    kp_half result = kp_to_half(value);
    double wanted = value, nearest = (float)result;
    bool up = Mode == 2 || (Mode == 1 && wanted < 0);
    if (Mode != 0 && (up ? nearest < wanted : nearest > wanted)) result.bits += up == (result.bits < 0x8000) ? 1 : -1;
    return result;
}

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

template <class Num> __device__ constexpr Num kp_highest() {
    return (Num)-1 > 0 ? (Num)-1 : (Num)(~0ULL >> (65 - 8 * sizeof(Num)));
}

template <class Num> __device__ constexpr Num kp_lowest() { return (Num)~kp_highest<Num>(); }

template <class To, class From> __device__ To kp_saturate(From x) {
    if constexpr ((From)0.5f != 0) {
        return x != x ? 0 : x <= (From)kp_lowest<To>() ? kp_lowest<To>() : x >= (From)kp_highest<To>() ? kp_highest<To>() : (To)x;
    } else {
        if (x > 0) return (kp_ulong)x > (kp_ulong)kp_highest<To>() ? kp_highest<To>() : (To)x;
        return (long long)x < (long long)kp_lowest<To>() ? kp_lowest<To>() : (To)x;
    }
}

// Given++ cannot copy a volatile struct, so this copies its words.
template <class Word, class Num> __device__ Num kp_load_volatile(const volatile Num *from) {
    Word words[sizeof(Num) / sizeof(Word)];
    for (unsigned i = 0; i < sizeof(Num) / sizeof(Word); ++i) words[i] = ((const volatile Word *)from)[i];
    Num value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class Word, class Num> __device__ Num kp_store_volatile(volatile Num *to, Num value) {
    Word words[sizeof(Num) / sizeof(Word)];
    memcpy(words, &value, sizeof value);
    for (unsigned i = 0; i < sizeof(Num) / sizeof(Word); ++i) ((volatile Word *)to)[i] = words[i];
    return value;
}

__device__ inline kp_ulong kp_get_local_id(unsigned axis) {
    return axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : axis == 2 ? threadIdx.z : 0;
}

__device__ inline kp_ulong kp_get_local_size(unsigned axis) {
    return axis == 0 ? blockDim.x : axis == 1 ? blockDim.y : axis == 2 ? blockDim.z : 1;
}

__device__ inline kp_ulong kp_get_group_id(unsigned axis) {
    return axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : axis == 2 ? blockIdx.z : 0;
}

__device__ inline kp_ulong kp_get_num_groups(unsigned axis) {
    return axis == 0 ? gridDim.x : axis == 1 ? gridDim.y : axis == 2 ? gridDim.z : 1;
}

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

#ifndef KP_OFFSET_Y
#define KP_OFFSET_Y 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_y() { return (kp_ulong)blockIdx.y * blockDim.y + threadIdx.y + KP_OFFSET_Y; }

#ifndef KP_OFFSET_Z
#define KP_OFFSET_Z 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_z() { return (kp_ulong)blockIdx.z * blockDim.z + threadIdx.z + KP_OFFSET_Z; }

__device__ inline kp_ulong kp_get_global_id(unsigned axis) {
    return axis == 0 ? kp_global_x() : axis == 1 ? kp_global_y() : axis == 2 ? kp_global_z() : 0;
}

__device__ inline kp_ulong kp_get_global_offset(unsigned axis) {
    return kp_get_global_id(axis) - kp_get_group_id(axis) * kp_get_local_size(axis) - kp_get_local_id(axis);
}

__device__ inline kp_ulong kp_get_global_size(unsigned axis) { return kp_get_num_groups(axis) * kp_get_local_size(axis); }

__device__ inline kp_ulong kp_get_local_linear_id() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline kp_ulong kp_get_global_linear_id() {
    kp_ulong id = 0;
    for (int axis = 2; axis >= 0; --axis) id = id * kp_get_global_size(axis) + kp_get_global_id(axis) - kp_get_global_offset(axis);
    return id;
}

__device__ inline unsigned kp_group_size() { return blockDim.x * blockDim.y * blockDim.z; }

// Every CUDA launch has three axes, so trailing ones of size 1 do not count, unless -DKP_WORK_DIM says so.
__device__ inline unsigned kp_get_work_dim() {
#ifdef KP_WORK_DIM
    return KP_WORK_DIM;
#else
    return kp_get_global_size(2) > 1 ? 3 : kp_get_global_size(1) > 1 ? 2 : 1;
#endif
}

__device__ inline void kp_mem_fence(unsigned flags) {
    if (flags == 1) __threadfence_block();
    else __threadfence();
}

template <class Vec, int Width, class Lane> __device__ Vec kp_vload(kp_ulong offset, const Lane *from) {
    Vec v;
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = from[Width * offset + i];
    return v;
}

template <int Width, class Vec, class Lane> __device__ void kp_vstore(Vec v, kp_ulong offset, Lane *to) {
    for (int i = 0; i < Width; ++i) to[Width * offset + i] = ((Lane *)&v)[i];
}

template <class Vec, int Width, int Stride> __device__ Vec kp_vload_half(kp_ulong offset, const kp_half *from) {
    Vec v;
    for (int i = 0; i < Width; ++i) ((float *)&v)[i] = from[Stride * offset + i];
    return v;
}

template <class Lane, int Width, int Stride, int Mode, class Vec> __device__ void kp_vstore_half(Vec v, kp_ulong offset, kp_half *to) {
    for (int i = 0; i < Width; ++i) to[Stride * offset + i] = kp_round_to_half<Mode>(((Lane *)&v)[i]);
}

// The group shares the copy, and meets in kp_wait_group_events.
template <class Num> __device__ int kp_async_copy(Num *to, const volatile void *from, kp_ulong count, int event) {
    for (kp_ulong i = kp_get_local_linear_id(); i < count; i += kp_group_size()) to[i] = ((const Num *)from)[i];
    return event;
}

// The stride applies to the side that is in global memory.
template <class Num> __device__ int kp_async_strided_copy(Num *to, const volatile void *from, kp_ulong count, kp_ulong stride, int event) {
    bool gathers = __isShared(to);
    for (kp_ulong i = kp_get_local_linear_id(); i < count; i += kp_group_size())
        to[gathers ? i : i * stride] = ((const Num *)from)[gathers ? i * stride : i];
    return event;
}

__device__ inline void kp_wait_group_events(int, const volatile void *) { __syncthreads(); }

__device__ inline void kp_prefetch(const volatile void *, kp_ulong) {}

template <class Num> __device__ Num *kp_to_global(Num *pointer) { return __isGlobal((const void *)pointer) ? pointer : nullptr; }

template <class Num> __device__ Num *kp_to_local(Num *pointer) { return __isShared((const void *)pointer) ? pointer : nullptr; }

template <class Num> __device__ Num *kp_to_private(Num *pointer) { return __isLocal((const void *)pointer) ? pointer : nullptr; }

template <class Num> __device__ Num kp_atomic_load(Num *object) { return *(volatile Num *)object; }

template <class Num> __device__ void kp_atomic_store(Num *object, Num value) { *(volatile Num *)object = value; }

template <class Bits, class Num> __device__ bool kp_compare_exchange(Num *object, Num *expected, Num desired) {
    Bits wanted = kp_as<Bits>(*expected), found = atomicCAS((Bits *)object, wanted, kp_as<Bits>(desired));
    if (found != wanted) *expected = kp_as<Num>(found);
    return found == wanted;
}

// CUDA's atomics are relaxed. A fence on each side gives the stronger orders.
template <class Num> __device__ Num kp_then_fence(Num result) {
    __threadfence();
    return result;
}
