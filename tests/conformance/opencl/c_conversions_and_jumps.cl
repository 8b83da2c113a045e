// What C allows and C++ does not: loose pointers and enums, jumps past initializers, nested tags.
// launch: grid=2,1,1 block=32,1,1 shared=0

#define SQUARE(x) ({ __typeof__(x) held = (x); held * held; })

typedef enum { RED, GREEN = 5, BLUE } Colour;

struct List {
    struct Pair { int first, second; } pair;
    const int fixed;
};

union Word {
    uchar bytes[4];
    int whole;
};

__constant char greeting[] = "hi\xf0";
__constant int seed = 17;
__constant float4 corners[2] = {(float4)(1), (float4)((float2)(2, 3), 4, 5) * 2};
__constant int grid[2][3] = {1, 2, 3, 4};

int first(__global const void *bytes) {
    __global const int *numbers = bytes;
    return *numbers;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int g = get_global_id(0);
    int n = ii[g];
    __global int *out = io + 12 * g;
    Colour colour = n & 7;
    struct Pair pairs[2] = {n, g, 3};
    struct List list = {pairs[0], 4};
    union Word word = {.whole = n};
    __constant int *from = &seed;
    switch (colour) {
    case RED:;
        int twice = 2 * n;
        out[0] = twice;
        break;
    case GREEN:
        twice = 9;
        out[0] = twice + ++colour;
    }
    if (n < 0) goto done;
    const int late[2] = {n, n / 2};
    out[1] = late[g & 1];
    done:
    out[2] = first(ii + g) + list.pair.second + list.fixed + pairs[1].first + pairs[1].second;
    out[3] = word.bytes[1] + greeting[g % 4] + *from + grid[1][g % 3];
    out[4] = sizeof('a') + 10 * sizeof(n < g) + 100 * sizeof(g ? (char)1 : (char)2);
    out[5] = SQUARE(n++) + 1;
    out[6] = n;
    __attribute__((opencl_unroll_hint(2)))
    for (int i = 0; i < 4; i++) out[7] += (int4)(1, 2, 3, n).wzyx[i] * i;
    vstore4(corners[g & 1], g, fo);
}
