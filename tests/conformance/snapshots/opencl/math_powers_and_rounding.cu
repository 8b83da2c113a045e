// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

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

template <class Num> __device__ Num kp_acospi(Num x) { return acos(x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_atan2pi(Num y, Num x) { return atan2(y, x) / (Num)3.141592653589793; }

template <class Num> __device__ Num kp_maxmag(Num x, Num y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

template <class Num> __device__ Num kp_minmag(Num x, Num y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

template <class Num> __device__ Num kp_powr(Num x, Num y) {
    bool undefined = !(x >= 0) || y != y || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? (Num)kp_not_a_number : pow(fabs(x), y);
}

// The sign is set apart because a large n is not exact as a float.
template <class Num> __device__ Num kp_pown(Num x, int n) {
    if (n == 2) return x * x;
    Num magnitude = n > -(1 << 24) && n < 1 << 24 ? pow(fabs(x), (Num)n) : (Num)pow(fabs((double)x), (double)n);
    return n & 1 ? copysign(magnitude, x) : magnitude;
}

// One Newton step repairs the rounding of 1 / n.
template <class Num> __device__ Num kp_rootn(Num x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return (Num)kp_not_a_number;
    double magnitude = fabs((double)x), root = pow(magnitude, 1.0 / n);
    if constexpr (sizeof(Num) == 8) {
        double ratio = magnitude / pow(root, (double)n);
        if (ratio > 0.5 && ratio < 2) root += root * (ratio - 1) / n;
    }
    return (Num)(n & 1 ? copysign(root, (double)x) : root);
}

template <class Num> __device__ int kp_ilogb(Num x) { return x != x ? 2147483647 : ilogb(x); }

__device__ constexpr float2 kp_xy(float4 a) { return {a.x, a.y}; }
__device__ constexpr float2 kp_zw(float4 a) { return {a.z, a.w}; }
__device__ constexpr float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int2 operator%(int2 a, int b) { return {a.x % b, a.y % b}; }
__device__ constexpr int4 operator*(int4 a, int b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ inline float2 kp_ldexp(float2 a, int b) { return {ldexpf(a.x, b), ldexpf(a.y, b)}; }
__device__ inline float2 kp_pown(float2 a, int2 b) {
    return {kp_pown<float>(a.x, b.x), kp_pown<float>(a.y, b.y)};
}
__device__ inline float4 kp_convert_float4(int4 a) {
    return {(float)a.x, (float)a.y, (float)a.z, (float)a.w};
}
__device__ inline float4 kp_rint(float4 a) { return {rintf(a.x), rintf(a.y), rintf(a.z), rintf(a.w)}; }
__device__ inline float4 kp_round(float4 a) { return {roundf(a.x), roundf(a.y), roundf(a.z), roundf(a.w)}; }
__device__ inline int4 kp_convert_int4(float4 a) { return {(int)a.x, (int)a.y, (int)a.z, (int)a.w}; }
__device__ inline int4 kp_ilogb(float4 a) {
    return {kp_ilogb<float>(a.x), kp_ilogb<float>(a.y), kp_ilogb<float>(a.z), kp_ilogb<float>(a.w)};
}

// pown, rootn, powr, mad, the pi-scaled functions and the rounding family.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float4 v = kp_vload<float4, 4>((kp_ulong)g, fi);
    int2 n = kp_vload<int2, 2>((kp_ulong)g, ii) % 5;
    float *out = fo + 16 * g;
    kp_vstore<2>(kp_pown(kp_xy(v), n), 0ULL, out);
    out[2] = kp_rootn<float>(v.x, 3);
    out[3] = kp_rootn<float>(fabsf(v.y), -4);
    out[4] = kp_powr<float>(fabsf(v.z), v.w);
    out[5] = fmaf(v.x, v.y, v.z);
    out[6] = sinpif(v.x) + 2 * cospif(v.y);
    out[7] = kp_atan2pi<float>(v.x, v.y) + kp_acospi<float>(v.z / 4);
    kp_vstore<2>(kp_ldexp(kp_zw(v), n.x), 4ULL, out);
    out[10] = kp_maxmag<float>(v.x, v.y) + 8 * kp_minmag<float>(v.z, v.w);
    out[11] = fmodf(v.x, v.y) + fdimf(v.z, v.w);
    out[12] = exp10f(v.x);
    out[13] = rsqrtf(fabsf(v.y));
    float4 halves = kp_convert_float4(kp_vload<int4, 4>((kp_ulong)g, ii)) * 0.5f;
    kp_vstore<4>(kp_convert_int4(kp_round(halves)), (kp_ulong)(2 * g), io);
    kp_vstore<4>(kp_convert_int4(kp_rint(halves)) * 16 + kp_ilogb(v), (kp_ulong)(2 * g + 1), io);
}

}  // namespace opencl
