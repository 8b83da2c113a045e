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

struct __align__(16) kp_char16 { signed char s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };

struct __align__(16) kp_ushort8 { unsigned short s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(16) kp_int3 { int x, y, z; };

__device__ constexpr float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr uchar4 kp_wzyx(uchar4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr uint4 operator^(uint4 a, unsigned b) { return {a.x ^ b, a.y ^ b, a.z ^ b, a.w ^ b}; }

// as_T reinterprets bits between scalars and vectors of the same size.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float4 f = kp_vload<float4, 4>((kp_ulong)g, fi);
    int2 pair = kp_vload<int2, 2>((kp_ulong)g, ii);
    int *out = io + 12 * g;
    kp_vstore<4>(kp_as<int4>(f), 0ULL, out);
    kp_vstore<3>(kp_as<kp_int3>(f * 2), 0ULL, out + 4);
    out[7] = kp_as<int>(kp_wzyx(kp_as<uchar4>(f.x)));
    out[8] = kp_as<long long>(pair) >> 20;
    out[9] = kp_as<short4>(pair).z + kp_as<kp_ushort8>(f).s5;
    out[10] = kp_as<kp_char16>(f).sb + (signed char)(unsigned char)pair.x;
    out[11] = (unsigned)pair.y / 3;
    kp_vstore<4>(kp_as<float4>(kp_as<uint4>(f) ^ 0x80000000u), (kp_ulong)g, fo);
    fo[256 + g] = __int_as_float(0x40000000 | ((pair.x & 1023) << 13));
}

}  // namespace opencl
