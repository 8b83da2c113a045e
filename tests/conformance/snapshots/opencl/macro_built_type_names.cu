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

__device__ constexpr float4 kp_wzyx(float4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr float4 operator*(float4 a, float4 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w};
}
__device__ constexpr float4 operator+(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ inline int4 kp_convert_int4(float4 a) { return {(int)a.x, (int)a.y, (int)a.z, (int)a.w}; }

#if defined(VW) && VW != 4
#error "the translation depends on VW: pass its value to kport cl2cuda with -D"
#endif

// Macros that paste together type and function names, selected by #if.
__device__ inline float4 lift_float4(float4 v) {
    return kp_wzyx(v) + float4{3.0f, 3.0f, 3.0f, 3.0f};
}

__device__ inline int4 lift_int4(int4 v) {
    return kp_wzyx(v) + int4{3, 3, 3, 3};
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    float4 f = lift_float4(kp_vload<float4, 4>((kp_ulong)g, fi));
    int4 n = lift_int4(kp_vload<int4, 4>((kp_ulong)g, ii)) + kp_convert_int4(f * float4{16.0f, 16.0f, 16.0f, 16.0f});
    kp_vstore<4>(f, (kp_ulong)g, fo);
    kp_vstore<4>(n, (kp_ulong)g, io);
    io[256 + g] = n.x - n.y + 2 * n.w;
}

}  // namespace opencl
