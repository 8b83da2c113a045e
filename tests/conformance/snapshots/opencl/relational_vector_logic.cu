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

__device__ constexpr int2 operator&&(float2 a, float2 b) {
    return {-(a.x != 0 && b.x != 0), -(a.y != 0 && b.y != 0)};
}
__device__ constexpr int4 operator!(int4 a) { return {-(a.x == 0), -(a.y == 0), -(a.z == 0), -(a.w == 0)}; }
__device__ constexpr int4 operator&&(int4 a, int4 b) {
    return {-(a.x != 0 && b.x != 0), -(a.y != 0 && b.y != 0), -(a.z != 0 && b.z != 0),
        -(a.w != 0 && b.w != 0)};
}
__device__ constexpr int4 operator&(int4 a, int b) { return {a.x & b, a.y & b, a.z & b, a.w & b}; }
__device__ constexpr int4 operator*(int a, int4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }
__device__ constexpr int4 operator*(int4 a, int b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int4 operator+(int4 a, int4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
__device__ constexpr int4 operator||(int4 a, int4 b) {
    return {-(a.x != 0 || b.x != 0), -(a.y != 0 || b.y != 0), -(a.z != 0 || b.z != 0),
        -(a.w != 0 || b.w != 0)};
}
__device__ inline float2 kp_trunc(float2 a) { return {truncf(a.x), truncf(a.y)}; }

// Vector &&, || and ! work per lane, give -1 and always evaluate both sides.
// launch: grid=2,1,1 block=32,1,1 shared=0
__device__ inline int4 counted(int4 v, int *calls) {
    ++*calls;
    return v;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int4 a = kp_vload<int4, 4>((kp_ulong)g, ii) & 3;
    int4 b = kp_vload<int4, 4>((kp_ulong)(g + 64), ii) & 4;
    int calls = 0;
    kp_vstore<4>(a && b, (kp_ulong)(4 * g), io);
    kp_vstore<4>((a || b) + 2 * !a, (kp_ulong)(4 * g + 1), io);
    int4 never = int4{0, 0, 0, 0} && counted(a, &calls);
    int4 always = int4{1, 1, 1, 1} || counted(b, &calls);
    kp_vstore<4>(never + always * calls + 8 * !!b, (kp_ulong)(4 * g + 2), io);
    kp_vstore<2>(kp_trunc(kp_vload<float2, 2>((kp_ulong)g, fi)) && kp_vload<float2, 2>((kp_ulong)(g + 1), fi), 0ULL, io + 16 * g + 12);
    io[16 * g + 14] = (a.x && b.x) + 2 * !a.y;
}

}  // namespace opencl
