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

// The bits of x, without those that sign extension adds.
template <class Num> __device__ kp_ulong kp_bits(Num x) { return (kp_ulong)x & ~0ULL >> (64 - 8 * sizeof(Num)); }

template <class Num> __device__ Num kp_rotate(Num x, Num count) {
    if constexpr (sizeof(Num) == 4) return __funnelshift_l(x, x, count);
    else return (Num)(kp_bits(x) << (count & (8 * sizeof(Num) - 1)) | kp_bits(x) >> ((0ULL - count) & (8 * sizeof(Num) - 1)));
}

template <class Num> __device__ Num kp_clz(Num x) {
    if constexpr (sizeof(Num) == 8) return __clzll(x);
    else return __clz((int)kp_bits(x)) - (32 - 8 * sizeof(Num));
}

template <class Num> __device__ Num kp_popcount(Num x) { return sizeof(Num) == 8 ? __popcll(x) : __popc((unsigned)kp_bits(x)); }

template <class Wide, class Num> __device__ Wide kp_upsample(Num high, kp_ulong low) { return (Wide)((kp_ulong)high << 8 * sizeof(Num) | low); }

__device__ constexpr uchar2 kp_xy(uchar4 a) { return {a.x, a.y}; }
__device__ constexpr uchar2 kp_xz(uchar4 a) { return {a.x, a.z}; }
__device__ inline short2 kp_rotate(short2 a, short2 b) {
    return {kp_rotate<short>(a.x, b.x), kp_rotate<short>(a.y, b.y)};
}
__device__ inline uchar4 kp_clz(uchar4 a) {
    return {kp_clz<unsigned char>(a.x), kp_clz<unsigned char>(a.y), kp_clz<unsigned char>(a.z),
        kp_clz<unsigned char>(a.w)};
}
__device__ inline ushort2 kp_upsample(uchar2 a, uchar2 b) {
    return {kp_upsample<unsigned short, unsigned char>(a.x, b.x), kp_upsample<unsigned short,
        unsigned char>(a.y, b.y)};
}

// rotate, upsample, clz and popcount at each integer width.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    unsigned bits = (unsigned)n * 2654435761u;
    int *out = io + 16 * g;
    out[0] = kp_rotate<unsigned>(bits, (unsigned)g);
    out[1] = kp_rotate<int>((int)bits, n);
    out[2] = kp_rotate<unsigned char>((unsigned char)bits, (unsigned char)g);
    out[3] = kp_as<int>(kp_rotate(kp_as<short2>(bits), short2{3, 21}));
    out[4] = kp_rotate<kp_ulong>((kp_ulong)bits, (kp_ulong)(g + 40)) >> 16;
    out[5] = kp_upsample<short, signed char>((signed char)n, (unsigned char)g);
    out[6] = kp_upsample<int, short>((short)n, (unsigned short)bits);
    out[7] = kp_upsample<long long, int>(n, bits) >> 24;
    out[8] = kp_clz<signed char>((signed char)(n / 16));
    out[9] = kp_clz<short>((short)n);
    out[10] = kp_clz<long long>((long long)n);
    out[11] = kp_clz<unsigned>(bits >> ((g / 2) & 31)) + 100 * kp_clz<int>(n & 1);
    out[12] = kp_as<int>(kp_clz(kp_as<uchar4>(bits)));
    out[13] = kp_popcount<signed char>((signed char)n) + 100 * kp_popcount<short>((short)n);
    out[14] = kp_popcount<int>(n) + 100 * kp_popcount<long long>((long long)n);
    out[15] = kp_as<int>(kp_upsample(kp_xy(kp_as<uchar4>(bits)), kp_xz(kp_as<uchar4>(n))));
}

}  // namespace opencl
