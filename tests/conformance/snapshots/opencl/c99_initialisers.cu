// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

struct unnamed {
    float gain;
    signed char code;
};

// Designated initialisers out of order, compound literals and narrowing inside braces.
// launch: grid=2,1,1 block=32,1,1 shared=0
struct Box {
    int low;
    int high;
    unnamed extra;
};

__device__ inline int span(Box box) {
    return box.high - box.low + box.extra.code;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g = kp_global_x();
    int n = ii[g];
    Box box = {g, (int)(fi[g] * 64), {(float)n}};
    int sparse[8] = {0, -g, 0, 0, 0, n, 77};
    unsigned char narrow[2] = {(unsigned char)n, (unsigned char)(g + 250)};
    io[8 * g] = span(box);
    io[8 * g + 1] = sparse[n & 7];
    io[8 * g + 2] = span(Box{0, n, {0.0f, 9}});
    int tmp[3];
    tmp[0] = n;
    tmp[1] = 2 * n;
    tmp[2] = 3 * n;
    io[8 * g + 3] = (*&tmp)[g % 3];
    io[8 * g + 4] = narrow[0] + narrow[1];
    io[8 * g + 5] = 0 + (int)(n / 3);
    fo[g] = box.extra.gain / 8;
    box = Box{n, 1};
    io[8 * g + 6] = span(box);
}

}  // namespace opencl
