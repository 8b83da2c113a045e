// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    uchar r;
    uchar g;
    uchar b;
    uchar a;
} unnamed;

typedef union {
    unnamed parts;
    uint packed;
} unnamed_2;

// Anonymous unions and structs overlay storage; alignas and __align__ change the layout.
// launch: grid=2,1,1 block=64,1,1 shared=0
typedef struct {
    unnamed_2 parts;
} Pixel;

typedef struct __attribute__((aligned(16))) {
    float weight;
    int child;
} Node;

typedef struct {
    char tag;
    int value __attribute__((aligned(8)));
    Node node;
} Record;

typedef union {
    float real;
    int bits;
} unnamed_3;

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int i = (uint)get_group_id(0) * (uint)get_local_size(0) + (uint)get_local_id(0);
    Pixel p;
    p.parts.packed = (uint)ii[i] * 2654435761u;
    p.parts.parts.g = p.parts.parts.r ^ p.parts.parts.a;
    unnamed_3 pun;
    pun.real = fi[i];
    __global const Record *records = (__global const Record *)ii;
    io[3 * i] = p.parts.packed;
    io[3 * i + 1] = pun.bits + p.parts.parts.b;
    io[3 * i + 2] = records[i].value * 3 + records[i].node.child;
    fo[i] = ((__global const Node *)fi)[i].weight + sizeof(Record) * 16ul;
}
