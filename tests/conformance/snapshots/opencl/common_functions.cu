// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

template <class To, class From> __device__ To kp_as(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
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

template <class Num> __device__ Num kp_degrees(Num x) { return x * (Num)57.29577951308232; }

template <class Num> __device__ Num kp_radians(Num x) { return x * (Num)0.017453292519943295; }

template <class Num> __device__ Num kp_sign(Num x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }

template <class Num> __device__ Num kp_step(Num edge, Num x) { return x < edge ? 0 : 1; }

template <class Num> __device__ Num kp_mix(Num x, Num y, Num share) { return x + (y - x) * share; }

template <class Num> __device__ Num kp_smoothstep(Num low, Num high, Num x) {
    Num t = fmin(fmax((x - low) / (high - low), (Num)0), (Num)1);
    return t * t * (3 - 2 * t);
}

__device__ constexpr float2 kp_xy(float4 a) { return {a.x, a.y}; }
__device__ constexpr float2 kp_zw(float4 a) { return {a.z, a.w}; }
__device__ constexpr float2 operator*(float a, float2 b) { return {a * b.x, a * b.y}; }
__device__ constexpr float2 operator+(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ inline float2 kp_clamp(float2 a, float b, float c) {
    return {fminf(fmaxf(a.x, b), c), fminf(fmaxf(a.y, b), c)};
}
__device__ inline float2 kp_max(float2 a, float b) { return {fmaxf(a.x, b), fmaxf(a.y, b)}; }
__device__ inline float2 kp_min(float2 a, float2 b) { return {fminf(a.x, b.x), fminf(a.y, b.y)}; }
__device__ inline float2 kp_mix(float2 a, float2 b, float c) {
    return {kp_mix<float>(a.x, b.x, c), kp_mix<float>(a.y, b.y, c)};
}
__device__ inline float2 kp_sign(float2 a) { return {kp_sign<float>(a.x), kp_sign<float>(a.y)}; }
__device__ inline float2 kp_smoothstep(float a, float b, float2 c) {
    return {kp_smoothstep<float>(a, b, c.x), kp_smoothstep<float>(a, b, c.y)};
}
__device__ inline float2 kp_step(float a, float2 b) {
    return {kp_step<float>(a, b.x), kp_step<float>(a, b.y)};
}
__device__ inline float2 kp_step(float2 a, float2 b) {
    return {kp_step<float>(a.x, b.x), kp_step<float>(a.y, b.y)};
}
__device__ inline float2 kp_trunc(float2 a) { return {truncf(a.x), truncf(a.y)}; }
__device__ inline int4 kp_clamp(int4 a, int b, int c) {
    return {min(max(a.x, b), c), min(max(a.y, b), c), min(max(a.z, b), c), min(max(a.w, b), c)};
}
__device__ inline int4 kp_max(int4 a, int b) { return {max(a.x, b), max(a.y, b), max(a.z, b), max(a.w, b)}; }
__device__ inline uint4 kp_min(uint4 a, unsigned b) {
    return {min(a.x, b), min(a.y, b), min(a.z, b), min(a.w, b)};
}

// Common functions, min, max and clamp, with scalar arguments widened to vectors.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float4 v = kp_vload<float4, 4>((kp_ulong)g, fi);
    float2 w = kp_vload<float2, 2>((kp_ulong)(g + 128), fi);
    float *out = fo + 16 * g;
    kp_vstore<2>(kp_clamp(kp_xy(v), -1.0f, 2.0f), 0ULL, out);
    kp_vstore<2>(kp_mix(kp_xy(v), kp_zw(v), 0.25f), 1ULL, out);
    kp_vstore<2>(kp_step(0.5f, kp_zw(v)) + 2 * kp_step(w, kp_xy(v)), 2ULL, out);
    kp_vstore<2>(kp_smoothstep(-2.0f, 3.0f, w), 3ULL, out);
    kp_vstore<2>(kp_sign(kp_trunc(w)), 4ULL, out);
    kp_vstore<2>(kp_max(kp_xy(v), 0.5f) + kp_min(kp_zw(v), w), 5ULL, out);
    out[12] = kp_degrees<float>(v.x);
    out[13] = kp_radians<float>(v.y * 50);
    out[14] = kp_mix<float>(v.x, v.y, fabsf(v.z) / 4);
    int4 n = kp_vload<int4, 4>((kp_ulong)g, ii);
    kp_vstore<4>(kp_clamp(n, -300, 450) + kp_max(kp_wzyx(n), 7), (kp_ulong)(2 * g), io);
    kp_vstore<4>(kp_as<int4>(kp_min(kp_as<uint4>(n), 600u)), (kp_ulong)(2 * g + 1), io);
}

}  // namespace opencl
