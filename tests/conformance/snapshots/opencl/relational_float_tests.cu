// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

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

template <class Num> __device__ bool kp_islessgreater(Num x, Num y) { return x < y || x > y; }

template <class Num> __device__ bool kp_isordered(Num x, Num y) { return x == x && y == y; }

template <class Num> __device__ bool kp_isunordered(Num x, Num y) { return x != x || y != y; }

template <class Num> __device__ bool kp_isnormal(Num x, Num smallest) { return fabs(x) >= smallest && !isinf(x); }

__device__ constexpr int4 operator*(int a, int4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ inline int4 kp_isequal(float4 a, float4 b) {
    return {-(a.x == b.x), -(a.y == b.y), -(a.z == b.z), -(a.w == b.w)};
}
__device__ inline int4 kp_isfinite(float4 a) {
    return {-(isfinite((float)a.x) != 0), -(isfinite((float)a.y) != 0), -(isfinite((float)a.z) != 0),
        -(isfinite((float)a.w) != 0)};
}
__device__ inline int4 kp_isgreaterequal(float4 a, float4 b) {
    return {-(a.x >= b.x), -(a.y >= b.y), -(a.z >= b.z), -(a.w >= b.w)};
}
__device__ inline int4 kp_isinf(float4 a) {
    return {-(isinf((float)a.x) != 0), -(isinf((float)a.y) != 0), -(isinf((float)a.z) != 0),
        -(isinf((float)a.w) != 0)};
}
__device__ inline int4 kp_isless(float4 a, float4 b) {
    return {-(a.x < b.x), -(a.y < b.y), -(a.z < b.z), -(a.w < b.w)};
}
__device__ inline int4 kp_islessgreater(float4 a, float4 b) {
    return {-(kp_islessgreater<float>(a.x, b.x)), -(kp_islessgreater<float>(a.y, b.y)),
        -(kp_islessgreater<float>(a.z, b.z)), -(kp_islessgreater<float>(a.w, b.w))};
}
__device__ inline int4 kp_isnan(float4 a) {
    return {-(isnan((float)a.x) != 0), -(isnan((float)a.y) != 0), -(isnan((float)a.z) != 0),
        -(isnan((float)a.w) != 0)};
}
__device__ inline int4 kp_isnormal(float4 a) {
    return {-(kp_isnormal<float>(a.x, 0x1p-126f)), -(kp_isnormal<float>(a.y, 0x1p-126f)),
        -(kp_isnormal<float>(a.z, 0x1p-126f)), -(kp_isnormal<float>(a.w, 0x1p-126f))};
}
__device__ inline int4 kp_isnotequal(float4 a, float4 b) {
    return {-(a.x != b.x), -(a.y != b.y), -(a.z != b.z), -(a.w != b.w)};
}
__device__ inline int4 kp_isordered(float4 a, float4 b) {
    return {-(kp_isordered<float>(a.x, b.x)), -(kp_isordered<float>(a.y, b.y)), -(kp_isordered<float>(a.z,
        b.z)), -(kp_isordered<float>(a.w, b.w))};
}
__device__ inline int4 kp_isunordered(float4 a, float4 b) {
    return {-(kp_isunordered<float>(a.x, b.x)), -(kp_isunordered<float>(a.y, b.y)),
        -(kp_isunordered<float>(a.z, b.z)), -(kp_isunordered<float>(a.w, b.w))};
}
__device__ inline int4 kp_signbit(float4 a) {
    return {-(signbit((float)a.x) != 0), -(signbit((float)a.y) != 0), -(signbit((float)a.z) != 0),
        -(signbit((float)a.w) != 0)};
}

constexpr float kp_INFINITY = kp_infinity;

// Float classification and comparison built-ins give 1 for scalars and -1 for vectors.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float x = fi[g];
    float4 v = {x, x > 0 ? kp_not_a_number : 1.0f, x * kp_INFINITY, copysignf(0.0f, x)};
    float4 w = kp_vload<float4, 4>((kp_ulong)g, fi);
    int *out = io + 16 * g;
    kp_vstore<4>(kp_isnan(v) + 2 * kp_isinf(v) + 4 * kp_isfinite(v) + 8 * kp_isnormal(v), 0ULL, out);
    kp_vstore<4>(kp_isequal(v, v) + 2 * kp_isnotequal(v, w) + 4 * kp_isless(v, w) + 8 * kp_isgreaterequal(v, w), 1ULL, out);
    kp_vstore<4>(kp_isordered(v, w) + 2 * kp_isunordered(w, v) + 4 * kp_islessgreater(v, w) + 8 * kp_signbit(w), 2ULL, out);
    out[12] = (int)(isnan((float)v.y) != 0) + 2 * (int)(isinf((float)v.z) != 0) + 4 * (int)(kp_isnormal<float>(x, 0x1p-126f));
    out[13] = (int)(signbit((float)v.w) != 0) + 2 * (int)(x > w.y) + 4 * (int)(x <= w.z);
}

}  // namespace opencl
