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

__device__ constexpr int4 kp_make_int4(int a) { return {a, a, a, a}; }

// launch: grid=1,1,1 block=16,1,1 shared=0
#ifndef N
#define N 4
#endif
#ifndef HAS_ROOM
#define HAS_ROOM (N > 2)
#endif

constexpr int EXACT = 1;
typedef float Mode;

struct Cell {
    int count;
};

typedef signed char Cell_2;
typedef float real;

struct real_2 {
    int parts[4];
};

__device__ inline int rank_int(int value) {
    return 1;
}

__device__ inline int rank_bool(bool value) {
    return 2;
}

__device__ inline int home(const int *p) {
    return 1;
}

__device__ inline int home_2(int *p) {
    return 2;
}

__device__ inline int home_3(int *p) {
    return 3;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    __shared__ int shared[1];
    int t = kp_global_x();
    int a = ii[t];
    int b = ii[t + 16];
    int *o = io + 32 * t;
    Mode scale = fi[t];
    unsigned mode = EXACT;
    real_2 whole = {{a, b}};
    real third = scale / 3;
    fo[4 * t] = scale + third + mode + whole.parts[1];
    o[0] = sizeof(Cell_2) + 10 * sizeof(Cell) + 100 * sizeof(real);

    int five = 5;
    o[1] = five;
    o[2] = sizeof(int);
    o[4] = rank_int(a < b) + 10 * rank_bool((bool)(a != 0));
    o[5] = kp_make_int4((int)HAS_ROOM).y;
    int result = a < b;
    int4 lanes = {result, result, result, result};
    o[6] = lanes.z;
    lanes = int4{a, b, 7, 8};
    kp_vstore<4>(lanes, 2ULL, o);
    o[12] = home(o) + 10 * home_2(shared) + 100 * home_3(&a);

    o[18] = kp_make_int4((int)(bool)(a != 0)).x + 10 * sizeof(bool);
    bool flag = a > 0;
    bool tmp = flag;
    flag = tmp - 1 != 0;
    o[13] = tmp;
    o[14] = flag;
    o[15] = flag = flag + 1 != 0;
    switch ((unsigned)(a >> 31)) {
    case (unsigned)-1:
        o[16] = 1;
        break;
    case 0:
        o[16] = 2;
    }
    o[17] = 1;
}

}  // namespace opencl
