// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

__device__ constexpr float2 kp_make_float2(float a) { return {a, a}; }
__device__ constexpr int4 kp_make_int4(int a) { return {a, a, a, a}; }

struct Outer;
struct Inner {
    Outer *owner;
    int x;
};

struct Outer {
    Inner inner;
    int y;
};

struct __attribute__((packed)) Partly {
    signed char tag __attribute__((aligned(1)));
    int value;
    short last __attribute__((aligned(2)));
};

constexpr int LEFT = 0;

__device__ inline int second(const int *pair) {
    return pair[1];
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    int *out = io + 8 * g;
    unsigned side = n & 1;
    int sign = n & 1;
    bool positive = n > 0;
    Outer outer = {{nullptr, g}, n};
    outer.inner.owner = &outer;
    int pair[2] = {g, n};
    out[0] = (side - 1) / 2;
    out[1] = (sign - 1 < 0) + 2 * (LEFT - 1 < 0);
    out[2] = kp_make_int4(-positive).x + 4 * int4{(int)positive, (int)positive, (int)positive, (int)positive}.y + 16 * kp_make_int4((int)(n > 0)).z;
    out[3] = min((kp_ulong)n, (kp_ulong)(sizeof(int) + 1)) + max((long long)n, (long long)(pair + 2 - pair));
    out[4] = outer.inner.owner->y + second(pair);
    out[6] = kp_make_int4((int)(signed char)n).y + kp_make_float2((float)(unsigned char)(n + 1)).x;
    out[5] = ((const Partly *)ii)[g].value + sizeof(Partly) + -16;
}

}  // namespace opencl
