// What a whole program's kernels call beyond CUDA's own functions.

typedef unsigned long long kp_ulong;

constexpr float kp_infinity = __builtin_bit_cast(float, 0x7f800000);
constexpr float kp_not_a_number = __builtin_bit_cast(float, 0x7fc00000);

// C++ does not copy a volatile struct.
template <class T> __device__ T kp_load_volatile(const volatile T &from) {
    T copy;
    if constexpr (alignof(T) >= 4) {
        for (unsigned i = 0; i < sizeof(T) / 4; ++i)
            ((unsigned *)&copy)[i] = ((const volatile unsigned *)&from)[i];
    } else {
        for (unsigned i = 0; i < sizeof(T); ++i) ((char *)&copy)[i] = ((const volatile char *)&from)[i];
    }
    return copy;
}

template <class T> __device__ T kp_store_volatile(volatile T &to, T value) {
    for (unsigned i = 0; i < sizeof(T); ++i) ((volatile char *)&to)[i] = ((const char *)&value)[i];
    return value;
}

__device__ inline float kp_widen_half(unsigned short bits) {
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
    return wide;
}

__device__ inline unsigned short kp_narrow_half(float wide) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(wide));
    return bits;
}

__device__ inline unsigned short kp_narrow_half(double wide) {
    unsigned short bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(wide));
    return bits;
}

template <int Axis> __device__ unsigned kp_along(uint3 size) {
    return Axis == 0 ? size.x : Axis == 1 ? size.y : size.z;
}

// The macros of derived variants are written with these.
#define get_local_id(axis) kp_along<axis>(threadIdx)
#define get_group_id(axis) kp_along<axis>(blockIdx)
#define get_global_id(axis) (get_group_id(axis) * kp_along<axis>(blockDim) + get_local_id(axis))
