// Vectors that packing leaves unaligned, `aligned` with no argument, and offsets from a null pointer.
// launch: grid=1,1,1 block=16,1,1 shared=0
typedef struct __attribute__((packed)) { char tag; int4 lanes; int2 pairs[2]; } Packed;
typedef struct { char tag; } __attribute__((aligned)) Widest;
typedef struct { char first; long second; } Pair;
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    int t = get_global_id(0);
    __global Packed *p = (__global Packed *)(io + 16 * t);
    p->lanes = vload4(t, ii);
    p->lanes.zx = p->lanes.xw;
    p->lanes += 3;
    p->lanes.hi *= 2;
    p->pairs[t & 1].yx = p->lanes.lo;
    p->pairs[0]++;
    io[16 * t + 15] = sizeof(Widest);
    io[16 * t + 14] = (size_t)&((Packed *)0)->tag + (size_t)&((Pair *)0)->second + (size_t)((__global int *)0 + t);
}
