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

__device__ constexpr int2 kp_xw(int4 a) { return {a.x, a.w}; }
__device__ constexpr int2 kp_xy(int4 a) { return {a.x, a.y}; }
__device__ constexpr int2 kp_zw(int4 a) { return {a.z, a.w}; }
__device__ constexpr int2 operator*(int2 a, int b) { return {a.x * b, a.y * b}; }
__device__ constexpr int2 operator+(int2 a, int b) { return {a.x + b, a.y + b}; }
__device__ constexpr int4 operator+(int4 a, int b) { return {a.x + b, a.y + b, a.z + b, a.w + b}; }

// Vectors that packing leaves unaligned, `aligned` with no argument, and offsets from a null pointer.
// launch: grid=1,1,1 block=16,1,1 shared=0
struct __attribute__((packed)) Packed {
    signed char tag;
    int4 lanes;
    int2 pairs[2];
};

struct __attribute__((aligned(16))) Widest {
    signed char tag;
};

struct Pair {
    signed char first;
    long long second;
};

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int t = kp_global_x();
    Packed *p = (Packed *)(io + 16 * t);
    p->lanes = kp_vload<int4, 4>((kp_ulong)t, ii);
    int2 tmp = kp_xw(p->lanes);
    p->lanes.z = tmp.x;
    p->lanes.x = tmp.y;
    p->lanes = p->lanes + 3;
    int2 tmp_2 = kp_zw(p->lanes) * 2;
    p->lanes.z = tmp_2.x;
    p->lanes.w = tmp_2.y;
    int2 tmp_3 = kp_xy(p->lanes);
    p->pairs[t & 1].y = tmp_3.x;
    p->pairs[t & 1].x = tmp_3.y;
    int2 tmp_4 = p->pairs[0];
    p->pairs[0] = tmp_4 + 1;
    io[16 * t + 15] = sizeof(Widest);
    io[16 * t + 14] = (kp_ulong)&((Packed *)0)->tag + (kp_ulong)&((Pair *)0)->second + (kp_ulong)((int *)0 + t);
}

}  // namespace opencl
