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

struct __align__(32) kp_long3 { long long x, y, z; };

struct __align__(16) kp_float3 { float x, y, z; };

// Struct layout with vector members, and sizeof and vec_step of types and expressions.
// launch: grid=2,1,1 block=32,1,1 shared=0
struct Particle {
    signed char tag;
    kp_float3 position;
    short2 cell;
    kp_int8 history;
};

struct __attribute__((packed)) Tight {
    signed char tag;
    int value;
};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    Particle p = ((const Particle *)fi)[g % 32];
    int *out = io + 12 * g;
    out[0] = sizeof(Particle);
    out[1] = (signed char *)&p.cell - (signed char *)&p;
    out[2] = p.history.s2;
    out[3] = p.cell.y;
    out[4] = sizeof(Tight) + 100 * sizeof(kp_long3);
    out[5] = ((const Tight *)ii)[g].value;
    out[6] = 4 + 10 * 1 + 100 * 16;
    out[7] = 4 + 10 * 2;
    out[8] = sizeof(float2) + 100 * sizeof(kp_int3);
    out[9] = 32ULL + 100 * 4ULL;
    kp_vstore<3>(p.position, (kp_ulong)g, fo);
}

}  // namespace opencl
