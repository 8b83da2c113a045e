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

__device__ constexpr float2 kp_xz(kp_float3 a) { return {a.x, a.z}; }
__device__ constexpr float4 kp_make_float4(float2 a, float b, float c) { return {a.x, a.y, b, c}; }
__device__ constexpr int2 kp_s15(kp_int8 a) { return {a.s1, a.s5}; }
__device__ constexpr int2 kp_s65(kp_int8 a) { return {a.s6, a.s5}; }
__device__ constexpr int4 kp_s0123(kp_int8 a) { return {a.s0, a.s1, a.s2, a.s3}; }
__device__ constexpr int4 kp_s1357(kp_int8 a) { return {a.s1, a.s3, a.s5, a.s7}; }
__device__ constexpr int4 kp_s4567(kp_int8 a) { return {a.s4, a.s5, a.s6, a.s7}; }
__device__ inline int2 kp_set_s45(kp_int8 *a, int2 b) { a->s4 = b.x; a->s5 = b.y; return b; }
__device__ inline int2 kp_set_s60(kp_int8 *a, int2 b) { a->s6 = b.x; a->s0 = b.y; return b; }
__device__ inline int4 kp_set_s0123(kp_int8 *a, int4 b) {
    a->s0 = b.x; a->s1 = b.y; a->s2 = b.z; a->s3 = b.w; return b;
}
__device__ inline int4 kp_set_s0246(kp_int8 *a, int4 b) {
    a->s0 = b.x; a->s2 = b.y; a->s4 = b.z; a->s6 = b.w; return b;
}
__device__ inline int4 kp_set_s1357(kp_int8 *a, int4 b) {
    a->s1 = b.x; a->s3 = b.y; a->s5 = b.z; a->s7 = b.w; return b;
}

// The .lo, .hi, .even and .odd selectors, chained, for reading and writing.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    kp_int8 v = kp_vload<kp_int8, 8>((kp_ulong)g, ii);
    kp_int8 woven;
    kp_set_s0246(&woven, kp_s0123(v));
    kp_set_s1357(&woven, kp_s4567(v));
    kp_set_s45(&woven, kp_s15(v));
    woven.s3 = v.s4;
    kp_vstore<8>(woven, (kp_ulong)(2 * g), io);
    kp_set_s60(&v, kp_s65(v));
    kp_set_s0123(&v, kp_s1357(v));
    kp_vstore<8>(v, (kp_ulong)(2 * g + 1), io);
    kp_float3 three = kp_vload<kp_float3, 3>((kp_ulong)g, fi);
    kp_vstore<4>(kp_make_float4(kp_xz(three), three.z, three.y), (kp_ulong)g, fo);
}

}  // namespace opencl
