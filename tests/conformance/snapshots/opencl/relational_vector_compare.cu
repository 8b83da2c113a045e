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

__device__ constexpr char4 operator<(char4 a, char4 b) {
    return {(signed char)(-(a.x < b.x)), (signed char)(-(a.y < b.y)), (signed char)(-(a.z < b.z)),
        (signed char)(-(a.w < b.w))};
}
__device__ constexpr int2 kp_xy(int4 a) { return {a.x, a.y}; }
__device__ constexpr int2 kp_zw(int4 a) { return {a.z, a.w}; }
__device__ constexpr int2 operator>(int2 a, int2 b) { return {-(a.x > b.x), -(a.y > b.y)}; }
__device__ constexpr int4 kp_yzwx(int4 a) { return {a.y, a.z, a.w, a.x}; }
__device__ constexpr int4 operator&(int4 a, int b) { return {a.x & b, a.y & b, a.z & b, a.w & b}; }
__device__ constexpr int4 operator&(int4 a, int4 b) { return {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w}; }
__device__ constexpr int4 operator*(int a, int4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ constexpr int4 operator<=(float4 a, float b) {
    return {-(a.x <= b), -(a.y <= b), -(a.z <= b), -(a.w <= b)};
}
__device__ constexpr int4 operator==(int4 a, int b) {
    return {-(a.x == b), -(a.y == b), -(a.z == b), -(a.w == b)};
}
__device__ constexpr int4 operator>(int4 a, int4 b) {
    return {-(a.x > b.x), -(a.y > b.y), -(a.z > b.z), -(a.w > b.w)};
}
__device__ constexpr int4 operator>=(uint4 a, unsigned b) {
    return {-(a.x >= b), -(a.y >= b), -(a.z >= b), -(a.w >= b)};
}
__device__ constexpr longlong2 operator<(longlong2 a, longlong2 b) { return {-(a.x < b.x), -(a.y < b.y)}; }
__device__ constexpr short2 operator!=(ushort2 a, ushort2 b) {
    return {(short)(-(a.x != b.x)), (short)(-(a.y != b.y))};
}
__device__ inline longlong2 kp_convert_long2(int2 a) { return {(long long)a.x, (long long)a.y}; }

// Vector comparisons give -1 in lanes of the operand's width; scalar ones give 1.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int4 v = kp_vload<int4, 4>((kp_ulong)g, ii);
    float4 f = kp_vload<float4, 4>((kp_ulong)g, fi);
    int *out = io + 16 * g;
    kp_vstore<4>((v > kp_yzwx(v)) + 2 * ((v & 1) == 0) + 4 * (kp_as<uint4>(v) >= 500u), 0ULL, out);
    kp_vstore<4>((f <= 0.5f) & v, 1ULL, out);
    out[8] = kp_as<int>(kp_as<char4>(v.x) < kp_as<char4>(v.y));
    out[9] = kp_as<int>(kp_as<ushort2>(v.z) != kp_as<ushort2>(v.w));
    kp_vstore<4>(kp_as<int4>(kp_convert_long2(kp_xy(v)) < kp_convert_long2(kp_zw(v))), 0ULL, out + 10);
    out[14] = v.x > v.y;
    out[15] = (kp_xy(v) > kp_zw(v)).x;
}

}  // namespace opencl
