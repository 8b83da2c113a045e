// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// Saturating conversions at the edges of each type, and saturating arithmetic.

// launch: grid=2,1,1 block=32,1,1 shared=0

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

template <class Unsigned, class Num> __device__ Unsigned kp_abs_diff(Num x, Num y) { return x > y ? (Unsigned)((Unsigned)x - (Unsigned)y) : (Unsigned)((Unsigned)y - (Unsigned)x); }

template <class Num> __device__ Num kp_add_sat(Num x, Num y) {
    if (y > 0) return x > kp_highest<Num>() - y ? kp_highest<Num>() : (Num)(x + y);
    return x < kp_lowest<Num>() - y ? kp_lowest<Num>() : (Num)(x + y);
}

template <class Num> __device__ Num kp_sub_sat(Num x, Num y) {
    if (y > 0) return x < kp_lowest<Num>() + y ? kp_lowest<Num>() : (Num)(x - y);
    return x > kp_highest<Num>() + y ? kp_highest<Num>() : (Num)(x - y);
}

template <class Num> __device__ Num kp_mul_hi(Num x, Num y) {
    if constexpr (sizeof(Num) == 8) return (Num)-1 < 0 ? (Num)__mul64hi(x, y) : (Num)__umul64hi(x, y);
    else if constexpr (sizeof(Num) == 4) return (Num)-1 < 0 ? (Num)__mulhi(x, y) : (Num)__umulhi(x, y);
    else return (Num)((long long)x * y >> 8 * sizeof(Num));
}

template <class Num> __device__ Num kp_mad_sat(Num x, Num y, Num z) {
    if constexpr (sizeof(Num) < 8 && (Num)-1 < 0) {
        return kp_saturate<Num>((long long)x * y + z);
    } else if constexpr (sizeof(Num) < 8) {
        return kp_saturate<Num>((kp_ulong)x * y + z);
    } else {
        kp_ulong low = (kp_ulong)x * (kp_ulong)y + z;
        Num high = kp_mul_hi(x, y) + (low < (kp_ulong)z) + ((Num)-1 < 0 ? z >> 63 : 0);
        return high == ((Num)-1 < 0 ? (Num)low >> 63 : 0) ? (Num)low : (Num)-1 < 0 && (long long)high < 0 ? kp_lowest<Num>() : kp_highest<Num>();
    }
}

__device__ constexpr int4 operator/(int4 a, int b) { return {a.x / b, a.y / b, a.z / b, a.w / b}; }
__device__ inline char4 kp_add_sat(char4 a, char4 b) {
    return {kp_add_sat<signed char>(a.x, b.x), kp_add_sat<signed char>(a.y, b.y), kp_add_sat<signed char>(a.z,
        b.z), kp_add_sat<signed char>(a.w, b.w)};
}
__device__ inline char4 kp_convert_char4_sat(int4 a) {
    return {kp_saturate<signed char>(a.x), kp_saturate<signed char>(a.y), kp_saturate<signed char>(a.z),
        kp_saturate<signed char>(a.w)};
}
__device__ inline ushort2 kp_convert_ushort2_sat(longlong2 a) {
    return {kp_saturate<unsigned short>(a.x), kp_saturate<unsigned short>(a.y)};
}
__device__ inline ushort2 kp_sub_sat(ushort2 a, ushort2 b) {
    return {kp_sub_sat<unsigned short>(a.x, b.x), kp_sub_sat<unsigned short>(a.y, b.y)};
}

constexpr float kp_INFINITY = kp_infinity;

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int *out = io + 16 * g;
    float x = g == 3 ? kp_not_a_number : g == 4 ? -kp_INFINITY : fi[g] * exp2f((float)g);
    long long wide = (long long)n << (g & 63);
    out[0] = kp_saturate<int>(x);
    out[1] = kp_saturate<unsigned>(ceilf(x));
    kp_vstore<2>(kp_as<int2>(kp_saturate<long long>(x)), 1ULL, out);
    kp_vstore<2>(kp_as<int2>(kp_saturate<kp_ulong>(x)), 2ULL, out);
    out[6] = kp_as<int>(kp_convert_char4_sat(kp_vload<int4, 4>((kp_ulong)g, ii) / 4));
    out[7] = kp_as<int>(kp_convert_ushort2_sat(longlong2{wide, -wide}));
    out[8] = kp_saturate<int>((kp_ulong)wide) ^ kp_saturate<unsigned>(wide);
    out[9] = kp_as<int>(kp_add_sat(kp_as<char4>(n * 77777), kp_as<char4>(n * 991231)));
    out[10] = kp_as<int>(kp_sub_sat(kp_as<ushort2>(n * 77777), kp_as<ushort2>(n * 991231)));
    out[11] = kp_mad_sat<int>(n * 1000, n * 9, n) ^ kp_mad_sat<unsigned>((unsigned)n, (unsigned)g, 5u);
    kp_vstore<2>(kp_as<int2>(kp_mad_sat<long long>(wide, (long long)n * 999983, -wide)), 6ULL, out);
    out[14] = kp_mad_sat<kp_ulong>((kp_ulong)wide, (kp_ulong)g, (kp_ulong)wide) >> 7;
    out[15] = kp_abs_diff<unsigned, int>(n * 2000003, -n * 2000003) + kp_abs_diff<unsigned char, signed char>((signed char)n, 0) + kp_add_sat<long long>(wide, wide) % 1001;
}

}  // namespace opencl
