// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// half scalars and vectors round after each operation.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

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

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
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

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

template <class Vec, int Width, class Lane> __device__ Vec kp_vload(kp_ulong offset, const Lane *from) {
    Vec v;
    for (int i = 0; i < Width; ++i) ((Lane *)&v)[i] = from[Width * offset + i];
    return v;
}

template <int Width, class Vec, class Lane> __device__ void kp_vstore(Vec v, kp_ulong offset, Lane *to) {
    for (int i = 0; i < Width; ++i) to[Width * offset + i] = ((Lane *)&v)[i];
}

struct __align__(4) kp_half2 { kp_half x, y; };

struct __align__(8) kp_half4 { kp_half x, y, z, w; };

__device__ constexpr kp_half2 kp_xz(kp_half4 a) { return {a.x, a.z}; }
__device__ constexpr kp_half4 kp_wzyx(kp_half4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr short4 operator&(short4 a, short4 b) {
    return {(short)(a.x & b.x), (short)(a.y & b.y), (short)(a.z & b.z), (short)(a.w & b.w)};
}
__device__ inline kp_half2 kp_set_xz(kp_half4 *a, kp_half2 b) {
    a->x.bits = b.x.bits; a->z.bits = b.y.bits; return b;
}
__device__ inline kp_half2 operator*(kp_half2 a, kp_half2 b) {
    return {kp_to_half(a.x * b.x), kp_to_half(a.y * b.y)};
}
__device__ inline kp_half4 kp_convert_half4(float4 a) {
    return {kp_to_half(a.x), kp_to_half(a.y), kp_to_half(a.z), kp_to_half(a.w)};
}
__device__ inline kp_half4 operator+(kp_half4 a, kp_half b) {
    return {kp_to_half(a.x + b), kp_to_half(a.y + b), kp_to_half(a.z + b), kp_to_half(a.w + b)};
}
__device__ inline short4 operator>(kp_half4 a, kp_half4 b) {
    return {(short)(-(a.x > b.x)), (short)(-(a.y > b.y)), (short)(-(a.z > b.z)), (short)(-(a.w > b.w))};
}

__constant__ const kp_half steps[3] = {kp_half{0x2e66}, kp_half{0xc000}, kp_half{0x3555}};

__constant__ const kp_half2 pair = {kp_half{0x3e00}, kp_half{0x34cd}};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    __shared__ volatile kp_half shared[32];
    kp_half *out = (kp_half *)(io + 8 * g);
    kp_half a = kp_to_half(fi[g]);
    kp_half b = kp_to_half(n);
    kp_half4 v = kp_convert_half4(kp_vload<float4, 4>((kp_ulong)g, fi));
    kp_store_volatile<unsigned short>(&shared[threadIdx.x], kp_to_half(a + steps[g % 3]));
    out[0] = kp_load_volatile<unsigned short>(&shared[threadIdx.x]);
    out[1] = kp_to_half(a * b);
    a = kp_to_half(a + kp_to_half(0.37f));
    out[2] = g & 1 ? kp_to_half(-a) : b;
    out[3] = kp_to_half(kp_to_half(fmaxf(a, b)) - kp_to_half(floorf(a)));
    kp_set_xz(&v, kp_xz(v) * pair);
    kp_vstore<4>(v + b, 1ULL, out);
    kp_vstore<4>(kp_as<kp_half4>((v > kp_wzyx(v)) & short4{0x3c00, 0x3c00, 0x3c00, 0x3c00}), 2ULL, out);
    io[8 * g + 6] = (int)kp_to_half(a * kp_to_half(100)) + 1000 * (a < b) + 10000 * sizeof(kp_half);
    fo[g] = a + fi[g];
}

}  // namespace opencl
