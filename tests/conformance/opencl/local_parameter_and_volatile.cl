// A __local parameter, and whole vectors and structs copied through volatile pointers.
// launch: grid=2,1,1 block=32,1,1 shared=512

typedef struct {
    short tag;
    char code;
} Small;

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo, __local volatile int4 *tile) {
    int g = get_global_id(0);
    int n = ii[g];
    int l = get_local_id(0);
    __local volatile Small smalls[32];
    tile[l] = vload4(g, ii);
    tile[l].zw += n;
    smalls[l] = (Small){n, g};
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 other = tile[31 - l];
    Small small = smalls[l ^ 1];
    vstore4(other * small.tag + small.code, g, io);
}
