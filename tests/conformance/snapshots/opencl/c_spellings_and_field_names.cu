// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

__device__ constexpr float2 operator+(float2 a, float b) { return {a.x + b, a.y + b}; }

#ifndef TURNS
#define TURNS 2
#endif

constexpr int count = 3;

struct ray {
    float t;
};

struct material {
    int shine;
};

struct Hit {
    ray ray_2;
    ray shadow;
    material material_2;
    material back;
    signed char wide;
    signed char bytes[8];
    int count_2;
    int items[count];
    float2 float2_2;
    float2 other;
};

__device__ inline int new_(void) {
    return sizeof(signed char [4]);
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int t = kp_global_x();
    int a = ii[t];
    int *out = io + 16 * t;
    out[0] = 1; // Is the next line a comment    out[0] = 2;
    out[1] = sizeof(signed char [2]) + 10 * sizeof(signed char [3]) + 100 * sizeof(signed char [4]) + 1000 * sizeof(signed char [3]);
    out[2] = (a ^ 5) | ~t;
    out[3] = 94 + sizeof(signed char [2]) + 1000 * new_();

    Hit hit = {{fi[t]}, {2.0f}, {a}, {4}};
    hit.shadow = hit.ray_2;
    hit.back = hit.material_2;
    hit.count_2 = count;
    hit.other = hit.float2_2 + 1;
    out[4] = sizeof(signed char [8]) + 100 * sizeof(int [count]) + 10000 * sizeof(Hit);
    out[5] = hit.back.shine + hit.count_2 + 32ULL;
    fo[t] = hit.shadow.t + hit.other.y;

    switch (t % 2) {
    case 0:
        enum { unroll_count = TURNS };
#pragma unroll unroll_count
        for (int i = 0; i < 5; i++) {
            out[6] += ii[t + i] & 7;
        }
        break;
    case 1:
        enum { unroll_count_2 = (2 * TURNS) };
#pragma unroll unroll_count_2
        for (int i = 0; i < 9; i++) {
            out[7] += ii[t + i] & 3;
        }
    }
}

}  // namespace opencl
