// Translated from CUDA by kport. Launch with global = grid * block and local = block.

typedef struct {
    uint x;
    uint y;
    uint z;
} kp_uint3;

typedef struct {
    uint x;
    uint y;
    uint z;
} kp_dim3;

static inline kp_dim3 kp_dim3_new(uint x, uint y, uint z) {
    kp_dim3 self;
    self.x = x;
    self.y = y;
    self.z = z;
    return self;
}

// The built-in indices copied into uint3 and dim3 values and passed to a function.
// launch: grid=2,2,1 block=8,4,3 shared=0
static uint flatten(kp_uint3 at, kp_dim3 size) {
    return (at.z * size.y + at.y) * size.x + at.x;
}

__kernel void k(__global const int *ii, __global const float *fi, __global int *io, __global float *fo) {
    kp_uint3 thread = {(uint)get_local_id(0), (uint)get_local_id(1), (uint)get_local_id(2)};
    const kp_dim3 shape = {(uint)get_local_size(0), (uint)get_local_size(1), (uint)get_local_size(2)};
    kp_dim3 tile = kp_dim3_new(5, 3, 1);
    uint base = flatten((kp_uint3){(uint)get_group_id(0), (uint)get_group_id(1), (uint)get_group_id(2)}, (kp_dim3){(uint)get_num_groups(0), (uint)get_num_groups(1), (uint)get_num_groups(2)}) * shape.x * shape.y * shape.z;
    uint i = base + flatten(thread, shape);
    thread.x = shape.x - 1 - thread.x;
    io[i] = ii[base + flatten(thread, shape)] + (uint)get_local_id(0);
    fo[i] = fi[i] * (tile.x * tile.y * tile.z);
}
