// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// select, bitselect, vector ?:, any, all, shuffle and shuffle2.

// launch: grid=2,1,1 block=32,1,1 shared=0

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

template <class Num> __device__ bool kp_top_bit(Num x) { return x >> (8 * sizeof(Num) - 1) & 1; }

template <class Lane, int Width, class Vec> __device__ int kp_any(Vec v) {
    Lane bits = 0;
    for (int i = 0; i < Width; ++i) bits |= ((Lane *)&v)[i];
    return kp_top_bit(bits);
}

template <class Lane, int Width, class Vec> __device__ int kp_all(Vec v) {
    Lane bits = (Lane)-1;
    for (int i = 0; i < Width; ++i) bits &= ((Lane *)&v)[i];
    return kp_top_bit(bits);
}

template <class Num> __device__ Num kp_bitselect(Num a, Num b, Num mask) { return (a & ~mask) | (b & mask); }

template <class Num, class Bits> __device__ Num kp_bitselect_as(Num a, Num b, Num mask) {
    return kp_as<Num>(kp_bitselect(kp_as<Bits>(a), kp_as<Bits>(b), kp_as<Bits>(mask)));
}

// The lane of a vector chooses by its top bit, and a scalar by any.
template <class Num, int Width, class Mask> __device__ Num kp_select(Num a, Num b, Mask mask) { return (Width > 1 ? kp_top_bit(mask) : mask != 0) ? b : a; }

template <class Result, class Lane, class Vec, class Mask> __device__ Result kp_shuffle(Vec v, Mask mask) {
    Result result;
    for (unsigned i = 0; i < sizeof(Result) / sizeof(Lane); ++i)
        ((Lane *)&result)[i] = ((Lane *)&v)[((unsigned char *)&mask)[i * sizeof(Lane)] % (sizeof(Vec) / sizeof(Lane))];
    return result;
}

template <class Result, class Lane, class Vec, class Mask> __device__ Result kp_shuffle2(Vec a, Vec b, Mask mask) {
    struct { Vec first, second; } both = {a, b};
    return kp_shuffle<Result, Lane>(both, mask);
}

struct __align__(16) kp_uchar16 { unsigned char s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, se, sf; };

struct __align__(16) kp_int3 { int x, y, z; };

struct __align__(32) kp_int8 { int s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(32) kp_uint8 { unsigned s0, s1, s2, s3, s4, s5, s6, s7; };

__device__ constexpr float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ constexpr float4 operator-(float4 a) { return {-a.x, -a.y, -a.z, -a.w}; }
__device__ constexpr int2 kp_xy(int4 a) { return {a.x, a.y}; }
__device__ constexpr int4 kp_make_int4(int a) { return {a, a, a, a}; }
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr int4 operator*(int4 a, int b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ constexpr int4 operator-(int4 a) { return {-a.x, -a.y, -a.z, -a.w}; }
__device__ constexpr int4 operator<(float4 a, float b) {
    return {-(a.x < b), -(a.y < b), -(a.z < b), -(a.w < b)};
}
__device__ constexpr int4 operator>(int4 a, int b) {
    return {-(a.x > b), -(a.y > b), -(a.z > b), -(a.w > b)};
}
__device__ constexpr kp_int3 kp_xyz(int4 a) { return {a.x, a.y, a.z}; }
__device__ constexpr kp_int8 kp_make_int8(int a) { return {a, a, a, a, a, a, a, a}; }
__device__ constexpr kp_int8 operator*(kp_int8 a, kp_int8 b) {
    return {a.s0 * b.s0, a.s1 * b.s1, a.s2 * b.s2, a.s3 * b.s3, a.s4 * b.s4, a.s5 * b.s5, a.s6 * b.s6,
        a.s7 * b.s7};
}
__device__ inline float4 kp_bitselect(float4 a, float4 b, float4 c) {
    return {kp_bitselect_as<float, unsigned>(a.x, b.x, c.x), kp_bitselect_as<float, unsigned>(a.y, b.y, c.y),
        kp_bitselect_as<float, unsigned>(a.z, b.z, c.z), kp_bitselect_as<float, unsigned>(a.w, b.w, c.w)};
}
__device__ inline float4 kp_select(float4 a, float4 b, int4 c) {
    return {kp_select<float, 4>(a.x, b.x, c.x), kp_select<float, 4>(a.y, b.y, c.y), kp_select<float, 4>(a.z,
        b.z, c.z), kp_select<float, 4>(a.w, b.w, c.w)};
}
__device__ inline float4 kp_select(float4 a, float4 b, uint4 c) {
    return {kp_select<float, 4>(a.x, b.x, c.x), kp_select<float, 4>(a.y, b.y, c.y), kp_select<float, 4>(a.z,
        b.z, c.z), kp_select<float, 4>(a.w, b.w, c.w)};
}
__device__ inline int4 kp_select(int4 a, int4 b, int4 c) {
    return {kp_select<int, 4>(a.x, b.x, c.x), kp_select<int, 4>(a.y, b.y, c.y), kp_select<int, 4>(a.z, b.z,
        c.z), kp_select<int, 4>(a.w, b.w, c.w)};
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int *out = io + 16 * g;
    int4 v = kp_vload<int4, 4>((kp_ulong)g, ii);
    float4 f = kp_vload<float4, 4>((kp_ulong)g, fi);
    kp_vstore<4>(kp_select(v, kp_wzyx(v), v * 3) + kp_select(kp_make_int4(-2), int4{7, 7, 7, 7}, v > 0), 0ULL, out);
    kp_vstore<4>(kp_select(float4{1.0f, 1.0f, 1.0f, 1.0f}, f * 2, f < 0), (kp_ulong)(2 * g), fo);
    kp_vstore<4>(kp_bitselect(f, -f, kp_as<float4>(v)) + kp_select(f, float4{9.0f, 9.0f, 9.0f, 9.0f}, kp_as<uint4>(v)), (kp_ulong)(2 * g + 1), fo);
    out[4] = kp_select<int, 1>(1, 2, n & 4) + 10 * kp_any<int, 4>(v) + 100 * kp_all<int, 3>(kp_xyz(v)) + 1000 * kp_any<signed char, 1>((signed char)n);
    out[5] = kp_as<int>(kp_shuffle<uchar4, unsigned char>(kp_as<kp_uchar16>(v), kp_as<uchar4>(n)));
    kp_vstore<2>(kp_shuffle2<int2, int>(v, -v, kp_as<uint2>(kp_xy(v))), 3ULL, out);
    kp_vstore<8>(kp_shuffle<kp_int8, int>(kp_xy(v), kp_as<kp_uint8>(kp_vload<kp_int8, 8>((kp_ulong)g, ii))) * kp_make_int8(-true), 1ULL, out);
}

}  // namespace opencl
