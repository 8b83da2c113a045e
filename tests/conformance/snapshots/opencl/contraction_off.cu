// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// FP_CONTRACT OFF keeps a product and a sum apart.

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

__device__ constexpr float2 operator+(float2 a, float b) { return {a.x + b, a.y + b}; }
__device__ constexpr float2 operator-(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline float2 kp_unfused_product(float2 a, float b) {
    return {__fmul_rn(a.x, b), __fmul_rn(a.y, b)};
}
__device__ inline float2 kp_unfused_product(float2 a, float2 b) {
    return {__fmul_rn(a.x, b.x), __fmul_rn(a.y, b.y)};
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    float2 a = kp_unfused_product(kp_vload<float2, 2>((kp_ulong)g, fi), 1.2345678f) + n;
    float2 square = a;
    square = kp_unfused_product(square, a);
    kp_vstore<2>(kp_as<int2>(kp_unfused_product(a, a) - square), (kp_ulong)(2 * g), io);
    io[4 * g + 2] = __float_as_int(__fmul_rn(a.x, a.y) + 0.3f);
}

}  // namespace opencl
