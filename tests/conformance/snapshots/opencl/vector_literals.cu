// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

template <int Width, class Vec, class Lane> __device__ void kp_vstore(Vec v, kp_ulong offset, Lane *to) {
    for (int i = 0; i < Width; ++i) to[Width * offset + i] = ((Lane *)&v)[i];
}

struct __align__(16) kp_int3 { int x, y, z; };

struct __align__(32) kp_int8 { int s0, s1, s2, s3, s4, s5, s6, s7; };

__device__ constexpr float4 kp_make_float4(float2 a, float2 b) { return {a.x, a.y, b.x, b.y}; }
__device__ constexpr float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ constexpr int2 operator*(int2 a, int b) { return {a.x * b, a.y * b}; }
__device__ constexpr int4 kp_make_int4(int a) { return {a, a, a, a}; }
__device__ constexpr int4 kp_make_int4(int a, int2 b, int c) { return {a, b.x, b.y, c}; }
__device__ constexpr int4 kp_make_int4(int2 a, int2 b) { return {a.x, a.y, b.x, b.y}; }
__device__ constexpr int4 operator*(int4 a, int4 b) { return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ constexpr kp_int3 kp_make_int3(int2 a, int b) { return {a.x, a.y, b}; }
__device__ constexpr kp_int8 kp_make_int8(kp_int3 a, int4 b, int c) {
    return {a.x, a.y, a.z, b.x, b.y, b.z, b.w, c};
}

// Vector literals from scalars, one broadcast scalar, nested vectors and a scalar cast.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int2 pair = {n, g};
    int4 same = kp_make_int4(n++);
    int4 nested = kp_make_int4(7, pair, n);
    kp_int8 wide = kp_make_int8(kp_make_int3(pair, -1), nested, 9);
    int4 assigned = {n, n, n, n};
    kp_vstore<4>(same + assigned * int4{1, 2, 3, 4}, (kp_ulong)(4 * g), io);
    kp_vstore<4>(kp_make_int4(int2{g, g}, pair * 2), (kp_ulong)(4 * g + 1), io);
    kp_vstore<8>(wide, (kp_ulong)(2 * g + 1), io);
    float4 cast = {(float)n, (float)n, (float)n, (float)n};
    float4 braces = {fi[g], 1.0f, 2.5f, (float)g};
    kp_vstore<4>(cast + braces, (kp_ulong)(2 * g), fo);
    kp_vstore<4>(kp_make_float4(float2{fi[g], (float)n}, float2{0.5f, 0.5f}), (kp_ulong)(2 * g + 1), fo);
}

}  // namespace opencl
