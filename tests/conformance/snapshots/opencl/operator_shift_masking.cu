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

__device__ constexpr short2 operator>>(short2 a, short b) {
    return {(short)(a.x >> (b & 15)), (short)(a.y >> (b & 15))};
}
__device__ constexpr uchar4 operator<<(uchar4 a, uchar4 b) {
    return {(unsigned char)(a.x << (b.x & 7)), (unsigned char)(a.y << (b.y & 7)),
        (unsigned char)(a.z << (b.z & 7)), (unsigned char)(a.w << (b.w & 7))};
}
__device__ constexpr uint4 operator>>(uint4 a, uint4 b) {
    return {a.x >> (b.x & 31), a.y >> (b.y & 31), a.z >> (b.z & 31), a.w >> (b.w & 31)};
}

// Shift counts wrap at the width of the shifted type, after promotion for scalars only.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    unsigned bits = (unsigned)ii[g + 64] * 2654435761u;
    int *out = io + 16 * g;
    out[0] = bits << (n & 31);
    out[1] = bits >> ((g + 20) & 31);
    out[2] = (int)bits >> (n & 31);
    out[3] = bits << (35 & 31);
    kp_vstore<2>(kp_as<int2>((kp_ulong)bits << (n & 63)), 2ULL, out);
    out[6] = (unsigned char)bits << ((g + 8) & 31);
    out[7] = kp_as<int>(kp_as<uchar4>(bits) << uchar4{1, 9, 15, (unsigned char)g});
    kp_vstore<4>(uint4{bits, bits, bits, bits} >> kp_as<uint4>(kp_vload<int4, 4>((kp_ulong)g, ii)), 2ULL, (unsigned *)out);
    out[12] = kp_as<int>(kp_as<short2>(bits) >> (short)(g + 3));
    bits >>= (33 + g) & 31;
    out[13] = bits;
}

}  // namespace opencl
