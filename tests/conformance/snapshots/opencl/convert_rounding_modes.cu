// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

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

__device__ constexpr float2 operator*(float2 a, float b) { return {a.x * b, a.y * b}; }
__device__ inline float2 kp_convert_float2(int2 a) { return {(float)a.x, (float)a.y}; }
__device__ inline int2 kp_convert_int2(float2 a) { return {(int)a.x, (int)a.y}; }
__device__ inline int2 kp_convert_int2_rte(float2 a) { return {(int)rintf(a.x), (int)rintf(a.y)}; }
__device__ inline int2 kp_convert_int2_rtn(float2 a) { return {(int)floorf(a.x), (int)floorf(a.y)}; }
__device__ inline int2 kp_convert_int2_rtp(float2 a) { return {(int)ceilf(a.x), (int)ceilf(a.y)}; }

// Rounding-mode suffixes on float-to-integer and integer-to-float conversions.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float2 quarters = kp_convert_float2(kp_vload<int2, 2>((kp_ulong)g, ii)) * 0.25f;
    int big = ii[g] * 2000003;
    int *out = io + 16 * g;
    kp_vstore<2>(kp_convert_int2(quarters), 0ULL, out);
    kp_vstore<2>(kp_convert_int2_rte(quarters), 1ULL, out);
    kp_vstore<2>(kp_convert_int2_rtp(quarters), 2ULL, out);
    kp_vstore<2>(kp_convert_int2_rtn(quarters), 3ULL, out);
    out[8] = (short)quarters.x;
    out[9] = kp_saturate<unsigned char>(rintf(quarters.y * 2));
    out[10] = kp_saturate<signed char>(floorf(quarters.x));
    out[11] = __float_as_int((float)big);
    out[12] = __float_as_int(__int2float_rz(big));
    out[13] = __float_as_int(__int2float_ru(big));
    out[14] = __float_as_int(__int2float_rd(big));
    out[15] = __float_as_int(__ull2float_ru((kp_ulong)kp_abs_diff<unsigned, int>(big, 0) * 1000003));
}

}  // namespace opencl
