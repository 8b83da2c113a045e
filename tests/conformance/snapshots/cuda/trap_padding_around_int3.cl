// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    int x;
    int y;
    int z;
} kp_int3;

typedef struct {
    int id;
    kp_int3 at;
} Cell;

// A struct that holds an int3 has no padding around it.
// launch: grid=1,1,1 block=64,1,1 shared=0
__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    __global const Cell *cells = (__global const Cell *)ii;
    int i = (uint)get_local_id(0);
    io[i] = cells[i].id + cells[i].at.z * (int)sizeof(Cell);
}
