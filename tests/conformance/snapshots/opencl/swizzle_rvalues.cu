// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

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

struct __align__(32) kp_int8 { int s0, s1, s2, s3, s4, s5, s6, s7; };

struct __align__(16) kp_float3 { float x, y, z; };

__device__ constexpr float2 kp_wy(float4 a) { return {a.w, a.y}; }
__device__ constexpr int4 kp_wwyx(int4 a) { return {a.w, a.w, a.y, a.x}; }
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr int4 kp_xzyw(int4 a) { return {a.x, a.z, a.y, a.w}; }
__device__ constexpr int4 kp_yyxx(int4 a) { return {a.y, a.y, a.x, a.x}; }
__device__ constexpr int4 operator*(int4 a, int4 b) { return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
__device__ constexpr int4 operator+(int4 a, int b) { return {a.x + b, a.y + b, a.z + b, a.w + b}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ constexpr int4 operator-(int4 a, int4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}; }
__device__ constexpr kp_float3 kp_zxw(float4 a) { return {a.z, a.x, a.w}; }
__device__ constexpr kp_int8 kp_wzyxxyzw(int4 a) { return {a.w, a.z, a.y, a.x, a.x, a.y, a.z, a.w}; }
__device__ constexpr kp_int8 kp_xyyxxxyy(int4 a) { return {a.x, a.y, a.y, a.x, a.x, a.x, a.y, a.y}; }
__device__ constexpr kp_int8 operator+(kp_int8 a, kp_int8 b) {
    return {a.s0 + b.s0, a.s1 + b.s1, a.s2 + b.s2, a.s3 + b.s3, a.s4 + b.s4, a.s5 + b.s5, a.s6 + b.s6,
        a.s7 + b.s7};
}

// Swizzles that reorder, repeat and widen, on variables, memory and call results.
// launch: grid=2,1,1 block=32,1,1 shared=0
__device__ inline int4 scaled(int4 v) {
    return v * int4{1, 2, 3, 4};
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int4 v = kp_vload<int4, 4>((kp_ulong)g, ii);
    const float4 *source = (const float4 *)fi;
    kp_vstore<4>(kp_xzyw(v) - kp_wwyx(v), (kp_ulong)(4 * g), io);
    kp_vstore<4>(kp_wzyx(scaled(v)) + kp_yyxx(v + 1), (kp_ulong)(4 * g + 1), io);
    kp_vstore<8>(kp_xyyxxxyy(v) + kp_wzyxxyzw(v), (kp_ulong)(2 * g + 1), io);
    kp_vstore<3>(kp_zxw(source[g]), 0ULL, fo + 8 * g);
    kp_vstore<2>(kp_wy(*(source + g + 1)), 0ULL, fo + 8 * g + 3);
    fo[8 * g + 5] = source[g].w;
}

}  // namespace opencl
