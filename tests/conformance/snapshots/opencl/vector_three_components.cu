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

struct __align__(4) kp_uchar3 { unsigned char x, y, z; };

struct __align__(8) kp_short3 { short x, y, z; };

struct __align__(16) kp_int3 { int x, y, z; };

struct __align__(16) kp_float3 { float x, y, z; };

__device__ constexpr kp_float3 operator*(float a, kp_float3 b) { return {a * b.x, a * b.y, a * b.z}; }
__device__ constexpr kp_float3 operator-(kp_float3 a, kp_float3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
__device__ constexpr kp_int3 kp_zxy(kp_int3 a) { return {a.z, a.x, a.y}; }
__device__ constexpr kp_int3 operator+(kp_int3 a, kp_int3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }

// float3 takes 16 bytes in arrays, while vload3 and vstore3 use packed triples.
// launch: grid=2,1,1 block=32,1,1 shared=0
extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    kp_float3 padded = ((const kp_float3 *)fi)[g];
    kp_float3 packed = kp_vload<kp_float3, 3>((kp_ulong)g, fi);
    kp_vstore<3>(padded - 2 * packed, (kp_ulong)g, fo);
    kp_int3 triples[2] = {kp_vload<kp_int3, 3>((kp_ulong)g, ii), ((const kp_int3 *)ii)[g]};
    kp_vstore<3>(triples[0] + kp_zxy(triples[1]), (kp_ulong)g, io);
    io[256 + g] = (signed char *)&triples[1] - (signed char *)&triples[0];
    kp_short3 small = ((const kp_short3 *)ii)[g];
    kp_uchar3 tiny = ((const kp_uchar3 *)ii)[g];
    io[320 + g] = small.x + small.z + tiny.x + tiny.z;
}

}  // namespace opencl
