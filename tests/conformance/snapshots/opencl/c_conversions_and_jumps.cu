// Translated from OpenCL C by kport. Launch with grid = global / local and block = local.

// What C allows and C++ does not: loose pointers and enums, jumps past initializers, nested tags.

// launch: grid=2,1,1 block=32,1,1 shared=0

namespace opencl {

typedef unsigned long long kp_ulong;

#ifndef KP_OFFSET_X
#define KP_OFFSET_X 0  // a CUDA launch has no global offset
#endif
__device__ inline kp_ulong kp_global_x() { return (kp_ulong)blockIdx.x * blockDim.x + threadIdx.x + KP_OFFSET_X; }

template <int Width, class Vec, class Lane> __device__ void kp_vstore(Vec v, kp_ulong offset, Lane *to) {
    for (int i = 0; i < Width; ++i) to[Width * offset + i] = ((Lane *)&v)[i];
}

__device__ constexpr float4 kp_make_float4(float2 a, float b, float c) { return {a.x, a.y, b, c}; }
__device__ constexpr float4 operator*(float4 a, float b) { return {a.x * b, a.y * b, a.z * b, a.w * b}; }
__device__ constexpr int4 kp_wzyx(int4 a) { return {a.w, a.z, a.y, a.x}; }

constexpr int RED = 0;
constexpr int GREEN = 5;
typedef unsigned Colour;

struct Pair {
    int first;
    int second;
};

struct List {
    Pair pair;
    int fixed;
};

union Word {
    unsigned char bytes[4];
    int whole;
};

__constant__ const signed char greeting[4] = {104, 105, -16, 0};

__constant__ const int seed = 17;

__constant__ const float4 corners[2] = {{1.0f, 1.0f, 1.0f, 1.0f}, kp_make_float4(float2{2.0f, 3.0f}, 4.0f,
    5.0f) * 2};

__constant__ const int grid[2][3] = {{1, 2, 3}, {4}};

__device__ inline int first(const void *bytes) {
    const int *numbers = (const int *)bytes;
    return *numbers;
}

extern "C" __global__ void k(const int *ii, const float *fi, int *io, float *fo) {
    int g;
    g = kp_global_x();
    int n;
    n = ii[g];
    int *out;
    out = io + 12 * g;
    Colour colour;
    colour = n & 7;
    Pair pairs[2];
    {
        Pair kp_values[2] = {{n, g}, {3}};
        for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(Pair); ++kp_i)
            ((Pair *)pairs)[kp_i] = ((Pair *)kp_values)[kp_i];
    }
    List list;
    list = List{pairs[0], 4};
    Word tmp;
    tmp = Word{};
    tmp.whole = n;
    Word word;
    word = tmp;
    const int *from;
    from = &seed;
    switch (colour) {
    case RED:;
        int twice;
        twice = 2 * n;
        out[0] = twice;
        break;
    case GREEN:
        twice = 9;
        out[0] = twice + ++colour;
    }
    if (n < 0) {
        goto done;
    }
    int late[2];
    {
        int kp_values[2] = {n, n / 2};
        for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof(int); ++kp_i)
            ((int *)late)[kp_i] = ((int *)kp_values)[kp_i];
    }
    out[1] = late[g & 1];
done:
    out[2] = first(ii + g) + list.pair.second + list.fixed + pairs[1].first + pairs[1].second;
    out[3] = word.bytes[1] + greeting[g % 4] + *from + grid[1][g % 3];
    out[4] = sizeof(int) + 10 * sizeof(int) + 100 * sizeof(int);
    int result;
    {
        int held = n++;
        result = held * held;
    }
    out[5] = result + 1;
    out[6] = n;
#pragma unroll 2
    for (int i = 0; i < 4; i++) {
        int4 tmp_2 = kp_wzyx(int4{1, 2, 3, n});
        out[7] += ((const int *)&tmp_2)[i] * i;
    }
    kp_vstore<4>(corners[g & 1], (kp_ulong)g, fo);
}

}  // namespace opencl
