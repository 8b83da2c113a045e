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

template <class Num> __device__ Num kp_hadd(Num x, Num y) { return (x & y) + ((x ^ y) >> 1); }

template <class Num> __device__ Num kp_rhadd(Num x, Num y) { return (x | y) - ((x ^ y) >> 1); }

template <class Num> __device__ Num kp_mul_hi(Num x, Num y) {
    if constexpr (sizeof(Num) == 8) return (Num)-1 < 0 ? (Num)__mul64hi(x, y) : (Num)__umul64hi(x, y);
    else if constexpr (sizeof(Num) == 4) return (Num)-1 < 0 ? (Num)__mulhi(x, y) : (Num)__umulhi(x, y);
    else return (Num)((long long)x * y >> 8 * sizeof(Num));
}

template <class Num> __device__ Num kp_mad_hi(Num x, Num y, Num z) { return (Num)((kp_ulong)kp_mul_hi(x, y) + z); }

__device__ inline char4 kp_mul_hi(char4 a, char4 b) {
    return {kp_mul_hi<signed char>(a.x, b.x), kp_mul_hi<signed char>(a.y, b.y), kp_mul_hi<signed char>(a.z,
        b.z), kp_mul_hi<signed char>(a.w, b.w)};
}
__device__ inline int2 kp_mad24(int2 a, int2 b, int2 c) {
    return {(__mul24(a.x, b.x) + c.x), (__mul24(a.y, b.y) + c.y)};
}
__device__ inline uchar4 kp_rhadd(uchar4 a, uchar4 b) {
    return {kp_rhadd<unsigned char>(a.x, b.x), kp_rhadd<unsigned char>(a.y, b.y), kp_rhadd<unsigned char>(a.z,
        b.z), kp_rhadd<unsigned char>(a.w, b.w)};
}

// hadd and rhadd do not overflow; mul_hi and mad_hi follow the operand type; mul24 and mad24.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int a = ii[g] * 2000003;
    int b = ii[g + 64] * 1999993;
    int *out = io + 16 * g;
    out[0] = kp_hadd<int>(a, b);
    out[1] = kp_rhadd<int>(a, b);
    out[2] = kp_hadd<unsigned>((unsigned)a, (unsigned)b);
    out[3] = kp_as<int>(kp_rhadd(kp_as<uchar4>(a), kp_as<uchar4>(b)));
    out[4] = kp_mul_hi<int>(a, b);
    out[5] = kp_mul_hi<unsigned>((unsigned)a, (unsigned)b);
    out[6] = kp_mul_hi<short>((short)a, (short)b);
    out[7] = kp_as<int>(kp_mul_hi(kp_as<char4>(a), kp_as<char4>(b)));
    out[8] = kp_mad_hi<int>(a, b, ii[g]);
    out[9] = kp_mul_hi<long long>(a * 4000000007LL, b * 3000000019LL) >> 9;
    out[10] = kp_mad_hi<kp_ulong>((kp_ulong)(long long)a, (kp_ulong)b * 77777777777ULL, 5ULL);
    out[11] = __mul24(ii[g], ii[g + 1]);
    kp_vstore<2>(kp_mad24(kp_vload<int2, 2>((kp_ulong)g, ii), int2{-4001, 70000}, int2{g, g}), 6ULL, out);
    out[14] = (__umul24((unsigned)g, 9000000u) + 17u);
}

}  // namespace opencl
